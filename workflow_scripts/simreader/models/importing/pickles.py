"""Reads the tensors in a file that `torch.save` wrote, in any release, without running its code.

A pickle names functions and classes to call. None is imported here: each name gets an inert
stand-in that only remembers its arguments. PyTorch's own safe mode cannot do this job, since it
refuses whole modules and the files of old releases.
"""

import pickle
import struct
import zipfile
from collections import OrderedDict
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, ClassVar

import torch
from torch import Tensor

from simreader.core import Frozen

_LEGACY_MAGIC = 0x1950A86A20F9469CFC6C
_NAMES = ("Float", "Double", "Half", "BFloat16", "Long", "Int", "Bool")
_TYPES = {f"{name}Storage": getattr(torch, name.lower()) for name in _NAMES}
_TYPES["ByteStorage"] = torch.uint8


class _Inert:
    """What stands in for the result of any call."""

    name: ClassVar[str]
    arguments: tuple[Any, ...]
    state: Any = None

    def __new__(cls, *arguments: Any) -> "_Inert":
        instance = super().__new__(cls)
        instance.arguments = arguments
        return instance

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _Storage(Frozen):
    key: str
    offset: int


class _Reader(pickle.Unpickler):
    def __init__(self, file: IO[bytes], types: dict[str, torch.dtype]) -> None:
        super().__init__(file, encoding="latin1")  # for files from Python 2
        self._types = types

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("collections", "OrderedDict"):
            return OrderedDict
        return type("Inert", (_Inert,), {"name": name})

    def persistent_load(self, reference: Any) -> Any:
        if reference[0] == "module":  # an old file's class, with source code that we do not want
            return reference[1]
        _, kind, key, _device, _size, *view = reference
        self._types[key] = _TYPES[kind.name]
        return _Storage(key, view[0][1] if view and view[0] else 0)


class Saved(Frozen):
    tensors: dict[str, Tensor]  # by their dotted names
    modes: set[str]  # of any recurrent modules: LSTM, GRU, RNN_TANH or RNN_RELU


def read_pickle(path: Path) -> Saved:
    types: dict[str, torch.dtype] = {}
    with path.open("rb") as file:
        is_zip = file.read(2) == b"PK"
        file.seek(0)
        content, data = (_read_zip if is_zip else _read_legacy)(file, types)
    storages = {key: torch.frombuffer(raw, dtype=types[key]) for key, raw in data.items() if raw}
    saved = Saved({}, set())
    for name, value in _leaves("", content):
        if name.endswith("mode") and isinstance(value, str):
            saved.modes.add(value)
        elif isinstance(value, _Inert) and value.name.startswith("_rebuild_tensor"):
            storage, offset, size, stride = value.arguments[:4]
            size = size.arguments[0] if isinstance(size, _Inert) else size  # a torch.Size
            saved.tensors[name] = storages[storage.key].as_strided(
                size, stride, storage.offset + offset
            )
    return saved


def _read_zip(file: IO[bytes], types: dict[str, torch.dtype]) -> tuple[Any, dict[str, bytearray]]:
    with zipfile.ZipFile(file) as archive:
        root = archive.namelist()[0].partition("/")[0]
        content = _Reader(archive.open(f"{root}/data.pkl"), types).load()
        return content, {key: bytearray(archive.read(f"{root}/data/{key}")) for key in types}


def _read_legacy(
    file: IO[bytes], types: dict[str, torch.dtype]
) -> tuple[Any, dict[str, bytearray]]:
    """Five pickles in a row, and then each storage with its length before it."""
    if _Reader(file, types).load() != _LEGACY_MAGIC:
        raise ValueError("it was not written by torch.save")
    _protocol, _system, content, keys = (_Reader(file, types).load() for _ in range(4))
    data = {}
    for key in keys:
        size = struct.unpack("<q", file.read(8))[0] * types[key].itemsize
        data[key] = bytearray(file.read(size))
        if len(data[key]) < size:
            raise ValueError("it is cut off")
    return content, data


def _leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Walk through dictionaries, modules and parameters."""
    if isinstance(value, dict):
        for key, each in value.items():
            is_shelf = key in ("_modules", "_parameters")
            if is_shelf or (isinstance(key, str) and not key.startswith("_")):
                yield from _leaves(name if is_shelf else f"{name}.{key}".lstrip("."), each)
    elif isinstance(value, _Inert) and value.name.startswith(
        ("_rebuild_parameter", "Parameter", "Variable")
    ):
        # The data is the first argument, but in the oldest releases the first part of the state.
        yield from _leaves(name, (value.arguments or value.state)[0])
    elif isinstance(value, _Inert) and isinstance(value.state, dict) and "_modules" in value.state:
        yield from _leaves(name, value.state)
    else:
        yield name, value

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

# A tensor is a view of a storage, which is kept outside the pickle under a key.
type StorageTypes = dict[str, torch.dtype]
type StorageBytes = dict[str, bytearray]

_LEGACY_MAGIC = 0x1950A86A20F9469CFC6C
_DTYPES = {
    "FloatStorage": torch.float32,
    "DoubleStorage": torch.float64,
    "HalfStorage": torch.float16,
    "BFloat16Storage": torch.bfloat16,
    "LongStorage": torch.int64,
    "IntStorage": torch.int32,
    "BoolStorage": torch.bool,
    "ByteStorage": torch.uint8,
}
_PARAMETER_BUILDERS = ("_rebuild_parameter", "Parameter", "Variable")


class SavedWeights(Frozen):
    """What a file of weights holds."""

    tensors: dict[str, Tensor]  # by their dotted names
    rnn_modes: set[str]  # of any recurrent modules: LSTM, GRU, RNN_TANH or RNN_RELU


class _Inert:
    """What stands in for the result of any call."""

    name: ClassVar[str]  # of the function or class that the pickle meant to call
    arguments: tuple[Any, ...]
    state: Any = None

    def __new__(cls, *arguments: Any) -> "_Inert":
        instance = super().__new__(cls)
        instance.arguments = arguments
        return instance

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _StorageView(Frozen):
    key: str
    offset: int


class _InertUnpickler(pickle.Unpickler):
    """An unpickler that imports nothing, and notes the type of each storage that it meets."""

    def __init__(self, file: IO[bytes], storage_types: StorageTypes) -> None:
        super().__init__(file, encoding="latin1")  # for files from Python 2
        self._storage_types = storage_types

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("collections", "OrderedDict"):
            return OrderedDict
        return type("Inert", (_Inert,), {"name": name})

    def persistent_load(self, reference: Any) -> Any:
        if reference[0] == "module":  # an old file's class, with source code that we do not want
            return reference[1]
        _, storage_class, key, _device, _size, *view = reference
        self._storage_types[key] = _DTYPES[storage_class.name]
        # In the legacy format a storage can be a part of another, given as (key, offset, size).
        offset = view[0][1] if view and view[0] else 0
        return _StorageView(key, offset)


def read_pickle(path: Path) -> SavedWeights:
    """Read the tensors of a module, a state dict or a checkpoint that holds either."""
    storage_types: StorageTypes = {}
    with path.open("rb") as file:
        is_zip = file.read(2) == b"PK"
        file.seek(0)
        if is_zip:
            content, storage_bytes = _read_zip(file, storage_types)
        else:
            content, storage_bytes = _read_legacy(file, storage_types)
    storages = {
        key: torch.frombuffer(buffer, dtype=storage_types[key])
        for key, buffer in storage_bytes.items()
        if buffer
    }
    tensors = {}
    rnn_modes = set()
    for name, leaf in _leaves("", content):
        if name.endswith("mode") and isinstance(leaf, str):
            rnn_modes.add(leaf)
        elif isinstance(leaf, _Inert) and leaf.name.startswith("_rebuild_tensor"):
            tensors[name] = _rebuild_tensor(leaf, storages)
    return SavedWeights(tensors=tensors, rnn_modes=rnn_modes)


def _rebuild_tensor(call: _Inert, storages: dict[str, Tensor]) -> Tensor:
    view, offset, size, stride = call.arguments[:4]
    if isinstance(size, _Inert):  # a torch.Size
        size = size.arguments[0]
    return storages[view.key].as_strided(size, stride, view.offset + offset)


def _read_zip(file: IO[bytes], storage_types: StorageTypes) -> tuple[Any, StorageBytes]:
    """Read the present format, which is a zip file of one pickle and a file for each storage."""
    with zipfile.ZipFile(file) as archive:
        root = archive.namelist()[0].partition("/")[0]
        content = _InertUnpickler(archive.open(f"{root}/data.pkl"), storage_types).load()
        storages = {key: bytearray(archive.read(f"{root}/data/{key}")) for key in storage_types}
    return content, storages


def _read_legacy(file: IO[bytes], storage_types: StorageTypes) -> tuple[Any, StorageBytes]:
    """Read the old format: five pickles in a row, and then each storage after its length."""

    def next_pickle() -> Any:
        return _InertUnpickler(file, storage_types).load()

    if next_pickle() != _LEGACY_MAGIC:
        raise ValueError("it was not written by torch.save")
    _protocol_version = next_pickle()
    _system_info = next_pickle()
    content = next_pickle()
    storage_keys = next_pickle()
    storages = {}
    for key in storage_keys:
        (length,) = struct.unpack("<q", file.read(8))
        size = length * storage_types[key].itemsize
        storages[key] = bytearray(file.read(size))
        if len(storages[key]) < size:
            raise ValueError("it is cut off")
    return content, storages


def _leaves(name: str, node: Any) -> Iterator[tuple[str, Any]]:
    """Walk through dictionaries, modules and parameters, and yield the rest by dotted name."""
    if isinstance(node, dict):
        for key, child in node.items():
            if key in ("_modules", "_parameters"):  # which are no part of a weight's name
                yield from _leaves(name, child)
            elif isinstance(key, str) and not key.startswith("_"):
                yield from _leaves(f"{name}.{key}".lstrip("."), child)
    elif isinstance(node, _Inert) and node.name.startswith(_PARAMETER_BUILDERS):
        # The data is the first argument, but in the oldest releases the first part of the state.
        yield from _leaves(name, (node.arguments or node.state)[0])
    elif isinstance(node, _Inert) and isinstance(node.state, dict) and "_modules" in node.state:
        yield from _leaves(name, node.state)
    else:
        yield name, node

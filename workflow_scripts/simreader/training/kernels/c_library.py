"""Builds the C files for this processor, and calls their functions.

They are compiled when a job first needs them. Where that cannot be done, the job takes PyTorch's
own products, which give the same numbers but for their last bits.
"""

import ctypes
import logging
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import torch
from torch import Tensor

from simreader.core import Frozen
from simreader.models.device import processor_has


class Build(Frozen):
    """The C files as they are compiled for one kind of processor."""

    lanes: int  # the numbers in a register
    flags: tuple[str, ...]
    sources: tuple[str, ...] = ("softmax.c", "recurrence.c")


AVX2 = Build(lanes=8, flags=("-mavx2", "-mfma"))
AVX512 = Build(lanes=16, flags=("-mavx512f", "-mavx512bw", "-mavx512dq", "-mfma"))
AVX512_BFLOAT16 = Build(
    lanes=16,
    flags=(*AVX512.flags, "-mavx512bf16"),
    sources=(*AVX512.sources, "softmax_bfloat16.c"),
)

_FLAGS = ["-O2", "-ffp-contract=fast", "-fopenmp", "-shared", "-fPIC"]
# The environment that `./run` builds has this compiler, because R depends on it.
_CONDA_COMPILER = Path(sys.prefix, "bin", "x86_64-conda-linux-gnu-gcc")
_ARRAY_TYPES = (torch.float32, torch.bfloat16)

log = logging.getLogger(__name__)


@cache
def best_build() -> Build | None:
    """Return the quickest build that this processor can run, if it can run any."""
    capability = torch.backends.cpu.get_cpu_capability()
    if capability != "AVX512":
        return AVX2 if capability == "AVX2" else None
    # PyTorch's own products use Intel's matrix unit, AMX, which is far wider than a register.
    if processor_has("avx512_bf16") and not processor_has("amx_bf16"):
        return AVX512_BFLOAT16
    return AVX512


def has_compiled_code(dtype: torch.dtype = torch.float32) -> bool:
    """Say whether this machine can build and run the C files' products in this type."""
    build = best_build()
    if build is None or (dtype == torch.bfloat16 and build != AVX512_BFLOAT16):
        return False
    return load_library(build) is not None


def lanes() -> int:
    """Return how many numbers the compiled code works on at once."""
    build = best_build()
    assert build is not None
    return build.lanes


@cache
def load_library(build: Build) -> ctypes.CDLL | None:
    """Compile and load the C files, or return None if this machine cannot."""
    compiler = str(_CONDA_COMPILER) if _CONDA_COMPILER.exists() else "cc"
    # Given as one text, the files have the compiler read its long headers only once.
    text = "".join(f'#include "{name}"\n' for name in build.sources)
    try:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            library = str(Path(folder, "kernels.so"))
            subprocess.run(
                [compiler, *_FLAGS, *build.flags, "-x", "c", "-", "-o", library],
                input=text.encode(),
                cwd=Path(__file__).parent,
                check=True,
                capture_output=True,
                start_new_session=True,  # to outlast a Ctrl-C, after which training ends its step
            )
            return ctypes.CDLL(library)
    except (OSError, subprocess.CalledProcessError) as error:
        log.info("This job is slower, since its C code could not be compiled: %s", error)
        return None


def call(function: str, counts: Sequence[int], arrays: Sequence[Tensor | None]) -> None:
    """Call a compiled function, on as many threads as torch has."""
    addresses = []
    for array in arrays:
        assert array is None or (array.is_contiguous() and array.dtype in _ARRAY_TYPES)
        addresses.append(ctypes.c_void_p(None if array is None else array.data_ptr()))
    integers = [ctypes.c_long(count) for count in [torch.get_num_threads(), *counts]]
    getattr(load_library(best_build()), function)(*integers, *addresses)

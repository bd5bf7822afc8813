"""Builds the C files, and calls their functions with tensors in the layouts that they need.

They are compiled when a job first needs them. Where that cannot be done, the job takes PyTorch's
own products, which give the same numbers but for their last bits.
"""

import ctypes
import logging
import math
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from simreader.models.predict import LOG2_E

# These two are as in the C files.
PANEL_WIDTH = 16
_CHUNK_WORDS = 96

_SOURCES = ["softmax.c", "recurrence.c"]
_FLAGS = ["-O2", "-mavx2", "-mfma", "-ffp-contract=fast", "-fopenmp", "-shared", "-fPIC"]
# The environment that `./run` builds has this compiler, because R depends on it.
_CONDA_COMPILER = Path(sys.prefix, "bin", "x86_64-conda-linux-gnu-gcc")

log = logging.getLogger(__name__)


def has_compiled_code() -> bool:
    """Say whether this machine can run the C files, and has no quicker instructions."""
    # With AVX-512, the libraries work on twice as many numbers at once as the C files do.
    return torch.backends.cpu.get_cpu_capability() == "AVX2" and compiled_library() is not None


@cache
def compiled_library() -> ctypes.CDLL | None:
    """Compile and load the C files, or return None if this machine cannot."""
    compiler = str(_CONDA_COMPILER) if _CONDA_COMPILER.exists() else "cc"
    sources = [str(Path(__file__).with_name(name)) for name in _SOURCES]
    try:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            library = str(Path(folder, "kernels.so"))
            command = [compiler, *_FLAGS, *sources, "-o", library]
            # In a session of its own it outlasts a Ctrl-C, after which training ends its step.
            subprocess.run(command, check=True, capture_output=True, start_new_session=True)
            return ctypes.CDLL(library)
    except (OSError, subprocess.CalledProcessError) as error:
        log.info("This job is slower, since its C code could not be compiled: %s", error)
        return None


def room_for_powers(rows: int, words: int) -> Tensor:
    """Return a buffer that can hold `exp(logits)` for up to this many rows."""
    chunks = math.ceil(words / _CHUNK_WORDS)
    panels = math.ceil(rows / PANEL_WIDTH)
    return torch.empty(chunks, panels, _CHUNK_WORDS, PANEL_WIDTH)


def sum_of_powers(weight: Tensor, bias: Tensor, rows: Tensor) -> Tensor:
    """Return each row's sum of `exp(logits)`. Use it only if it `is_within_range`."""
    panels = as_panels(rows.T * LOG2_E)
    total = torch.zeros(len(panels) * PANEL_WIDTH)
    call(
        "exponentiate",
        counts=[*weight.shape, len(panels)],
        arrays=[weight, bias * LOG2_E, panels, None, total, None],
    )
    return total[: len(rows)]


def exponentiate(
    weight: Tensor,
    bias: Tensor,
    rows: Tensor,
    powers: Tensor,
    update: tuple[Tensor, Tensor] | None = None,
) -> tuple[Tensor, Tensor]:
    """Fill the buffer `powers` with `exp(logits)`.

    If `update` is `(errors, inputs)`, then `errors.T @ inputs` is first added to the weights.

    Returns:
        Each row's sum of those powers, and their product with the weights.
    """
    panels = as_panels(rows.T * LOG2_E)
    total = torch.zeros(len(panels) * PANEL_WIDTH)
    times_weight = torch.zeros_like(panels)
    counts = [*weight.shape, len(panels)]
    arrays = [weight, bias * LOG2_E, panels, powers, total, times_weight]
    if update is None:
        call("exponentiate", counts, arrays)
    else:
        errors, inputs = update
        call(
            "update_and_exponentiate",
            counts=[*counts, len(errors)],
            arrays=[errors.T.contiguous(), as_panels(inputs), *arrays],
        )
    return total[: len(rows)], times_weight.mT.flatten(0, 1)[: len(rows)]


def powers_by_word(powers: Tensor, rows: int, words: int) -> Tensor:
    """Return what `exponentiate` left in a buffer of just this many rows, as (words, rows)."""
    return powers.transpose(1, 2).flatten(2).flatten(0, 1)[:words, :rows]


def add_gradient(
    gradients: tuple[Tensor, Tensor], powers: Tensor, rows: Tensor, scale: Tensor, is_first: bool
) -> None:
    """Add the product of the powers with `rows * scale` to the weight's gradient.

    The bias's gradient gets their product with `scale`. With `is_first`, both are overwritten.
    """
    # The rows that fill up the last panel count for nothing.
    inputs = functional.pad(rows * scale, (0, 0, 0, -len(rows) % PANEL_WIDTH))
    scales = as_panels(scale.T)
    call(
        "add_gradient",
        counts=[*gradients[0].shape, len(scales), is_first],
        arrays=[powers, as_panels(inputs), scales, *gradients],
    )


def as_panels(matrix: Tensor) -> Tensor:
    """Cut a matrix into strips of columns, and fill up the last strip with zeros."""
    padded = functional.pad(matrix, (0, -matrix.shape[1] % PANEL_WIDTH))
    return padded.unflatten(1, (-1, PANEL_WIDTH)).transpose(0, 1).contiguous()


def call(function: str, counts: Sequence[int], arrays: Sequence[Tensor | None]) -> None:
    """Call a compiled function, on as many threads as torch has."""
    addresses = []
    for array in arrays:
        assert array is None or (array.is_contiguous() and array.dtype == torch.float32)
        addresses.append(ctypes.c_void_p(None if array is None else array.data_ptr()))
    integers = [ctypes.c_long(count) for count in [torch.get_num_threads(), *counts]]
    getattr(compiled_library(), function)(*integers, *addresses)

"""The output layer in float32 by the functions of `softmax.c`, for a processor with AVX2.

They are compiled when a job first needs them. Where that cannot be done, training takes
`CpuOutputLayer`, which gives the same numbers but for their last bits.
"""

import ctypes
import logging
import math
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from simreader.models.predict import LOG2_E
from simreader.training.kernels.output_layer import (
    LARGE_VOCABULARY,
    CpuOutputLayer,
    is_within_range,
)

# These two are as in `softmax.c`.
_PANEL_WIDTH = 16
_CHUNK_WORDS = 96

_LARGEST_SIZE = 512  # beyond which the libraries' products are as quick
_FLAGS = ["-O2", "-mavx2", "-mfma", "-ffp-contract=fast", "-fopenmp", "-shared", "-fPIC"]
# The environment that `./run` builds has this compiler, because R depends on it.
_CONDA_COMPILER = Path(sys.prefix, "bin", "x86_64-conda-linux-gnu-gcc")

log = logging.getLogger(__name__)


def suits_compiled_code(layer: nn.Linear) -> bool:
    """Say whether `softmax.c` is the quickest way to compute this layer here in float32."""
    if not layer.weight.is_cpu:
        return False
    if layer.out_features < LARGE_VOCABULARY or layer.in_features > _LARGEST_SIZE:
        return False
    # With AVX-512, the libraries work on twice as many numbers at once as `softmax.c` does.
    return torch.backends.cpu.get_cpu_capability() == "AVX2" and compiled_library() is not None


@cache
def compiled_library() -> ctypes.CDLL | None:
    """Compile and load `softmax.c`, or return None if this machine cannot."""
    compiler = str(_CONDA_COMPILER) if _CONDA_COMPILER.exists() else "cc"
    source = Path(__file__).with_name("softmax.c")
    try:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            library = str(Path(folder, "softmax.so"))
            command = [compiler, *_FLAGS, str(source), "-o", library]
            # In a session of its own it outlasts a Ctrl-C, after which training ends its step.
            subprocess.run(command, check=True, capture_output=True, start_new_session=True)
            return ctypes.CDLL(library)
    except (OSError, subprocess.CalledProcessError) as error:
        log.info("Training is slower, since %s could not be compiled: %s", source.name, error)
        return None


class CompiledOutputLayer(CpuOutputLayer):
    """The output kernel that `softmax.c` computes. Extreme logits go to the base class."""

    def __init__(self, layer: nn.Linear, rows: int) -> None:
        """Make room for windows of `rows` tokens, in blocks that are whole panels."""
        super().__init__(layer, rows)
        self._block_rows = _round_up(self._block_rows, _PANEL_WIDTH)
        padded_words = _round_up(layer.out_features, _CHUNK_WORDS)
        self._buffer = torch.empty(self._block_rows * padded_words)

    def _backward_softmax(self, hidden: Tensor, hidden_gradient: Tensor) -> Tensor:
        words, size = self._weight.shape
        totals = []
        gradients = []
        for index, rows in enumerate(hidden.split(self._block_rows)):
            total, times_weight = _exponentiate(self._weight, self._bias, rows, self._buffer)
            if not is_within_range(total):
                return super()._backward_softmax(hidden, hidden_gradient)
            # The powers times this are the softmax over the number of rows.
            scale = 1 / (total[:, None] * len(hidden))
            # The rows that fill up the last panel count for nothing.
            inputs = functional.pad(rows * scale, (0, 0, 0, -len(rows) % _PANEL_WIDTH))
            scales = _as_panels(scale.T)
            _call(
                "add_gradient",
                counts=[words, size, len(scales), index == 0],
                arrays=[self._buffer, _as_panels(inputs), scales, *self.gradients()],
            )
            totals.append(total)
            gradients.append(times_weight * scale)
        hidden_gradient += torch.cat(gradients)
        return torch.cat(totals).log2()


def sum_of_powers(layer: nn.Linear, hidden: Tensor) -> Tensor:
    """Return the softmax's normaliser for each row. Use it only if it `is_within_range`."""
    total, _ = _exponentiate(layer.weight.detach(), layer.bias.detach(), hidden, powers=None)
    return total


def _exponentiate(
    weight: Tensor, bias: Tensor, rows: Tensor, powers: Tensor | None
) -> tuple[Tensor, Tensor]:
    """Return each row's sum of `exp(logits)`, and their product with the weights.

    The product is made only if there is a buffer, `powers`, in which to keep `exp(logits)`.
    """
    panels = _as_panels(rows.T * LOG2_E)
    total = torch.zeros(len(panels) * _PANEL_WIDTH)
    times_weight = torch.zeros_like(panels)
    _call(
        "exponentiate",
        counts=[*weight.shape, len(panels)],
        arrays=[
            weight,
            bias * LOG2_E,
            panels,
            powers,
            total,
            None if powers is None else times_weight,
        ],
    )
    return total[: len(rows)], times_weight.mT.flatten(0, 1)[: len(rows)]


def _as_panels(matrix: Tensor) -> Tensor:
    """Cut a matrix into strips of columns, and fill up the last strip with zeros."""
    padded = functional.pad(matrix, (0, -matrix.shape[1] % _PANEL_WIDTH))
    return padded.unflatten(1, (-1, _PANEL_WIDTH)).transpose(0, 1).contiguous()


def _call(function: str, counts: list[int], arrays: list[Tensor | None]) -> None:
    """Call a function of `softmax.c`, on as many threads as torch has."""
    addresses = []
    for array in arrays:
        assert array is None or (array.is_contiguous() and array.dtype == torch.float32)
        addresses.append(ctypes.c_void_p(None if array is None else array.data_ptr()))
    integers = [ctypes.c_long(count) for count in [torch.get_num_threads(), *counts]]
    getattr(compiled_library(), function)(*integers, *addresses)


def _round_up(number: int, multiple: int) -> int:
    return math.ceil(number / multiple) * multiple

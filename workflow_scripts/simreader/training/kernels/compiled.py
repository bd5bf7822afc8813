"""Gives tensors to the output layer's C functions, in the layouts that those need."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from simreader.models.predict import LOG2_E
from simreader.training.kernels.c_library import call, lanes

_CHUNK_WORDS = 96  # as in `panels.h`


def panel_width() -> int:
    """Return how many columns a panel has. `panels.h` says what that is."""
    return 2 * lanes()


def room_for_powers(rows: int, words: int, dtype: torch.dtype = torch.float32) -> Tensor:
    """Return a buffer that can hold `exp(logits)` for up to this many rows."""
    chunks = math.ceil(words / _CHUNK_WORDS)
    panels = math.ceil(rows / panel_width())
    return torch.empty(chunks, panels, _CHUNK_WORDS, panel_width(), dtype=dtype)


def sum_of_powers(weight: Tensor, bias: Tensor, rows: Tensor) -> Tensor:
    """Return each row's sum of `exp(logits)`. Use it only if it `is_within_range`."""
    panels = as_panels(rows.T * LOG2_E)
    total = torch.zeros(len(panels) * panel_width())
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
    """Fill the buffer `powers` with `exp(logits)`, by products in the buffer's type.

    If `update` is `(errors, inputs)`, then `errors.T @ inputs` is first added to the weights.

    Returns:
        Each row's sum of those powers, and their product with the weights.
    """
    panels = as_panels(rows.T * LOG2_E, powers.dtype)
    total = torch.zeros(len(panels) * panel_width())
    times_weight = torch.zeros(len(panels), rows.shape[1], panel_width())
    counts = [*weight.shape, len(panels)]
    arrays = [weight, bias * LOG2_E, panels, powers, total, times_weight]
    if powers.dtype == torch.bfloat16:
        assert update is None
        call("exponentiate_bfloat16", counts, arrays)
    elif update is None:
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
    inputs = functional.pad(rows * scale, (0, 0, 0, -len(rows) % panel_width()))
    scales = as_panels(scale.T).to(powers.dtype)
    call(
        "add_gradient_bfloat16" if powers.dtype == torch.bfloat16 else "add_gradient",
        counts=[*gradients[0].shape, len(scales), is_first],
        arrays=[powers, as_panels(inputs, powers.dtype), scales, *gradients],
    )


def as_panels(matrix: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
    """Cut a matrix into strips of columns, and fill up the last strip with zeros.

    In bfloat16, each number is stored beside the one below it, as `pairs.h` explains.
    """
    is_paired = dtype == torch.bfloat16
    height, width = matrix.shape
    padding = (0, -width % panel_width(), 0, height % 2 if is_paired else 0)
    if any(padding):
        matrix = functional.pad(matrix, padding)
    panels = matrix.unflatten(1, (-1, panel_width())).transpose(0, 1).contiguous()
    if not is_paired:
        return panels
    pairs = torch.empty_like(panels, dtype=dtype)
    call("pair_lines", counts=[panels.numel() // panel_width()], arrays=[panels, pairs])
    return pairs

"""Batches of small matrix products, such as those of attention in a short window."""

from typing import Any

import numpy as np
import torch
from torch import Tensor


def numpy_is_quicker(matrices: Tensor) -> bool:
    """Say whether to take `numpy_product` for a batch of matrices like these.

    Without MKL, PyTorch multiplies them one at a time, and its loop costs more than the products.
    """
    in_float32_on_cpu = matrices.is_cpu and matrices.dtype == torch.float32
    return in_float32_on_cpu and not torch.backends.mkl.is_available()


def numpy_product(left: Tensor, right: Tensor) -> Tensor:
    """Return `left @ right`, with its gradient, for two batches of the same shape."""
    return _Product.apply(left, right)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, left: Tensor, right: Tensor) -> Tensor:
        context.save_for_backward(left, right)
        return _multiply(left, right)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        left, right = context.saved_tensors
        return _multiply(gradient, right.mT), _multiply(left.mT, gradient)


def _multiply(left: Tensor, right: Tensor) -> Tensor:
    with np.errstate(all="ignore"):  # Training itself reports a model that diverges.
        return torch.from_numpy(left.detach().numpy() @ right.detach().numpy())

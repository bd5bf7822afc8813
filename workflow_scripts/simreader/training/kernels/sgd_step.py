"""One step of SGD with a clipped gradient. `tests/support/plain.py` has the textbook version."""

from contextlib import AbstractContextManager, nullcontext

import torch
from torch import Tensor

from simreader.models.architectures import ARCHITECTURES
from simreader.models.networks import Network, State
from simreader.training.kernels.output_layer import OutputKernel, squared_norm

_MAX_BLOCK_ROWS = 4096


class SgdStep:
    """A fused step that updates a network in place. Nothing here waits for a GPU.

    Autograd sees only the body. The output layer has a kernel of its own, and of the embedding
    only the rows of the window's words are touched.
    """

    def __init__(
        self, network: Network, clip: float, output: OutputKernel, mixed_precision: bool = False
    ) -> None:
        assert not network.shape.tied, "the two ends' gradients are kept apart"
        self._network = network
        self._clip = clip
        self._embedding = network.embedding.weight.detach()
        self._body = network.body_parameters()
        self._output = output
        self._mixed_precision = mixed_precision

    def __call__(
        self, inputs: Tensor, targets: Tensor, state: State | None, rate: float | Tensor
    ) -> tuple[Tensor, State]:
        """Learn from a (time, batch) window, and return its surprisals and the new state.

        The surprisals are from before the update. Without a state, the inputs are whole sentences
        of any length.
        """
        embedded = self._embedding[inputs].requires_grad_()
        hidden, state, body = self._read(embedded, state)
        hidden = hidden.flatten(0, 1).float()
        surprisal, hidden_gradient = self._output.backward(hidden.detach(), targets.flatten())
        # This is the same as passing `hidden_gradient` to autograd, which would take half a second
        # to import sympy.
        embedded_gradient, *body_gradients = torch.autograd.grad(
            (hidden * hidden_gradient).sum(), [embedded, *body]
        )
        with torch.no_grad():
            words = inputs.flatten()
            word_gradients, first_rows = _sum_by_word(words, embedded_gradient.flatten(0, 1))
            squares = [self._output.squared_norm(), squared_norm(word_gradients)]
            step_size = rate * self._clipping_factor(squares + self._body_squares(body_gradients))
            self._output.descend(step_size)
            # All the occurrences of one word write the same row, so their order does not matter.
            updated_rows = embedded.flatten(0, 1) - word_gradients * step_size
            self._embedding[words] = updated_rows[first_rows]
            self._descend_body(body_gradients, step_size)
        return surprisal, tuple(part.detach() for part in state)

    def _read(self, embedded: Tensor, state: State | None) -> tuple[Tensor, State, list[Tensor]]:
        """Return the hidden states, the new state, and the body's tensors that need gradients."""
        with body_precision(self._network, self._mixed_precision):
            if state is None:
                return self._network.read(embedded), (), [*self._body]
            hidden, state = self._network(embedded, state)
        return hidden, state, [*self._body]

    def _body_squares(self, gradients: list[Tensor]) -> list[Tensor]:
        """Return the squared norm of the body's gradient, in parts."""
        return [squared_norm(gradient) for gradient in gradients]

    def _descend_body(self, gradients: list[Tensor], step_size: Tensor) -> None:
        for parameter, gradient in zip(self._body, gradients, strict=True):
            parameter.addcmul_(gradient, step_size, value=-1)

    def _clipping_factor(self, squares: list[Tensor]) -> Tensor:
        """Return what `clip_grad_norm_` would multiply gradients with these squared norms by."""
        norm = torch.stack(squares).sum().sqrt()
        return (self._clip / (norm + 1e-6)).clamp(max=1.0)


def _sum_by_word(words: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
    """Add up the rows of each word's occurrences in the row of its first one.

    Returns:
        The sums, with zeros in the other rows, and for each row the index of its word's first.
    """
    sorted_words, order = words.sort(stable=True)
    first_rows = order[torch.searchsorted(sorted_words, words)]
    if rows.is_cpu:
        return torch.zeros_like(rows).index_add_(0, first_rows, rows), first_rows
    return index_add_by_product(first_rows, rows), first_rows


def index_add_by_product(indices: Tensor, rows: Tensor) -> Tensor:
    """Do as `index_add_` does on zeros, by a matrix product.

    On a GPU `index_add_` takes atomics, whose order differs from run to run.
    """
    sums = []
    for destinations in torch.arange(len(rows), device=rows.device).split(_MAX_BLOCK_ROWS):
        selection = (destinations[:, None] == indices).to(rows.dtype)
        sums.append(selection @ rows)
    return torch.cat(sums)


def body_precision(network: Network, mixed_precision: bool) -> AbstractContextManager[object]:
    """Return a context for a network's body: bfloat16 if asked for and its architecture allows."""
    if mixed_precision and ARCHITECTURES[network.shape.type].mixed_precision:
        # A cache of cast weights would outlive a CUDA graph's recording.
        return torch.autocast(network.device.type, torch.bfloat16, cache_enabled=False)
    return nullcontext()

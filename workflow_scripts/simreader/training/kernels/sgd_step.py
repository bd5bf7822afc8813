"""One step of SGD with a clipped gradient. `tests/support/plain.py` has the textbook version."""

from contextlib import AbstractContextManager, nullcontext

import torch
from torch import Tensor

from simreader.models.architectures import ARCHITECTURES
from simreader.models.networks import Network, State
from simreader.training.kernels.output_layer import Output, squared_norm

_MOST_ROWS = 4096


class Step:
    """Updates a network in place. Nothing here waits for a GPU."""

    def __init__(self, network: Network, clip: float, output: Output, mixed: bool = False) -> None:
        assert not network.shape.tied, "the two ends' gradients are kept apart"
        self._network = network
        self._clip = clip
        self._embedding = network.embedding.weight.detach()
        self._body = network.body_parameters()
        self._output = output
        self._is_mixed = mixed and ARCHITECTURES[network.shape.type].mixed_precision

    def __call__(
        self, inputs: Tensor, targets: Tensor, state: State | None, rate: float | Tensor
    ) -> tuple[Tensor, State]:
        """Learn from a (time, batch) window. Returns each target's surprisal before the update.

        Without a state, the inputs are whole sentences of any length.
        """
        embedded = self._embedding[inputs].requires_grad_()
        network = self._network
        with precision(inputs.device, self._is_mixed):
            hidden, state = (
                (network.read(embedded), ()) if state is None else network(embedded, state)
            )
        hidden = hidden.flatten(0, 1).float()
        surprisal, hidden_gradient = self._output.backward(hidden.detach(), targets.flatten())
        # The same as passing `hidden_gradient` to autograd, which would take half a second to
        # import sympy.
        gradients = torch.autograd.grad((hidden * hidden_gradient).sum(), [embedded, *self._body])
        with torch.no_grad():
            words = inputs.flatten()
            rows, first = _summed_by_word(words, gradients[0].flatten(0, 1))
            squares = [self._output.squared_norm(), *map(squared_norm, (rows, *gradients[1:]))]
            norm = torch.stack(squares).sum().sqrt()
            distance = rate * (self._clip / (norm + 1e-6)).clamp(max=1.0)
            self._output.descend(distance)
            # All the places of one word write the same row, so their order does not matter.
            self._embedding[words] = (embedded.flatten(0, 1) - rows * distance)[first]
            for parameter, gradient in zip(self._body, gradients[1:], strict=True):
                parameter.addcmul_(gradient, distance, value=-1)
        return surprisal, tuple(part.detach() for part in state)


def _summed_by_word(words: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
    """The embedding's gradient, with each word's sum in its first row and zeros in its others.

    With it goes that first row's number, for each row.
    """
    ordered, places = words.sort(stable=True)
    first = places[torch.searchsorted(ordered, words)]
    if rows.is_cpu:
        return torch.zeros_like(rows).index_add_(0, first, rows), first
    return summed_by_product(first, rows), first


def summed_by_product(places: Tensor, rows: Tensor) -> Tensor:
    """`index_add_` on zeros. On a GPU that takes atomics, whose order differs from run to run."""
    numbers = torch.arange(len(rows), device=rows.device).split(_MOST_ROWS)
    return torch.cat([(each[:, None] == places).to(rows.dtype) @ rows for each in numbers])


def precision(device: torch.device, is_mixed: bool) -> AbstractContextManager[object]:
    # A cache of cast weights would outlive a CUDA graph's recording.
    return (
        torch.autocast(device.type, torch.bfloat16, cache_enabled=False)
        if is_mixed
        else nullcontext()
    )

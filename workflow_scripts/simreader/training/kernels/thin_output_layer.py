"""The output layer for a few rows at a time, as in adaptation."""

import torch
from torch import Tensor, nn

from simreader.models.predict import LOG2_E, tile_shape
from simreader.training.kernels import compiled
from simreader.training.kernels.c_library import has_compiled_code
from simreader.training.kernels.output_layer import HAS_ONEDNN, is_within_range, onednn_linear

_CACHED_WEIGHTS = 2**20  # that a processor's cache can be trusted to hold


class ThinOutputLayer:
    """The output kernel for a few rows, such as one sentence, where moving weights is the cost.

    The layer's gradient is the product of two thin matrices, and is never formed: its norm comes
    from their Gram matrices, and the update is one product added in place.
    """

    def __init__(self, layer: nn.Linear) -> None:
        self._weight = layer.weight.detach()
        self._bias = layer.bias.detach()
        self._tile_words = 2 * tile_shape(self._weight.device).words
        self.wants_entropy = False
        # These are set by `backward`.
        self.entropy = self._weight.new_empty(0)
        self._hidden = self._weight.new_empty(0)
        self._errors = self._weight.new_empty(0)

    def backward(self, hidden: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """Return each row's surprisal in bits, and the mean loss's gradient for `hidden`."""
        # With few rows, BLAS is quickest with the words along the long side, a tile at a time.
        tiles = self._weight.split(self._tile_words)
        logits = torch.cat([(tile @ hidden.T).T for tile in tiles], 1).add_(self._bias)
        log_probs = logits.log_softmax(1)
        del logits  # so that the errors can take their memory
        surprisal = self._score(hidden, log_probs, log_probs.exp(), targets)
        return surprisal, self._errors @ self._weight

    def _score(
        self, hidden: Tensor, log_probs: Tensor, probabilities: Tensor, targets: Tensor
    ) -> Tensor:
        """Return the surprisals, and keep the two factors of the layer's gradient."""
        target_column = targets[:, None]
        surprisal = log_probs.gather(1, target_column)[:, 0] * -LOG2_E
        if self.wants_entropy:
            self.entropy = entropy_in_bits(probabilities, log_probs)
        target_errors = probabilities.gather(1, target_column) - 1
        self._errors = probabilities.scatter_(1, target_column, target_errors).div_(len(hidden))
        self._hidden = hidden
        return surprisal

    def squared_norm(self) -> Tensor:
        """Return the squared norm of the layer's gradient, from the two Gram matrices."""
        # The bias is a weight on an input that is always 1.
        input_gram = (self._hidden @ self._hidden.T).add_(1)
        error_gram = self._errors @ self._errors.T
        return error_gram.mul_(input_gram).sum().clamp_(min=0)

    def descend(self, step_size: Tensor) -> None:
        """Subtract the gradient, times `step_size`, from the weights, a tile at a time."""
        self._bias.addcmul_(self._errors.sum(0), step_size, value=-1)
        self._add_to_weights(self._hidden * -step_size)

    def _add_to_weights(self, scaled_hidden: Tensor) -> None:
        weight_tiles = self._weight.split(self._tile_words)
        error_tiles = self._errors.split(self._tile_words, dim=1)
        for weight, errors in zip(weight_tiles, error_tiles, strict=True):
            weight.addmm_(errors.T, scaled_hidden)

    def finish_update(self) -> None:
        """Do nothing, since this kernel leaves no update waiting."""

    def gradients(self) -> tuple[Tensor, Tensor]:
        """Form the gradient after all, for an optimiser that needs it in full."""
        return self._errors.T @ self._hidden, self._errors.sum(0)


class OnePassOutputLayer(ThinOutputLayer):
    """A thin kernel that fetches the weights from memory once a step, and not three times.

    An update waits for the next `backward`. That takes one tile of the weights at a time, updates
    it, and uses it for both products while it is in the cache. So call `finish_update` before
    anything else reads the weights.
    """

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__(layer)
        self._tile_words = _CACHED_WEIGHTS // layer.in_features
        self._waiting: Tensor | None = None  # the update is `errors.T` times this

    def backward(self, hidden: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """Return each row's surprisal in bits, and the mean loss's gradient for `hidden`."""
        tile_logits = []
        tile_means = []  # of each tile's weights, under a softmax over that tile alone
        for start in range(0, len(self._weight), self._tile_words):
            words = slice(start, start + self._tile_words)
            tile = self._weight[words]
            if self._waiting is not None:
                tile.addmm_(self._errors[:, words].T, self._waiting)
            product = onednn_linear(tile, hidden) if HAS_ONEDNN else tile @ hidden.T
            logits = product.T.contiguous().add_(self._bias[words])
            tile_logits.append(logits)
            tile_means.append(logits.softmax(1) @ tile)
        self._waiting = None

        log_probs = torch.cat(tile_logits, 1).log_softmax(1)
        probabilities = log_probs.exp()
        hidden_gradient = -self._weight[targets]
        for mean, part in zip(tile_means, probabilities.split(self._tile_words, 1), strict=True):
            hidden_gradient.addcmul_(mean, part.sum(1, keepdim=True))
        surprisal = self._score(hidden, log_probs, probabilities, targets)
        return surprisal, hidden_gradient / len(hidden)

    def _add_to_weights(self, scaled_hidden: Tensor) -> None:
        self._waiting = scaled_hidden

    def finish_update(self) -> None:
        """Bring the weights up to date, if an update is waiting."""
        if self._waiting is not None:
            super()._add_to_weights(self._waiting)
            self._waiting = None


class CompiledOnePassLayer(OnePassOutputLayer):
    """The same single pass, by `softmax.c`. Extreme logits go to the base class."""

    def backward(self, hidden: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """Return each row's surprisal in bits, and the mean loss's gradient for `hidden`."""
        rows = len(hidden)
        words = len(self._weight)
        powers = compiled.room_for_powers(rows, words)
        update = None if self._waiting is None else (self._errors, self._waiting)
        total, times_weight = compiled.exponentiate(
            self._weight, self._bias, hidden, powers, update
        )
        self._waiting = None
        if not is_within_range(total):
            return super().backward(hidden, targets)

        errors = (compiled.powers_by_word(powers, rows, words) / (total * rows)).T
        mean_weight = times_weight / total[:, None]
        if self.wants_entropy:
            mean_logit = (hidden * mean_weight).sum(1) + errors @ self._bias * rows
            self.entropy = (total.log2() - mean_logit * LOG2_E).clamp_(min=0)
        errors[torch.arange(rows), targets] -= 1 / rows
        self._errors = errors
        self._hidden = hidden
        target_weight = self._weight[targets]
        target_logits = (hidden * target_weight).sum(1) + self._bias[targets]
        surprisal = (total.log2() - target_logits * LOG2_E).clamp_(min=0)
        return surprisal, (mean_weight - target_weight) / rows


def output_layer_for_sentences(layer: nn.Linear) -> ThinOutputLayer:
    """Build the quickest kernel for learning from one sentence at a time."""
    if not layer.weight.is_cpu or layer.weight.numel() <= _CACHED_WEIGHTS:
        return ThinOutputLayer(layer)
    # The compiled code shares rows out among its threads, and a sentence has too few for that.
    if torch.get_num_threads() == 1 and has_compiled_code():
        return CompiledOnePassLayer(layer)
    return OnePassOutputLayer(layer)


def entropy_in_bits(probabilities: Tensor, log_probs: Tensor) -> Tensor:
    """Return the entropy of each row's distribution, given also its natural logarithms."""
    return torch.linalg.vecdot(probabilities, log_probs) * -LOG2_E

"""Adaptation: score a sentence, then take one step of SGD on it (van Schijndel and Linzen, 2018)."""

import copy
from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn

from simreader.corpora.streams import Stream
from simreader.models.networks import Network
from simreader.models.predict import LOG2_E, Prediction, predict
from simreader.models.store import Model
from simreader.training.output_layer import ThinOutputLayer, entropy_of
from simreader.training.step import Step

CLIP = 0.25


class AdaptiveReader:
    """Reads with its own copy of a model's weights, so the model itself never changes.

    With `carry_gradients`, each sentence's gradient is added to the clipped one before it, as in
    neural-complexity 1.x, which never clears them.
    """

    def __init__(self, model: Model, rate: float, carry_gradients: bool = False) -> None:
        self.network = _without_dropout(copy.deepcopy(model.network))
        self._eos, self._rate, self._carry = model.vocabulary.eos, rate, carry_gradients
        self._output = ThinOutputLayer(self.network.output)
        # Carried gradients and tied weights need the gradients in full.
        is_lean = not (carry_gradients or self.network.shape.tied)
        self._step = Step(self.network, CLIP, self._output) if is_lean else None

    def read(self, sentences: Iterable[Stream], entropy: bool = False) -> list[Prediction]:
        """Each sentence's scores from before the model learnt from it."""
        if self._rate == 0:
            return predict(self.network, list(sentences), self._eos, entropy)
        # cuDNN gives no gradients in evaluation mode, so dropout is off by its rate.
        self.network.train()
        return [self._read(sentence, entropy) for sentence in sentences]

    def _read(self, sentence: Stream, entropy: bool) -> Prediction:
        tokens = torch.tensor(
            [self._eos, *sentence.tolist(), self._eos], device=self.network.device
        )
        inputs, targets = tokens[:-1, None], tokens[1:, None]
        self._output.wants_entropy = entropy
        if self._step:
            surprisal, _ = self._step(inputs, targets, None, self._rate)
            bits = self._output.entropy
        else:
            surprisal, bits = self._full_step(inputs, targets)
        scores = surprisal.double().cpu().numpy()
        return Prediction(
            scores, bits.double().cpu().numpy() if entropy else np.full_like(scores, np.nan)
        )

    def _full_step(self, inputs: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        network = self.network
        if not self._carry:
            network.zero_grad()
        logs = network.output(network.read(network.embedding(inputs))[:, 0]).log_softmax(1)
        losses = -logs.gather(1, targets)[:, 0]
        losses.mean().backward()
        nn.utils.clip_grad_norm_(network.parameters(), CLIP)
        with torch.no_grad():
            for parameter in network.parameters():
                assert parameter.grad is not None
                parameter.sub_(parameter.grad, alpha=self._rate)
            return losses * LOG2_E, entropy_of(logs.exp(), logs)


def _without_dropout(network: Network) -> Network:
    for module in network.modules():
        if isinstance(module, nn.Dropout):
            module.p = 0.0
        elif isinstance(module, nn.RNNBase):
            module.dropout = 0.0
            module.flatten_parameters()  # a copy's are scattered, which slows cuDNN
    return network

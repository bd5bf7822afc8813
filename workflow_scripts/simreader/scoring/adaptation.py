"""Adaptation: score a sentence, then take an SGD step on it (van Schijndel and Linzen, 2018)."""

import copy
import math
from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn

from simreader.core import SimreaderError
from simreader.corpora.streams import Stream
from simreader.models.descent import Step
from simreader.models.huggingface import Pretrained
from simreader.models.networks import Network
from simreader.models.ngram import Counted
from simreader.models.output_layer import ThinOutputLayer, entropy_of
from simreader.models.predict import LOG2_E, Prediction, predict
from simreader.models.store import Model
from simreader.scoring.words import Sentence, predict_words

CLIP = 0.25


class AdaptiveReader:
    """Reads with its own copy of a model's weights, so the model itself never changes.

    With `carry_gradients`, each sentence's gradient is added to the clipped one before it, as in
    neural-complexity 1.x, which never clears them.
    """

    def __init__(self, model: Model, rate: float, carry_gradients: bool = False) -> None:
        if model.memory or isinstance(model.network, Counted):
            raise SimreaderError("An n-gram model, or one with less memory, cannot adapt.")
        self.network = copy.deepcopy(model.network) if rate else model.network
        self._eos, self._rate, self._carry = model.vocabulary.eos, rate, carry_gradients
        self._lean: tuple[Step, ThinOutputLayer] | None = None
        if rate and isinstance(self.network, Network):
            _turn_off_dropout(self.network)
            # Carried gradients and tied weights need the gradients in full.
            if not (carry_gradients or self.network.shape.tied):
                output = ThinOutputLayer(self.network.output)
                self._lean = Step(self.network, CLIP, output), output

    def read(self, sentences: Iterable[Stream], entropy: bool = False) -> list[Prediction]:
        """Each sentence's scores from before the model learnt from it."""
        if self._rate == 0:
            return predict(self.network, list(sentences), self._eos, entropy)
        # cuDNN gives no gradients in evaluation mode, so our networks' dropout is off by its rate.
        self.network.train(isinstance(self.network, Network))
        return [
            Prediction(*self._learn(each, entropy).double().cpu().numpy()) for each in sentences
        ]

    def _learn(self, sentence: Stream, entropy: bool) -> Tensor:
        """Returns surprisal and entropy, as two rows."""
        network = self.network
        tokens = torch.tensor([self._eos, *sentence.tolist(), self._eos], device=network.device)
        inputs, targets = tokens[:-1, None], tokens[1:, None]
        if self._lean:
            step, output = self._lean
            output.wants_entropy = entropy
            surprisal, _ = step(inputs, targets, None, self._rate)
            return torch.stack([surprisal, output.entropy if entropy else surprisal * math.nan])
        if isinstance(network, Pretrained):
            surprisal, scores = network.bits(tokens[None], entropy)
            scores = scores[:, 0]
        else:
            logs = network.output(network.read(network.embedding(inputs))[:, 0]).log_softmax(1)
            surprisal = logs.gather(1, targets)[:, 0] * -LOG2_E
            scores = torch.stack([surprisal, entropy_of(logs.exp(), logs)]).detach()
        self._descend(surprisal.mean() / LOG2_E)
        return scores

    def _descend(self, loss: Tensor) -> None:
        if not self._carry:
            self.network.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.network.parameters(), CLIP)
        for parameter in self.network.parameters():
            if parameter.grad is not None:
                parameter.detach().sub_(parameter.grad, alpha=self._rate)


def read_sentences(
    model: Model, sentences: Sequence[Sentence], entropy: bool, rate: float, carry_gradients: bool
) -> list[Prediction]:
    """In order, from the trained weights. At a rate of 0, any model can."""
    if not rate:
        return predict_words(model, sentences, entropy)
    encoded = (sentence.encode(model.vocabulary) for sentence in sentences)
    return AdaptiveReader(model, rate, carry_gradients).read(encoded, entropy)


def _turn_off_dropout(network: Network) -> None:
    for module in network.modules():
        if isinstance(module, nn.Dropout):
            module.p = 0.0
        elif isinstance(module, nn.RNNBase):
            module.dropout = 0.0
            module.flatten_parameters()  # a copy's are scattered, which slows cuDNN

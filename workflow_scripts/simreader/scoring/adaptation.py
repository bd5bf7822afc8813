"""Adaptation: score a sentence, then take an SGD step on it (van Schijndel and Linzen, 2018)."""

import copy
import math
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise

import numpy as np
import torch
from torch import Tensor, nn

from simreader.core import SimreaderError
from simreader.corpora.streams import Stream
from simreader.corpora.vocabulary import Vocabulary
from simreader.models.huggingface.model import Pretrained
from simreader.models.networks import Network, Recurrent, State
from simreader.models.ngram import Counted
from simreader.models.predict import LOG2_E, Prediction, predict
from simreader.models.store import Model
from simreader.scoring.words import Sentence, predict_words
from simreader.training.kernels.output_layer import ThinOutputLayer, entropy_of
from simreader.training.kernels.sgd_step import Step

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
        return [self._read_passage([sentence], entropy) for sentence in sentences]

    def read_passages(
        self, passages: Iterable[Sequence[Stream]], entropy: bool = False
    ) -> list[Prediction]:
        """Score passages, in which each sentence is read after the earlier ones and then learnt.

        A recurrent network carries its state on. Any other reads the earlier sentences again.
        """
        return [self._read_passage(sentences, entropy) for sentences in passages]

    def _read_passage(self, sentences: Sequence[Stream], entropy: bool) -> Prediction:
        network = self.network
        # cuDNN gives no gradients in evaluation mode, so our networks' dropout is off by its rate.
        network.train(isinstance(network, Network))
        whole = [self._eos, *np.concatenate(sentences).tolist(), self._eos]
        tokens = torch.tensor(whole, device=network.device)
        # The last sentence has the closing <eos> too.
        ends = [*accumulate(len(sentence) for sentence in sentences[:-1]), len(whole) - 1]
        state: State | None = None
        if isinstance(network, Recurrent) and len(sentences) > 1:
            state = network.initial_state(1)
        parts = []
        for start, end in pairwise([0, *ends]):
            if isinstance(network, Pretrained):
                scores = self._learn_pretrained(network, tokens[: end + 1], start, entropy)
            else:
                scores, state = self._learn(tokens[: end + 1], start, state, entropy)
            parts.append(scores)
        return Prediction(*torch.cat(parts, dim=1).double().cpu().numpy())

    def _learn(
        self, tokens: Tensor, start: int, state: State | None, entropy: bool
    ) -> tuple[Tensor, State | None]:
        """Score the tokens after `start`, and take a step on them.

        Returns surprisal and entropy as two rows, and the state to go on from if there was one.
        """
        network = self.network
        assert isinstance(network, Network)
        inputs, targets = tokens[start:-1, None], tokens[start + 1 :, None]
        rereads_context = state is None and start > 0
        if self._lean and not rereads_context:
            step, output = self._lean
            output.wants_entropy = entropy
            surprisal, after = step(inputs, targets, state, self._rate)
            scores = torch.stack([surprisal, output.entropy if entropy else surprisal * math.nan])
            return scores, None if state is None else after
        if state is None:
            first = max(0, start - (network.shape.window or start))
            hidden = network.read(network.embedding(tokens[first:-1, None]))[start - first :]
        else:
            hidden, after = network(network.embedding(inputs), state)
            state = tuple(part.detach() for part in after)
        logs = network.output(hidden[:, 0]).log_softmax(1)
        surprisal = logs.gather(1, targets)[:, 0] * -LOG2_E
        scores = torch.stack([surprisal, entropy_of(logs.exp(), logs)]).detach()
        self._descend(surprisal.mean() / LOG2_E)
        return scores, state

    def _learn_pretrained(
        self, network: Pretrained, tokens: Tensor, start: int, entropy: bool
    ) -> Tensor:
        """Do as `_learn` does, with as much of the context as the model's window holds."""
        count = len(tokens) - 1 - start
        # The correction for spaces needs a token after the last word. It is not learnt.
        closing = tokens[:0] if tokens[-1] == self._eos else tokens[:1]
        first = min(start, max(0, len(tokens) - network.window))
        surprisal, scores = network.bits(torch.cat([tokens[first:], closing])[None], entropy)
        sentence = slice(start - first, start - first + count)
        self._descend(surprisal[0, sentence].mean() / LOG2_E)
        return scores[:, 0, sentence]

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
    """Read in order, from the trained weights. At a rate of 0, any model can.

    A passage from `align_passage` is read in one go, with a step after each of its sentences.
    """
    if not rate:
        return predict_words(model, sentences, entropy)
    passages = (_sentences_of(passage, model.vocabulary) for passage in sentences)
    return AdaptiveReader(model, rate, carry_gradients).read_passages(passages, entropy)


def _sentences_of(passage: Sentence, vocabulary: Vocabulary) -> list[Stream]:
    """Cut a passage's tokens after each empty word, which stands between two sentences."""
    sentences: list[list[str]] = [[]]
    for word, tokens in zip(passage.words, passage.tokens, strict=True):
        sentences[-1] += tokens
        if not word:
            sentences.append([])
    return [vocabulary.encode(tokens) for tokens in sentences]


def _turn_off_dropout(network: Network) -> None:
    for module in network.modules():
        if isinstance(module, nn.Dropout):
            module.p = 0.0
        elif isinstance(module, nn.RNNBase):
            module.dropout = 0.0
            module.flatten_parameters()  # a copy's are scattered, which slows cuDNN

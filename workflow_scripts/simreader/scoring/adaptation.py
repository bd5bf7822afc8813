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
from simreader.models.architectures.recurrent import Recurrent
from simreader.models.huggingface.masked import MaskedNetwork
from simreader.models.huggingface.model import PretrainedNetwork
from simreader.models.networks import Network, State
from simreader.models.ngram import KneserNey
from simreader.models.predict import LOG2_E, Prediction, predict
from simreader.models.store import Model
from simreader.scoring.words import Sentence, predict_words
from simreader.training.kernels.lstm_sentence_step import step_for_sentences
from simreader.training.kernels.sgd_step import SgdStep
from simreader.training.kernels.thin_output_layer import entropy_in_bits, output_layer_for_sentences

CLIP = 0.25  # the largest norm of a sentence's gradient


class AdaptiveReader:
    """A reader that learns in its own copy of a model's weights, so the model never changes.

    With `carry_gradients`, each sentence's gradient is added to the clipped one before it, as in
    neural-complexity 1.x, which never clears them.
    """

    def __init__(self, model: Model, rate: float, carry_gradients: bool = False) -> None:
        if isinstance(model.network, MaskedNetwork):
            raise SimreaderError("A masked model cannot adapt.")
        if model.memory or isinstance(model.network, KneserNey):
            raise SimreaderError("An n-gram model, or one with less memory, cannot adapt.")
        self.network = copy.deepcopy(model.network) if rate else model.network
        self._eos = model.vocabulary.eos
        self._rate = rate
        self._carry_gradients = carry_gradients
        self._fused_step: SgdStep | None = None
        if rate and isinstance(self.network, Network):
            _turn_off_dropout(self.network)
            # Carried gradients and tied weights need the gradients in full.
            if not carry_gradients and not self.network.shape.tied:
                self._output_layer = output_layer_for_sentences(self.network.output)
                self._fused_step = step_for_sentences(self.network, CLIP, self._output_layer)

    def read(self, sentences: Iterable[Stream], entropy: bool = False) -> list[Prediction]:
        """Read sentences in order, and return each one's scores from before it was learnt."""
        if self._rate == 0:
            return predict(self.network, list(sentences), self._eos, entropy)
        return self.read_passages(([sentence] for sentence in sentences), entropy)

    def read_passages(
        self, passages: Iterable[Sequence[Stream]], entropy: bool = False
    ) -> list[Prediction]:
        """Score passages, in which each sentence is read after the earlier ones and then learnt.

        A recurrent network carries its state on. Any other reads the earlier sentences again.
        """
        predictions = [self._read_passage(sentences, entropy) for sentences in passages]
        self._finish_update()
        return predictions

    def _finish_update(self) -> None:
        """Bring the output layer's weights up to date, for any code but the fused step."""
        if self._fused_step:
            self._output_layer.finish_update()

    def _read_passage(self, sentences: Sequence[Stream], entropy: bool) -> Prediction:
        network = self.network
        # cuDNN gives no gradients in evaluation mode, so our networks' dropout is off by its rate.
        network.train(isinstance(network, Network))
        token_ids = [self._eos, *np.concatenate(sentences).tolist(), self._eos]
        tokens = torch.tensor(token_ids, device=network.device)
        sentence_ends = list(accumulate(len(sentence) for sentence in sentences))
        sentence_ends[-1] += 1  # the last sentence has the closing <eos> too
        state: State | None = None
        if isinstance(network, Recurrent) and len(sentences) > 1:
            state = network.initial_state(1)
        sentence_scores = []
        for start, end in pairwise([0, *sentence_ends]):
            so_far = tokens[: end + 1]
            if isinstance(network, PretrainedNetwork):
                scores = self._learn_pretrained(network, so_far, start, entropy)
            else:
                scores, state = self._learn(so_far, start, state, entropy)
            sentence_scores.append(scores)
        return Prediction.from_tensor(torch.cat(sentence_scores, dim=1))

    def _learn(
        self, tokens: Tensor, start: int, state: State | None, entropy: bool
    ) -> tuple[Tensor, State | None]:
        """Score the tokens after `start`, and take a step on them.

        Returns:
            Surprisal and entropy as two rows, and the state to go on from if there was one.
        """
        network = self.network
        assert isinstance(network, Network)
        inputs = tokens[start:-1, None]
        targets = tokens[start + 1 :, None]
        rereads_context = state is None and start > 0
        if self._fused_step and not rereads_context:
            self._output_layer.wants_entropy = entropy
            surprisal, new_state = self._fused_step(inputs, targets, state, self._rate)
            entropies = self._output_layer.entropy if entropy else surprisal * math.nan
            return torch.stack([surprisal, entropies]), None if state is None else new_state

        self._finish_update()
        if state is None:
            window = network.shape.window
            context_start = max(0, start - window) if window else 0
            in_context = network.read(network.embedding(tokens[context_start:-1, None]))
            hidden = in_context[start - context_start :]
        else:
            hidden, new_state = network(network.embedding(inputs), state)
            state = tuple(part.detach() for part in new_state)
        log_probs = network.output(hidden[:, 0]).log_softmax(1)
        surprisal = log_probs.gather(1, targets)[:, 0] * -LOG2_E
        scores = torch.stack([surprisal, entropy_in_bits(log_probs.exp(), log_probs)]).detach()
        self._take_plain_step(surprisal.mean() / LOG2_E)
        return scores, state

    def _learn_pretrained(
        self, network: PretrainedNetwork, tokens: Tensor, start: int, entropy: bool
    ) -> Tensor:
        """Do as `_learn` does, with as much of the context as the model's window holds."""
        context_start = min(start, max(0, len(tokens) - network.window))
        text = tokens[context_start:]
        if tokens[-1] != self._eos:
            # The correction for spaces needs a token after the last word. It is not learnt.
            text = torch.cat([text, text.new_tensor([self._eos])])
        surprisal, scores = network.score_tokens(text[None], entropy)
        sentence = slice(start - context_start, len(tokens) - 1 - context_start)
        self._take_plain_step(surprisal[0, sentence].mean() / LOG2_E)
        return scores[:, 0, sentence]

    def _take_plain_step(self, loss: Tensor) -> None:
        if not self._carry_gradients:
            self.network.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.network.parameters(), CLIP)
        for parameter in self.network.parameters():
            if parameter.grad is not None:
                parameter.detach().sub_(parameter.grad, alpha=self._rate)


def predict_in_order(
    model: Model, sentences: Sequence[Sentence], entropy: bool, rate: float, carry_gradients: bool
) -> list[Prediction]:
    """Score sentences in order while adapting from the trained weights. At rate 0, any model can.

    A passage from `align_passage` is read in one go, with a step after each of its sentences.
    """
    if rate == 0:
        return predict_words(model, sentences, entropy)
    reader = AdaptiveReader(model, rate, carry_gradients)
    passages = (_split_passage(passage, model.vocabulary) for passage in sentences)
    return reader.read_passages(passages, entropy)


def _split_passage(passage: Sentence, vocabulary: Vocabulary) -> list[Stream]:
    """Cut a passage's tokens after each empty word, which stands between two sentences."""
    sentences: list[list[str]] = [[]]
    for word, tokens in zip(passage.words, passage.tokens, strict=True):
        sentences[-1].extend(tokens)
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

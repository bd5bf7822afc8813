"""Causal models from Hugging Face. They need the optional `transformers`."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from simreader.core import SimreaderError
from simreader.core.model_specs import SpaceCorrection
from simreader.corpora.streams import Stream
from simreader.models.batching import batch_by_size, pad_sentences
from simreader.models.huggingface.load import (
    attention_span,
    boundary_tokens,
    context_window,
    load_causal,
)
from simreader.models.huggingface.network import HuggingFaceNetwork
from simreader.models.huggingface.shared_prefixes import read_sharing_prefixes
from simreader.models.huggingface.spaces import NextToken, corrected_log_probs

_TOKENS_IN_A_BATCH = 1024
SPACE_MARKS = ("Ġ", "▁")  # how byte-level and SentencePiece vocabularies write a leading space
# These texts of token ids try whether a network can share prefixes.
_PROBES = ([70, 71, 72, 73, 74, 75], [70, 71, 80, 81], [90, 91])
_TOLERANCE_OF_PROBES = 5e-4  # nats


class PretrainedNetwork(HuggingFaceNetwork):
    """A Hugging Face network that reads from left to right."""

    word_starts: Tensor  # for each token of the output layer, whether it begins with a space

    def __init__(
        self,
        source: str | Path,
        space_correction: SpaceCorrection,
        revision: str = "main",
        start_token: str | None = None,
    ) -> None:
        if space_correction not in (True, False, "minicons"):
            raise SimreaderError(
                f"`space_correction` should be true, false or 'minicons', not {space_correction!r}."
            )
        tokenizer, model = load_causal(str(source), revision)
        config = model.config.get_text_config()
        output_size = model.get_output_embeddings().weight.shape[0]
        start_id, end_id = boundary_tokens(
            str(source), tokenizer, config, output_size=output_size, start_token=start_token
        )
        super().__init__(
            tokenizer, model, output_size=output_size, end_id=end_id, window=context_window(config)
        )
        self.space_correction = space_correction
        self.lead_in: Stream = np.zeros(0, np.int32)
        self.start_id = start_id
        self.start_token: str = tokenizer.convert_ids_to_tokens(start_id)
        self._has_space = np.zeros(output_size, dtype=bool)
        for token_id, name in enumerate(self.token_names):
            if name.startswith(SPACE_MARKS):
                self._has_space[token_id] = True
        if not self._has_space.any():  # No token has a space whose cost could be moved.
            self.space_correction = False
        self.register_buffer("word_starts", torch.tensor(self._has_space))

    def start_after(self, lead_in: Stream) -> None:
        """Read each text from now on after these tokens, of which half a window's worth count."""
        self.lead_in = lead_in

    def predict(
        self, sentences: Sequence[Stream], entropy: bool, with_end: bool = True
    ) -> Iterator[tuple[int, Tensor]]:
        """Yield each sentence's index, with its surprisal and entropy as two rows, in any order.

        Without `with_end`, the closing `<eos>` may get NaN, which saves a token's work.
        """
        with_end = with_end or entropy or bool(self.space_correction)
        longest_shared = self._longest_row - 1 - len(self.lead_in) if self.shares_prefixes else -1
        short = [index for index, tokens in enumerate(sentences) if len(tokens) <= longest_shared]
        long = [index for index, tokens in enumerate(sentences) if len(tokens) > longest_shared]
        together = self._read_together([sentences[index] for index in short], entropy, with_end)
        apart = self._read_apart([sentences[index] for index in long], entropy)
        for indices, readings in [(short, together), (long, apart)]:
            for number, expected in readings:
                index = indices[number]
                yield index, self._scores_in_bits(sentences[index], expected)

    @cached_property
    def shares_prefixes(self) -> bool:
        """Say whether texts get the same scores when they share their prefixes, by trying it.

        They do not if the network has a state, as Mamba has, takes no positions, as BLOOM, or
        changes its logits after the output layer, as Gemma 2.
        """
        probes = [np.array(probe, np.int32) % self.output_size for probe in _PROBES]
        lead_in, self.lead_in = self.lead_in, self.lead_in[:0]
        try:
            with torch.no_grad():
                apart = dict(self._read_apart(probes, entropy=False))
                together = dict(self._read_together(probes, entropy=False, with_end=True))
        except (AssertionError, AttributeError, IndexError, RuntimeError, TypeError, ValueError):
            return False
        finally:
            self.lead_in = lead_in
        differences = [together[index].target - apart[index].target for index in apart]
        return bool(np.abs(np.concatenate(differences)).max() < _TOLERANCE_OF_PROBES)

    @property
    def _longest_row(self) -> int:
        return min(self.window, attention_span(self.model.config.get_text_config()))

    def _read_together(
        self, sentences: Sequence[Stream], entropy: bool, with_end: bool
    ) -> Iterator[tuple[int, NextToken]]:
        return read_sharing_prefixes(
            self.model,
            sentences,
            opening=[self.start_id, *self.lead_in.tolist()],
            word_starts=self.word_starts,
            end_id=self.end_id,
            longest_row=self._longest_row,
            entropy=entropy,
            with_end=with_end,
        )

    def _read_apart(
        self, sentences: Sequence[Stream], entropy: bool
    ) -> Iterator[tuple[int, NextToken]]:
        """Read each sentence as a row of its own, which suits any network and any length."""
        sizes = [1 + len(self.lead_in) + len(tokens) for tokens in sentences]
        for batch in batch_by_size(sizes, _TOKENS_IN_A_BATCH):
            tokens = torch.from_numpy(pad_sentences(sentences, batch, self.end_id)).to(self.device)
            summaries = self._summarise_rows(tokens, entropy).double().cpu().numpy()
            for row, index in enumerate(batch):
                yield index, NextToken(*summaries[:, row, : len(sentences[index]) + 1])

    def score_tokens(self, tokens: Tensor, entropy: bool) -> tuple[Tensor, Tensor]:
        """Score equally long rows of `<eos> tokens <eos>` in bits, from their second token on.

        Returns:
            The plain surprisal as (batch, time), from which the model can learn. Then the scores
            to report as (2, batch, time): the surprisal with any correction, and the entropy.
        """
        summaries = self._summarise_rows(tokens, entropy)
        by_row = summaries.detach().double().cpu().numpy().swapaxes(0, 1)
        scores = [
            self._scores_in_bits(sentence, NextToken(*summary))
            for sentence, summary in zip(tokens[:, 1:-1].cpu().numpy(), by_row, strict=True)
        ]
        return summaries[0] / -math.log(2), torch.stack(scores, dim=1).to(summaries)

    def log_probabilities(self, tokens: Tensor) -> Iterator[Tensor]:
        """Yield the predictions after (batch, time) tokens, in stretches of time.

        The start token and any lead-in take the place of each row's first token. A long input is
        read in windows that overlap by half, so every token has at least half a window before it.
        """
        start_tokens = torch.full_like(tokens[:, :1], self.start_id)
        lead_in = torch.as_tensor(self.lead_in, dtype=tokens.dtype, device=tokens.device)
        tokens = torch.cat([start_tokens, lead_in.expand(len(tokens), -1), tokens[:, 1:]], dim=1)
        done = len(self.lead_in)
        while done < tokens.shape[1]:
            start = max(0, done - self.window // 2)
            # Every window opens with the start token, without which many models predict badly.
            window = torch.cat([start_tokens, tokens[:, start + 1 : start + self.window]], dim=1)
            logits = self.model(window, use_cache=False).logits
            yield logits[:, done - start :].float().log_softmax(2)
            done = start + self.window

    def _summarise_rows(self, tokens: Tensor, entropy: bool) -> Tensor:
        """Return the fields of `NextToken` as (4, batch, time). The first has a gradient."""
        stretches = []
        start = 1
        for log_probs in self.log_probabilities(tokens[:, :-1]):
            end = start + log_probs.shape[1]
            of_target = log_probs.gather(2, tokens[:, start:end, None])[..., 0]
            log_probs = log_probs.detach()
            entropies = of_space = torch.full_like(of_target, math.nan)
            if entropy:
                entropies = -torch.linalg.vecdot(log_probs.exp(), log_probs)
            if self.space_correction:
                of_space = log_probs[..., self.word_starts].logsumexp(2)
            of_end = log_probs[..., self.end_id]
            stretches.append(torch.stack([of_target, entropies, of_space, of_end]))
            start = end
        return torch.cat(stretches, dim=2)

    def _scores_in_bits(self, sentence: Stream, expected: NextToken) -> Tensor:
        """Return the surprisal, with any correction, and the entropy as two rows."""
        log_probs = expected.target
        if self.space_correction:
            text = self.tokenizer.decode(sentence.tolist())
            has_space = self._has_space[sentence]
            log_probs = corrected_log_probs(expected, has_space, text, self.space_correction)
        return torch.from_numpy(np.stack([-log_probs, expected.entropy]) / math.log(2))

"""Causal models from Hugging Face. They need the optional `transformers`."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from simreader.core import SimreaderError
from simreader.core.files import writing_folder
from simreader.core.model_specs import HuggingFaceSpec
from simreader.corpora import EOS, UNK
from simreader.corpora.streams import Stream
from simreader.corpora.vocabulary import Vocabulary
from simreader.models.batching import batch_by_length, pad_sentences
from simreader.models.huggingface.align import ends_unspaced, subwords_of
from simreader.models.huggingface.load import (
    boundary_tokens,
    cached_commit,
    context_window,
    load_causal,
)
from simreader.models.huggingface.mirror import copy_from_mirror
from simreader.models.record import PRETRAINED_FOLDER, BasicShape, HuggingFaceOrigin, ModelRecord

_TOKENS_IN_A_BATCH = 1024
_SPACE_MARKS = ("Ġ", "▁")  # how byte-level and SentencePiece vocabularies write a leading space


class PretrainedNetwork(nn.Module):
    """A Hugging Face network with its tokenizer.

    These models put a word's leading space in its first token, so plain sums charge the next word
    for this one's having ended. `space_correction` moves that cost back (Oh and Schuler, 2024;
    Pimentel and Meister, 2024).
    """

    word_starts: Tensor  # for each token of the output layer, whether it begins with a space

    def __init__(
        self,
        source: str | Path,
        space_correction: bool,
        revision: str = "main",
        start_token: str | None = None,
    ) -> None:
        super().__init__()
        self.tokenizer, self.model = load_causal(str(source), revision)
        self.space_correction = space_correction
        self.lead_in: Stream = np.zeros(0, np.int32)
        config = self.model.config.get_text_config()
        self.window: int = context_window(config)
        output_size = self.model.get_output_embeddings().weight.shape[0]
        self._start_id, self._end_id = boundary_tokens(
            str(source), self.tokenizer, config, output_size=output_size, start_token=start_token
        )
        self.start_token: str = self.tokenizer.convert_ids_to_tokens(self._start_id)
        self._token_names = _unique_token_names(self.tokenizer, output_size, self._end_id)
        ids_with_space = [
            token_id
            for token_id, name in enumerate(self._token_names)
            if name.startswith(_SPACE_MARKS)
        ]
        if space_correction and not ids_with_space:
            raise SimreaderError(
                f"{source} marks no leading spaces, so there is nothing to correct. "
                "Give it `space_correction: false`."
            )
        self.register_buffer("word_starts", torch.zeros(output_size, dtype=torch.bool))
        self.word_starts[ids_with_space] = True

    @property
    def vocabulary(self) -> Vocabulary:
        """Return the tokenizer's tokens as a vocabulary, in which they keep their ids."""
        return Vocabulary(self._token_names)

    @property
    def device(self) -> torch.device:
        """Return the device that holds the weights."""
        return self.word_starts.device

    def tokens_of(self, words: Sequence[str], spaced: Sequence[bool]) -> list[list[str]]:
        """Return each word's subwords. `spaced` says which words have a space before them."""
        subwords = []
        for word, ids in zip(words, subwords_of(self.tokenizer, words, spaced), strict=True):
            if max(ids, default=0) >= len(self.word_starts):
                raise SimreaderError(f"The model has no row for its tokenizer's token '{word}'.")
            subwords.append([self._token_names[token_id] for token_id in ids])
        return subwords

    def start_after(self, lead_in: Stream) -> None:
        """Read each text from now on after these tokens, of which half a window's worth count."""
        self.lead_in = lead_in

    def predict(self, sentences: Sequence[Stream], entropy: bool) -> Iterator[tuple[int, Tensor]]:
        """Yield each sentence's index, with its surprisal and entropy as two rows, in any order."""
        for batch in batch_by_length(sentences, _TOKENS_IN_A_BATCH):
            tokens = torch.from_numpy(pad_sentences(sentences, batch, self._end_id)).to(self.device)
            _, scores = self.score_tokens(tokens, entropy)
            for row, index in enumerate(batch):
                yield index, scores[:, row, : len(sentences[index]) + 1]

    def score_tokens(self, tokens: Tensor, entropy: bool) -> tuple[Tensor, Tensor]:
        """Score rows of `<eos> tokens <eos>` in bits, from their second token on.

        Returns:
            The plain surprisal as (batch, time), from which the model can learn. Then the scores
            to report as (2, batch, time): the surprisal with any correction, and the entropy.
        """
        stretches = []
        start = 1
        for log_probs in self._log_probabilities(tokens[:, :-1]):
            end = start + log_probs.shape[1]
            stretches.append(self._summarise(log_probs, tokens[:, start:end], entropy))
            start = end
        surprisal, entropies, space_surprisal = torch.cat(stretches, dim=2) / -math.log(2)
        corrected = self._move_spaces_back(tokens, surprisal, space_surprisal)
        return surprisal, torch.stack([corrected, entropies]).detach()

    def _log_probabilities(self, tokens: Tensor) -> Iterator[Tensor]:
        """Yield the predictions after (batch, time) tokens, in stretches of time.

        A long input is read in windows that overlap by half, so that every token has at least half
        a window before it.
        """
        start_tokens = torch.full_like(tokens[:, :1], self._start_id)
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

    def _summarise(self, log_probs: Tensor, targets: Tensor, entropy: bool) -> Tensor:
        """Stack the log probability of each target, its expectation, and that of any space.

        The second is NaN unless `entropy` is asked for, and the third is 0 without the correction.
        """
        of_target = log_probs.gather(2, targets[..., None])[..., 0]
        log_probs = log_probs.detach()
        if entropy:
            expected = torch.linalg.vecdot(log_probs.exp(), log_probs)
        else:
            expected = torch.full_like(of_target, math.nan)
        if self.space_correction:
            of_space = log_probs[..., self.word_starts].logsumexp(2)
        else:
            of_space = of_target.detach() * 0
        return torch.stack([of_target, expected, of_space])

    def _move_spaces_back(
        self, tokens: Tensor, surprisal: Tensor, space_surprisal: Tensor
    ) -> Tensor:
        """Move the surprisal of each space to the token before it, whose word it ends."""
        targets = tokens[:, 1:]
        is_closing = targets == self._end_id
        closes_with_space = is_closing & self._space_could_follow(tokens)[:, None]
        follows_word_end = self.word_starts[targets] | closes_with_space
        given_back = space_surprisal * follows_word_end
        given_back[:, 0] = 0  # no word ends before the first
        received = nn.functional.pad(given_back[:, 1:], (0, 1))
        remaining = surprisal - given_back
        # Padding must not move anything onto a closing <eos>.
        return torch.where(is_closing, remaining, remaining + received)

    def _space_could_follow(self, tokens: Tensor) -> Tensor:
        """Say for each row whether a space would end its last word. In Chinese none would."""
        texts = self.tokenizer.batch_decode(tokens[:, 1:].tolist(), skip_special_tokens=True)
        return torch.tensor([not ends_unspaced(text) for text in texts], device=tokens.device)


def _unique_token_names(tokenizer: Any, output_size: int, end_id: int) -> list[str]:
    """Return a name for each token id, with `<eos>` and `<unk>` among them.

    A vocabulary finds a token by its name, so a name that is missing or shared gains the id.
    """
    names = tokenizer.convert_ids_to_tokens(list(range(min(output_size, len(tokenizer)))))
    uses = Counter([*names, EOS, UNK, None])
    unknown_id = tokenizer.unk_token_id
    unique_names = []
    for token_id, name in enumerate(names):
        if token_id == end_id:
            unique_names.append(EOS)
        elif token_id == unknown_id:
            unique_names.append(UNK)
        elif uses[name] == 1:
            unique_names.append(name)
        else:
            unique_names.append(f"{name} {token_id}")
    if UNK not in unique_names:
        unique_names.append(UNK)
    return unique_names


def fetch_model(spec: HuggingFaceSpec) -> None:
    """Keep a copy with the results, for machines without internet and against later changes."""
    if copy_from_mirror(spec.folder):
        return
    pretrained = PretrainedNetwork(
        spec.source,
        space_correction=spec.space_correction,
        revision=spec.revision,
        start_token=spec.start_token,
    )
    with writing_folder(spec.folder / PRETRAINED_FOLDER) as scratch:
        pretrained.model.save_pretrained(scratch)
        pretrained.tokenizer.save_pretrained(scratch)
    config = pretrained.model.config
    record = ModelRecord(
        status="trained",
        shape=BasicShape(type=config.model_type, size=config.get_text_config().hidden_size),
        vocabulary_size=len(pretrained.tokenizer),
        huggingface=HuggingFaceOrigin(
            name=Path(spec.source).name,
            commit=cached_commit(spec.source, spec.revision),
            start_token=pretrained.start_token,
            parameters=sum(parameter.numel() for parameter in pretrained.parameters()),
        ),
        space_correction=spec.space_correction,
    )
    record.save(spec.folder)

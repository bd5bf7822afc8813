"""Causal models from Hugging Face. They need the optional `transformers`."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from simreader.core import SimreaderError, write_json
from simreader.core.files import writing_folder
from simreader.core.model_specs import RECORD, HuggingFace
from simreader.corpora import EOS, UNK
from simreader.corpora.streams import Stream
from simreader.corpora.vocabulary import Vocabulary
from simreader.models.batching import batches, padded
from simreader.models.huggingface.align import ends_unspaced, subwords_of
from simreader.models.huggingface.load import boundary_tokens, commit_of, load_causal, window_of
from simreader.models.huggingface.mirror import copy_from_mirror

_TOKENS_IN_A_BATCH = 1024
_SPACES = ("Ġ", "▁")  # how byte-level and SentencePiece vocabularies write a leading space


class Pretrained(nn.Module):
    """A model with its tokeniser.

    These models put a word's leading space in its first token, so plain sums charge the next word
    for this one's having ended. `space_correction` moves that cost back (Oh and Schuler, 2024;
    Pimentel and Meister, 2024).
    """

    word_starts: Tensor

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
        config, tokenizer = self.model.config.get_text_config(), self.tokenizer
        self.window: int = window_of(config)
        width = self.model.get_output_embeddings().weight.shape[0]
        self._first, self._last = boundary_tokens(
            str(source), tokenizer, config, width, start_token
        )
        self.start_token: str = tokenizer.convert_ids_to_tokens(self._first)
        names = tokenizer.convert_ids_to_tokens(list(range(min(width, len(tokenizer)))))
        # A vocabulary finds a token by its name, so no two may share one.
        ours, shared = (
            {tokenizer.unk_token_id: UNK, self._last: EOS},
            Counter([*names, EOS, UNK, None]),
        )
        self._names = [
            ours.get(n) or (name if shared[name] == 1 else f"{name} {n}")
            for n, name in enumerate(names)
        ]
        self._names += [UNK] * (UNK not in self._names)
        starts = [n for n, name in enumerate(self._names) if name.startswith(_SPACES)]
        if space_correction and not starts:
            raise SimreaderError(
                f"{source} marks no leading spaces, so there is nothing to correct. "
                "Give it `space_correction: false`."
            )
        self.register_buffer("word_starts", torch.zeros(width, dtype=torch.bool))
        self.word_starts[starts] = True

    @property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self._names)

    @property
    def device(self) -> torch.device:
        return self.word_starts.device

    def tokens_of(self, words: Sequence[str], spaced: Sequence[bool]) -> list[list[str]]:
        """Each word's subwords. `spaced` says which words have a space before them."""
        numbers = subwords_of(self.tokenizer, words, spaced)
        for word, each in zip(words, numbers, strict=True):
            if max(each, default=0) >= len(self.word_starts):
                raise SimreaderError(f"The model has no row for its tokenizer's token '{word}'.")
        return [[self._names[number] for number in each] for each in numbers]

    def start_after(self, lead_in: Stream) -> None:
        """From now on, read each text after these tokens, of which half a window's worth count."""
        self.lead_in = lead_in

    def log_probabilities(self, tokens: Tensor) -> Iterator[Tensor]:
        """For (batch, time) tokens, in stretches of time. A long input is read in windows that
        overlap by half, so that every token has at least half a window before it."""
        first, done = torch.full_like(tokens[:, :1], self._first), len(self.lead_in)
        lead_in = torch.as_tensor(self.lead_in, dtype=tokens.dtype, device=tokens.device)
        tokens = torch.cat([first, lead_in.expand(len(tokens), -1), tokens[:, 1:]], dim=1)
        while done < tokens.shape[1]:
            start = max(0, done - self.window // 2)
            # Every window opens with the start token, without which many models predict badly.
            window = torch.cat([first, tokens[:, start + 1 : start + self.window]], dim=1)
            logits = self.model(window, use_cache=False).logits
            yield logits[:, done - start :].float().log_softmax(2)
            done = start + self.window

    def bits(self, tokens: Tensor, entropy: bool) -> tuple[Tensor, Tensor]:
        """For rows of `<eos> tokens <eos>`: plain surprisal, and the reported one with entropy."""
        done, parts = 1, []
        for logs in self.log_probabilities(tokens[:, :-1]):
            chosen = logs.gather(2, tokens[:, done : done + logs.shape[1], None])[..., 0]
            done, logs = done + logs.shape[1], logs.detach()
            spread = (
                torch.linalg.vecdot(logs.exp(), logs) if entropy else chosen.detach() * math.nan
            )
            ending = chosen.detach() * 0
            if self.space_correction:
                ending = logs[..., self.word_starts].logsumexp(2)
            parts.append(torch.stack([chosen, spread, ending]))
        plain, spread, ending = torch.cat(parts, dim=2) / -math.log(2)
        is_closing = tokens[:, 1:] == self._last
        ends_with_space = is_closing & self._space_could_follow(tokens)[:, None]
        moved = ending * (self.word_starts[tokens[:, 1:]] | ends_with_space)
        moved[:, 0] = 0  # no word ends before the first
        reported = plain - moved + nn.functional.pad(moved[:, 1:], (0, 1))
        # Padding must not move anything onto a closing <eos>.
        reported = torch.where(is_closing, plain - moved, reported)
        return plain, torch.stack([reported, spread]).detach()

    def _space_could_follow(self, tokens: Tensor) -> Tensor:
        """Say for each row whether a space would end its last word. In Chinese none would."""
        texts = self.tokenizer.batch_decode(tokens[:, 1:].tolist(), skip_special_tokens=True)
        return torch.tensor([not ends_unspaced(text) for text in texts], device=tokens.device)

    def predict(self, sentences: Sequence[Stream], entropy: bool) -> Iterator[tuple[int, Tensor]]:
        for batch in batches(sentences, _TOKENS_IN_A_BATCH):
            tokens = torch.from_numpy(padded(sentences, batch, self._last)).to(self.device)
            scores = self.bits(tokens, entropy)[1]
            for row, each in enumerate(batch):
                yield each, scores[:, row, : len(sentences[each]) + 1]


def fetch_model(spec: HuggingFace) -> None:
    """Keep a copy with the results, for machines without internet and against later changes."""
    if copy_from_mirror(spec.folder):
        return
    pretrained = Pretrained(spec.source, spec.space_correction, spec.revision, spec.start_token)
    with writing_folder(spec.folder / "pretrained") as scratch:
        pretrained.model.save_pretrained(scratch)
        pretrained.tokenizer.save_pretrained(scratch)
    config = pretrained.model.config
    origin = {
        "name": Path(spec.source).name,
        "commit": commit_of(spec.source, spec.revision),
        "start_token": pretrained.start_token,
        "parameters": sum(each.numel() for each in pretrained.parameters()),
    }
    shape = {"type": config.model_type, "size": config.get_text_config().hidden_size}
    record = {"status": "trained", "huggingface": origin, "space_correction": spec.space_correction}
    record |= {"shape": shape, "vocabulary_size": len(pretrained.tokenizer)}
    write_json(spec.folder / RECORD, record)

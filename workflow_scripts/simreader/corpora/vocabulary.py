"""The words that a model knows, and how often it met each in training."""

from collections.abc import Iterable
from dataclasses import field
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from simreader.core import Frozen, SimreaderError, read_json, write_json
from simreader.core.model_specs import RECORD, Tokeniser
from simreader.corpora import EOS, UNK
from simreader.corpora.streams import Stream

UNTRAINED_UNK = (
    "has no unknown word in its training part, so <unk> is never trained, and the surprisal of "
    "every unknown word is arbitrary. Raise its texts' `min_count`, or lower their `vocabulary`."
)


class Vocabulary(Frozen):
    """The entries of a text, a corpus or a model. An entry's position is its token number."""

    words: list[str]
    counts: dict[str, list[int]] = field(default_factory=dict)  # in training, by language
    separate: bool = False  # If so, each word is spelt as `separate_entry` gives it.

    @cached_property
    def index(self) -> dict[str, int]:
        """Return each word's token number."""
        return {word: number for number, word in enumerate(self.words)}

    @property
    def eos(self) -> int:
        """Return the number of the token that ends a sentence."""
        return self.index[EOS]

    @property
    def unk(self) -> int:
        """Return the number of the token that stands for any unknown word."""
        return self.index[UNK]

    @property
    def share_unknown(self) -> float | None:
        """Return the share of training tokens that were unknown, or None if it has no counts."""
        tokens = sum(sum(counts) - counts[self.eos] for counts in self.counts.values())
        if not tokens:
            return None
        return sum(counts[self.unk] for counts in self.counts.values()) / tokens

    def __len__(self) -> int:
        return len(self.words)

    def encode(self, tokens: Iterable[str]) -> Stream:
        """Return the tokens' numbers, with that of `<unk>` for an unknown one."""
        index = self.index
        unk = self.unk
        return np.array([index.get(token, unk) for token in tokens], dtype=np.int32)

    def in_language(self, language: str) -> Self:
        """Return the same entries, spelt so that this language's sentences find them."""
        if not self.separate:
            return self
        prefix = separate_entry("", language)
        return type(self)([word.removeprefix(prefix) for word in self.words], self.counts)

    def save(self, folder: Path) -> None:
        """Write `vocabulary.json` in the folder of a text, a corpus or a model."""
        content: dict[str, object] = {"words": self.words, "counts": self.counts}
        if self.separate:
            content["separate"] = True
        write_json(folder / "vocabulary.json", content, indent=None)

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Read a folder's vocabulary as it is stored, with the entries of all its languages."""
        return cls(**read_json(folder / "vocabulary.json"))

    @classmethod
    def for_reading(cls, folder: Path, language: str | None) -> Self:
        """Read a folder's vocabulary, ready to encode sentences in this language."""
        vocabulary = cls.load(folder)
        if vocabulary.separate and language not in vocabulary.counts:
            raise SimreaderError(
                f"{folder} has separate entries for each of its languages, so it must be given the "
                f"`language` of what it reads: {' or '.join(vocabulary.counts)}."
            )
        return vocabulary.in_language(language or "")


def separate_entry(word: str, language: str) -> str:
    """Return a word's entry in a vocabulary whose languages share none.

    No token has a space, so no entry clashes with a word.
    """
    return word if word in (EOS, UNK) else f"{language} {word}"


def stored_tokeniser(folder: Path) -> Tokeniser:
    """Return the tokeniser that the record of a text, a corpus or a model names."""
    record = folder / RECORD
    if (folder / "text.json").exists():
        record = folder / "text.json"
    elif (folder / "corpus.json").exists():
        record = folder / "corpus.json"
    return Tokeniser(**read_json(record)["tokeniser"])

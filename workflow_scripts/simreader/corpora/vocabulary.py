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
    words: list[str]
    counts: dict[str, list[int]] = field(default_factory=dict)  # by language
    separate: bool = False  # if so, a word's entry is as `entry` gives it

    @cached_property
    def index(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    @property
    def eos(self) -> int:
        return self.index[EOS]

    @property
    def unk(self) -> int:
        return self.index[UNK]

    @property
    def share_unknown(self) -> float | None:
        """Of the tokens that it met in training. Not known for another tool's model."""
        tokens = sum(sum(each) - each[self.eos] for each in self.counts.values())
        return sum(each[self.unk] for each in self.counts.values()) / tokens if tokens else None

    def __len__(self) -> int:
        return len(self.words)

    def encode(self, tokens: Iterable[str]) -> Stream:
        index, unk = self.index, self.unk
        return np.array([index.get(token, unk) for token in tokens], dtype=np.int32)

    def in_language(self, language: str) -> Self:
        """The same entries, under the spellings by which this language's sentences find them."""
        if not self.separate:
            return self
        words = [word.removeprefix(entry("", language)) for word in self.words]
        return type(self)(words, self.counts)

    def save(self, folder: Path) -> None:
        content: dict[str, object] = {"words": self.words, "counts": self.counts}
        content |= {"separate": True} if self.separate else {}
        write_json(folder / "vocabulary.json", content, indent=None)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(**read_json(folder / "vocabulary.json"))

    @classmethod
    def for_reading(cls, folder: Path, language: str | None) -> Self:
        vocabulary = cls.load(folder)
        if vocabulary.separate and language not in vocabulary.counts:
            raise SimreaderError(
                f"{folder} has separate entries for each of its languages, so it must be given the "
                f"`language` of what it reads: {' or '.join(vocabulary.counts)}."
            )
        return vocabulary.in_language(language or "")


def entry(word: str, language: str) -> str:
    """A word in a vocabulary whose languages share none. No token has a space, so none clashes."""
    return word if word in (EOS, UNK) else f"{language} {word}"


def stored_tokeniser(folder: Path) -> Tokeniser:
    """That of a text, a corpus or a model."""
    records = (folder / name for name in ("text.json", "corpus.json", RECORD))
    return Tokeniser(**read_json(next(filter(Path.exists, records), folder / RECORD))["tokeniser"])

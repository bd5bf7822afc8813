"""The words that a model knows, and how often it met each in training."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from simreader.corpora.special import EOS, UNK
from simreader.corpora.streams import Stream
from simreader.files import read_json, write_json


@dataclass(frozen=True)
class Vocabulary:
    words: list[str]
    counts: dict[str, list[int]] = field(default_factory=dict)  # by language

    @cached_property
    def index(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    @property
    def eos(self) -> int:
        return self.index[EOS]

    @property
    def unk(self) -> int:
        return self.index[UNK]

    def __len__(self) -> int:
        return len(self.words)

    def encode(self, tokens: Iterable[str]) -> Stream:
        index, unk = self.index, self.unk
        return np.array([index.get(token, unk) for token in tokens], dtype=np.int32)

    def save(self, folder: Path) -> None:
        content = {"words": self.words, "counts": self.counts}
        write_json(folder / "vocabulary.json", content, indent=None)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(**read_json(folder / "vocabulary.json"))

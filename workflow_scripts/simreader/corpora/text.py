"""Prepares a text: distinct tokenised sentences, split 80:10:10."""

import logging
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count

import numpy as np
from numpy.typing import NDArray

from simreader.core import SimreaderError, write_json
from simreader.core.hashing import hashed_fields
from simreader.core.model_specs import Text
from simreader.corpora import EOS, UNK
from simreader.corpora.formats.readers import Passage, read_passages
from simreader.corpora.sampling import random_passages
from simreader.corpora.streams import save_streams, select
from simreader.corpora.tokenise import tokenise
from simreader.corpora.vocabulary import Vocabulary

SPLITS = {"train": 0.8, "valid": 0.1, "test": 0.1}

log = logging.getLogger(__name__)


@dataclass
class _Collection:
    """The sentences taken so far."""

    spec: Text
    numbers: dict[str, int] = field(default_factory=lambda: defaultdict(count().__next__))
    tokens: "array[int]" = field(default_factory=lambda: array("i"))
    passage_sizes: list[int] = field(default_factory=list)
    passage_places: list[int] = field(default_factory=list)  # in the sources
    seen: set[bytes] = field(default_factory=set)
    left_out: Counter[str] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        self._eos, self._unk = self.numbers[EOS], self.numbers[UNK]

    @property
    def is_full(self) -> bool:
        return len(self.seen) == self.spec.sentences

    def fill(self, passages: Iterable[tuple[int, Passage]]) -> None:
        """Take passages, each with its place in the sources, until there are enough sentences."""
        for place, passage in passages:
            self._add(place, passage)
            if self.is_full:
                return

    def _add(self, place: int, passage: Passage) -> None:
        least = self.spec.min_article_words
        if least and passage.is_article and sum(len(s.split()) for s in passage.sentences) < least:
            self.left_out["short_articles"] += 1
            return
        before = len(self.seen)
        for sentence in passage.sentences:
            if not self.is_full:
                self._add_sentence(tokenise(sentence, self.spec.tokeniser))
        if len(self.seen) > before:
            self.passage_sizes.append(len(self.seen) - before)
            self.passage_places.append(place)

    def _add_sentence(self, tokens: list[str]) -> None:
        if len(tokens) > self.spec.max_sentence_tokens:
            self.left_out.update(long_sentences=1, tokens_in_long_sentences=len(tokens))
        elif tokens:
            numbers = array("i", map(self.numbers.__getitem__, tokens))
            if (content := numbers.tobytes()) in self.seen:
                self.left_out["duplicates"] += 1
            else:
                self.seen.add(content)
                self.tokens.extend(numbers)
                self.tokens.append(self._eos)


def _collect(spec: Text) -> _Collection:
    if not (spec.is_sample and spec.sentences):
        collection = _Collection(spec)
        collection.fill(enumerate(p for source in spec.sources for p in read_passages(source)))
        return collection
    # Duplicates, short articles and long sentences are left out, so more are drawn than are needed.
    wanted = 2 * spec.sentences
    while True:
        collection, drawn = _Collection(spec), random_passages(spec.sources, wanted, spec.seed)
        collection.fill(drawn)
        if collection.is_full or sum(len(passage.sentences) for _, passage in drawn) < wanted:
            return collection
        wanted *= 4


def prepare_text(spec: Text) -> None:
    """Write a text's three parts, each in the order of the sources."""
    found = _collect(spec)
    _check(found)
    found.seen.clear()
    stream = np.frombuffer(found.tokens, dtype=np.int32)
    places = np.repeat(_assign(found.passage_sizes, spec.seed), found.passage_sizes)
    order = np.argsort(np.repeat(found.passage_places, found.passage_sizes), kind="stable")
    streams = {name: select(stream, order[places[order] == i]) for i, name in enumerate(SPLITS)}
    sizes = dict(zip(SPLITS, np.bincount(places).tolist(), strict=True))
    log.info("Sentences: %s. Left out: %s.", sizes, dict(found.left_out))
    save_streams(spec.folder, streams)
    Vocabulary(list(found.numbers)).save(spec.folder)
    record = {"settings": hashed_fields(spec), "tokeniser": vars(spec.tokeniser)}
    record |= {"notes": spec.notes, "sentences": sizes, "left_out": found.left_out}
    write_json(spec.folder / "text.json", record)


def _check(found: _Collection) -> None:
    spec = found.spec
    name = f"The '{spec.language}' text from {spec.sources[0].path}"
    name += f" and {len(spec.sources) - 1} more" if len(spec.sources) > 1 else ""
    if found.left_out["tokens_in_long_sentences"] > len(found.tokens) / 4:
        raise SimreaderError(
            f"{name} would lose over a fifth of its words in sentences of more than "
            f"{spec.max_sentence_tokens} tokens. If it lacks capitals or stops, put one sentence "
            "on each line. Otherwise raise `max_sentence_tokens`."
        )
    if spec.sentences and not found.is_full:
        raise SimreaderError(
            f"{name} has {len(found.seen)} distinct sentences, and the study asks for "
            f"{spec.sentences}. Lower `sentences`, or leave it out to take all."
        )
    if len(found.passage_sizes) < len(SPLITS):
        raise SimreaderError(
            f"{name} has {len(found.passage_sizes)} articles or separate sentences, which is too "
            "few to split into training, validation and test parts."
        )


def _assign(sizes: list[int], seed: int) -> NDArray[np.int8]:
    """Give each passage, in random order, to the split that lacks most sentences."""
    total = sum(sizes)
    lacking = [share * total for share in SPLITS.values()]
    places = np.zeros(len(sizes), dtype=np.int8)
    empty = set(range(len(SPLITS)))
    # RandomState, unlike Generator, gives the same numbers in every release of numpy.
    for done, passage in enumerate(np.random.RandomState(seed).permutation(len(sizes)).tolist()):
        choices = sorted(empty) if len(sizes) - done == len(empty) else range(len(SPLITS))
        places[passage] = place = max(choices, key=lacking.__getitem__)
        lacking[place] -= sizes[passage]
        empty.discard(place)
    return places

"""Prepares a text: distinct tokenised sentences, split 80:10:10."""

import itertools
import logging
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from simreader.core import SimreaderError, write_json
from simreader.core.hashing import hashed_fields
from simreader.core.model_specs import TextSpec
from simreader.corpora import EOS, UNK
from simreader.corpora.formats.passages import Passage
from simreader.corpora.formats.readers import read_all_passages
from simreader.corpora.sampling import random_passages
from simreader.corpora.streams import save_streams, select_sentences
from simreader.corpora.tokenise import tokenise
from simreader.corpora.vocabulary import Vocabulary

SPLITS = {"train": 0.8, "valid": 0.1, "test": 0.1}

log = logging.getLogger(__name__)


def prepare_text(spec: TextSpec) -> None:
    """Write a text's three splits, each in the order of the sources."""
    collection = _collect_sentences(spec)
    _check_enough_text(collection)
    collection.seen.clear()  # It is as large as the text, and has done its work.

    passage_sizes = collection.passage_sizes
    split_of_sentence = np.repeat(_assign_splits(passage_sizes, spec.seed), passage_sizes)
    position_of_sentence = np.repeat(collection.passage_positions, passage_sizes)
    source_order = np.argsort(position_of_sentence, kind="stable")
    stream = np.frombuffer(collection.tokens, dtype=np.int32)
    streams = {}
    sizes = {}
    for number, split in enumerate(SPLITS):
        sentences = source_order[split_of_sentence[source_order] == number]
        streams[split] = select_sentences(stream, sentences)
        sizes[split] = len(sentences)

    log.info("Sentences: %s. Left out: %s.", sizes, dict(collection.left_out))
    save_streams(spec.folder, streams)
    Vocabulary(list(collection.token_numbers)).save(spec.folder)
    record = {
        "settings": hashed_fields(spec),
        "tokeniser": vars(spec.tokeniser),
        "notes": spec.notes,
        "sentences": sizes,
        "left_out": collection.left_out,
    }
    write_json(spec.folder / "text.json", record)


class _Collection:
    """The sentences taken so far, as one stream."""

    def __init__(self, spec: TextSpec) -> None:
        self.spec = spec
        # A token gets the next number when it is first looked up.
        self.token_numbers = defaultdict(itertools.count(2).__next__, {EOS: 0, UNK: 1})
        self.tokens = array("i")
        self.passage_sizes: list[int] = []  # in sentences
        self.passage_positions: list[int] = []  # in the sources
        self.seen: set[bytes] = set()  # each sentence's token numbers
        self.left_out: Counter[str] = Counter()

    @property
    def is_full(self) -> bool:
        return len(self.seen) == self.spec.sentences

    def fill(self, passages: Iterable[tuple[int, Passage]]) -> None:
        """Take passages, each with its position in the sources, until there are enough."""
        for position, passage in passages:
            self._add_passage(position, passage)
            if self.is_full:
                return

    def _add_passage(self, position: int, passage: Passage) -> None:
        if self._is_short_article(passage):
            self.left_out["short_articles"] += 1
            return
        size_before = len(self.seen)
        for sentence in passage.sentences:
            if self.is_full:
                break
            self._add_sentence(tokenise(sentence, self.spec.tokeniser))
        if added := len(self.seen) - size_before:
            self.passage_sizes.append(added)
            self.passage_positions.append(position)

    def _is_short_article(self, passage: Passage) -> bool:
        if not (self.spec.min_article_words and passage.is_article):
            return False
        word_count = sum(len(sentence.split()) for sentence in passage.sentences)
        return word_count < self.spec.min_article_words

    def _add_sentence(self, tokens: list[str]) -> None:
        if len(tokens) > self.spec.max_sentence_tokens:
            self.left_out.update(long_sentences=1, tokens_in_long_sentences=len(tokens))
            return
        if not tokens:
            return
        numbers = array("i", [self.token_numbers[token] for token in tokens])
        content = numbers.tobytes()
        if content in self.seen:
            self.left_out["duplicates"] += 1
            return
        self.seen.add(content)
        self.tokens.extend(numbers)
        self.tokens.append(self.token_numbers[EOS])


def _collect_sentences(spec: TextSpec) -> _Collection:
    """Take the sources' first sentences, or else a random sample of them."""
    if not (spec.is_sample and spec.sentences):
        collection = _Collection(spec)
        collection.fill(enumerate(read_all_passages(spec.sources)))
        return collection
    # Duplicates, short articles and long sentences are left out, so more are drawn than are needed.
    wanted = 2 * spec.sentences
    while True:
        collection = _Collection(spec)
        drawn = random_passages(spec.sources, wanted, spec.seed)
        collection.fill(drawn)
        is_exhausted = sum(len(passage.sentences) for _, passage in drawn) < wanted
        if collection.is_full or is_exhausted:
            return collection
        wanted *= 4


def _check_enough_text(collection: _Collection) -> None:
    spec = collection.spec
    name = f"The '{spec.language}' text from {spec.sources[0].path}"
    if len(spec.sources) > 1:
        name += f" and {len(spec.sources) - 1} more"
    if collection.left_out["tokens_in_long_sentences"] > len(collection.tokens) / 4:
        raise SimreaderError(
            f"{name} would lose over a fifth of its words in sentences of more than "
            f"{spec.max_sentence_tokens} tokens. If it lacks capitals or stops, put one sentence "
            "on each line. Otherwise raise `max_sentence_tokens`."
        )
    if spec.sentences and not collection.is_full:
        raise SimreaderError(
            f"{name} has {len(collection.seen)} distinct sentences, and the study asks for "
            f"{spec.sentences}. Lower `sentences`, or leave it out to take all."
        )
    if len(collection.passage_sizes) < len(SPLITS):
        raise SimreaderError(
            f"{name} has {len(collection.passage_sizes)} articles or separate sentences, which is "
            "too few to split into training, validation and test parts."
        )


def _assign_splits(passage_sizes: list[int], seed: int) -> NDArray[np.int8]:
    """Give each passage, in random order, to the split that lacks most sentences."""
    total = sum(passage_sizes)
    lacking = [share * total for share in SPLITS.values()]
    all_splits = list(range(len(SPLITS)))
    empty_splits = set(all_splits)
    assigned = np.zeros(len(passage_sizes), dtype=np.int8)
    # RandomState, unlike Generator, gives the same numbers in every release of numpy.
    order = np.random.RandomState(seed).permutation(len(passage_sizes)).tolist()
    for done, passage in enumerate(order):
        # The last passages go to splits that would otherwise stay empty.
        passages_left = len(order) - done
        candidates = sorted(empty_splits) if passages_left == len(empty_splits) else all_splits
        split = max(candidates, key=lambda candidate: lacking[candidate])
        assigned[passage] = split
        lacking[split] -= passage_sizes[passage]
        empty_splits.discard(split)
    return assigned

"""Draws articles at random from sources that are too large to hold in memory."""

import heapq
import random
from collections.abc import Iterable
from typing import NamedTuple

from simreader.core.specs import InputFile
from simreader.corpora.formats.passages import Passage
from simreader.corpora.formats.readers import read_all_passages


class _Candidate(NamedTuple):
    priority: float
    position: int
    passage: Passage


def random_passages(
    sources: Iterable[InputFile], sentences: int, seed: int
) -> list[tuple[int, Passage]]:
    """Return passages in random order, each with its position in the sources.

    They hold at least this many sentences, or else are all there are. With more `sentences`, the
    list begins with the same passages.
    """
    generator = random.Random(seed)
    # This is reservoir sampling: the heap holds the passages with the highest priorities so far.
    reservoir: list[_Candidate] = []
    sentences_held = 0
    for position, passage in enumerate(read_all_passages(sources)):
        heapq.heappush(reservoir, _Candidate(generator.random(), position, passage))
        sentences_held += len(passage.sentences)
        while sentences_held - len(reservoir[0].passage.sentences) >= sentences:
            dropped = heapq.heappop(reservoir)
            sentences_held -= len(dropped.passage.sentences)
    reservoir.sort(reverse=True)
    return [(candidate.position, candidate.passage) for candidate in reservoir]

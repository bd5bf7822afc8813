"""Draws articles at random from sources that are too large to hold in memory."""

import heapq
import random
from collections.abc import Iterable

from simreader.core.specs import InputFile
from simreader.corpora.formats.readers import Passage, read_passages


def random_passages(
    sources: Iterable[InputFile], sentences: int, seed: int
) -> list[tuple[int, Passage]]:
    """Return passages in random order, each with its place in the sources.

    They hold at least this many sentences, or else are all there are. With more `sentences`, the
    list begins with the same passages.
    """
    lots, kept, count = random.Random(seed), list[tuple[float, int, Passage]](), 0
    passages = (passage for source in sources for passage in read_passages(source))
    for place, passage in enumerate(passages):
        heapq.heappush(kept, (lots.random(), place, passage))
        count += len(passage.sentences)
        while count - len(kept[0][2].sentences) >= sentences:
            count -= len(heapq.heappop(kept)[2].sentences)
    return [(place, passage) for _, place, passage in sorted(kept, reverse=True)]

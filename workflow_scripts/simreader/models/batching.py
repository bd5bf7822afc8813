"""Groups sentences of like length, and pads them."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from simreader.corpora.streams import Stream


def batches(sentences: Sequence[Stream], tokens: int) -> Iterator[list[int]]:
    """The sentences' places, in batches of about this many tokens."""
    batch: list[int] = []
    for each in sorted(range(len(sentences)), key=lambda each: len(sentences[each])):
        if batch and (len(batch) + 1) * (len(sentences[each]) + 1) > tokens:
            yield batch
            batch = []
        batch.append(each)
    if batch:
        yield batch


def padded(sentences: Sequence[Stream], batch: list[int], eos: int) -> NDArray[np.int64]:
    """A row `<eos> tokens <eos>...` for each. A causal network cannot see the padding after it."""
    rows = np.full((len(batch), max(len(sentences[each]) for each in batch) + 2), eos, np.int64)
    for row, each in zip(rows, batch, strict=True):
        row[1 : len(sentences[each]) + 1] = sentences[each]
    return rows

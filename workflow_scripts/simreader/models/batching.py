"""Groups sentences of like length, and pads them."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from simreader.corpora.streams import Stream


def batch_by_length(sentences: Sequence[Stream], max_tokens: int) -> Iterator[list[int]]:
    """Yield the sentences' indices from the shortest, in groups of up to `max_tokens` when padded.

    A longer sentence is a group of its own.
    """
    return batch_by_size([len(sentence) + 1 for sentence in sentences], max_tokens)


def batch_by_size(sizes: Sequence[int], max_tokens: int) -> Iterator[list[int]]:
    """Do as `batch_by_length` does, for rows with these numbers of tokens."""
    batch: list[int] = []
    for index in sorted(range(len(sizes)), key=lambda index: sizes[index]):
        if batch and (len(batch) + 1) * sizes[index] > max_tokens:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def pad_sentences(sentences: Sequence[Stream], batch: list[int], eos: int) -> NDArray[np.int64]:
    """Return a row `<eos> tokens <eos>...` for each sentence whose index is in `batch`.

    No mask is needed, since a causal network cannot see the padding after a sentence.
    """
    longest = max(len(sentences[index]) for index in batch)
    rows = np.full((len(batch), longest + 2), eos, dtype=np.int64)
    for row, index in zip(rows, batch, strict=True):
        row[1 : len(sentences[index]) + 1] = sentences[index]
    return rows

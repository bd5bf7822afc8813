"""A stream holds sentences as one array of token numbers, with a 0 for `<eos>` after each."""

from pathlib import Path

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from simreader.core import write_bytes

type Stream = NDArray[np.int32]

_FILE_NAME = "tokens.safetensors"


def count_sentences(stream: Stream) -> int:
    """Return the number of sentences, which is that of `<eos>`."""
    return int((stream == 0).sum())


def sentence_lengths(stream: Stream) -> NDArray[np.int64]:
    """Return each sentence's length, with its `<eos>`."""
    return np.diff(np.flatnonzero(stream == 0), prepend=-1)


def select_sentences(stream: Stream, chosen: NDArray[np.integer]) -> Stream:
    """Return the stream of the chosen sentences, in the order given."""
    return select_spans(stream, sentence_lengths(stream), chosen)


def select_spans(stream: Stream, lengths: NDArray[np.int64], chosen: NDArray[np.integer]) -> Stream:
    """Cut a stream into spans of these lengths, and join the chosen ones in the order given."""
    old_starts = (np.cumsum(lengths) - lengths)[chosen]
    chosen_lengths = lengths[chosen]
    new_starts = np.cumsum(chosen_lengths) - chosen_lengths
    positions = np.repeat(old_starts - new_starts, chosen_lengths)
    positions += np.arange(len(positions))
    return stream[positions]


def as_sentences(stream: Stream) -> list[Stream]:
    """Return each sentence, without its `<eos>`."""
    sentences = []
    start = 0
    for end in np.flatnonzero(stream == 0).tolist():
        sentences.append(stream[start:end])
        start = end + 1
    return sentences


def save_streams(folder: Path, streams: dict[str, Stream]) -> None:
    """Write a text's or a corpus's streams to one file in its folder."""
    write_bytes(folder / _FILE_NAME, safetensors.numpy.save(streams))


def load_streams(folder: Path) -> dict[str, Stream]:
    """Return a text's or a corpus's streams, under names such as `train` or `valid.en`."""
    return safetensors.numpy.load_file(folder / _FILE_NAME)

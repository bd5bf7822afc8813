"""Streams: sentences as one array of token numbers, with a 0 for `<eos>` after each."""

from pathlib import Path

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from simreader.core import write_bytes

type Stream = NDArray[np.int32]


def sentence_lengths(stream: Stream) -> NDArray[np.int64]:
    """Each sentence's length, with its `<eos>`."""
    return np.diff(np.flatnonzero(stream == 0), prepend=-1)


def select(stream: Stream, chosen: NDArray[np.integer]) -> Stream:
    """The stream of the chosen sentences, in the order given."""
    return gather(stream, sentence_lengths(stream), chosen)


def gather(stream: Stream, lengths: NDArray[np.int64], chosen: NDArray[np.integer]) -> Stream:
    """The chosen stretches of a stream that is made of stretches of these lengths."""
    starts = (np.cumsum(lengths) - lengths)[chosen]
    lengths = lengths[chosen]
    places = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    places += np.arange(len(places))
    return stream[places]


def as_sentences(stream: Stream) -> list[Stream]:
    """Each sentence, without its `<eos>`."""
    ends = np.flatnonzero(stream == 0).tolist()
    return [stream[start + 1 : end] for start, end in zip([-1, *ends], ends, strict=False)]


def save_streams(folder: Path, streams: dict[str, Stream]) -> None:
    write_bytes(folder / "tokens.safetensors", safetensors.numpy.save(streams))


def load_streams(folder: Path) -> dict[str, Stream]:
    return safetensors.numpy.load_file(folder / "tokens.safetensors")

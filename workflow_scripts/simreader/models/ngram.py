"""An n-gram model, with interpolated modified Kneser-Ney smoothing (Chen and Goodman, 1999)."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import safetensors.numpy
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

import simreader
from simreader.core import read_json, sha256, write_bytes, write_json
from simreader.core.model_specs import MODEL_FILES, RECORD, WEIGHTS, Ngram
from simreader.corpora.streams import Stream, load_streams
from simreader.corpora.vocabulary import Vocabulary

type Numbers = NDArray[np.int64]
type Values = NDArray[np.float64]

_USUAL_DISCOUNTS = np.array([0, 0.5, 1, 1.5])  # for a text that is too small to estimate them from


class Counted(nn.Module):
    """Token 0 ends a sentence, and no context reaches back past it.

    For each length of context there are sorted keys of the `contexts` and of the `grams`, and the
    grams' `counts`. A key is a context's place among the shorter ones or its own, and a token.
    """

    def __init__(self, tables: dict[str, Numbers], words: int) -> None:
        super().__init__()
        self.words, self.order, self._levels = words, len(tables) // 3, []
        for length in range(self.order):
            contexts, grams, counts = (
                tables[f"{n}.{length}"] for n in ("contexts", "grams", "counts")
            )
            taken, owners = _discounts(counts)[counts.clip(max=3)], grams // words
            totals = np.bincount(owners, counts)
            self._levels.append(
                (
                    contexts,
                    grams,
                    (counts - taken) / totals[owners],
                    np.bincount(owners, taken) / totals,
                )
            )

    @property
    def device(self) -> torch.device:
        return torch.device("cpu")

    def probabilities(self, histories: Numbers, tokens: NDArray[np.integer]) -> Values:
        """`histories` has a row for each token, with the latest one before it first."""
        chances = np.full(len(tokens), 1 / self.words)
        rows, places = np.arange(len(tokens)), np.zeros(len(tokens), np.int64)
        for length, (contexts, grams, kept, left) in enumerate(self._levels):
            if not len(contexts):
                break
            if length:
                places, is_known = _find(
                    contexts, places * self.words + histories[rows, length - 1]
                )
                rows, places = rows[is_known], places[is_known]
            gram, is_seen = _find(grams, places * self.words + tokens[rows])
            chances[rows] = kept[gram] * is_seen + left[places] * chances[rows]
        return chances

    def surprisal(self, stream: Stream) -> Values:
        return -np.log2(self.probabilities(_histories(stream, self.order), stream))

    def predict(self, sentences: Sequence[Stream], entropy: bool) -> Iterator[tuple[int, Tensor]]:
        everything = np.arange(self.words)
        for number, sentence in enumerate(sentences):
            stream = np.append(sentence, 0)
            spread = np.full(len(stream), np.nan)
            for place, history in enumerate(_histories(stream, self.order) if entropy else ()):
                chances = self.probabilities(np.tile(history, (self.words, 1)), everything)
                spread[place] = -chances @ np.log2(chances)
            yield number, torch.from_numpy(np.stack([self.surprisal(stream), spread]))


def _find(keys: Numbers, wanted: Numbers) -> tuple[Numbers, NDArray[np.bool]]:
    places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    return places, keys[places] == wanted


def _histories(stream: Stream, order: int) -> Numbers:
    padded = np.r_[np.zeros(order, stream.dtype), stream]
    return np.lib.stride_tricks.sliding_window_view(padded[:-1], order)[:, ::-1]


def _discounts(counts: Numbers) -> Values:
    """For a count of 0, 1, 2, and more."""
    n = np.bincount(counts.clip(max=5), minlength=6)[1:5]
    if not n[:3].all():
        return _USUAL_DISCOUNTS
    times = np.arange(1, 4)
    found = times - (times + 1) * n[0] / (n[0] + 2 * n[1]) * n[1:] / n[:3]
    return np.r_[0, found] if (found > 0).all() else _USUAL_DISCOUNTS


def count(stream: Stream, order: int, words: int) -> dict[str, Numbers]:
    """A shorter gram counts once for each token that it follows, unless it opens a sentence."""
    histories, rows = _histories(stream, order), np.arange(len(stream))
    contexts, places = np.zeros(1, np.int64), np.zeros(len(stream), np.int64)
    tables, shorter = dict[str, Numbers](), places
    for length in range(order):
        if length:
            goes_on = histories[rows, length - 2] != 0 if length > 1 else rows >= 0
            ended, rows, places, shorter = (
                shorter[~goes_on],
                rows[goes_on],
                places[goes_on],
                shorter[goes_on],
            )
            contexts, places = np.unique(
                places * words + histories[rows, length - 1], return_inverse=True
            )
        grams, first, own, counts = np.unique(places * words + stream[rows], True, True, True)
        if length:
            size = len(tables[f"counts.{length - 1}"])
            tables[f"counts.{length - 1}"] = np.bincount(
                np.r_[ended, shorter[first]], minlength=size
            )
        tables |= {
            f"contexts.{length}": contexts,
            f"grams.{length}": grams,
            f"counts.{length}": counts,
        }
        shorter = own
    return tables


def count_ngrams(spec: Ngram) -> None:
    folder = Path(spec.corpus)
    corpus, streams = read_json(folder / "corpus.json"), load_streams(folder)
    vocabulary = Vocabulary.load(folder)
    train = np.concatenate(
        [streams.pop(name) for name in sorted(streams) if name.startswith("train.")]
    )
    tables = count(train, spec.order, len(vocabulary))
    network = Counted(tables, len(vocabulary))
    perplexities = {
        name: float(np.exp2(network.surprisal(each).mean()))
        for name, each in sorted(streams.items())
    }
    write_bytes(spec.folder / WEIGHTS, safetensors.numpy.save(tables))
    vocabulary.save(spec.folder)
    record = {
        "status": "trained",
        "shape": {"type": "ngram", "size": spec.order},
        "tokeniser": corpus["tokeniser"],
        "vocabulary_size": len(vocabulary),
        "notes": corpus["notes"],
        "seed": spec.seed,
        "valid_perplexity": perplexities.pop("valid"),
        "evaluation": {
            name: {
                "perplexity": value,
                "unknown": float((streams[name][streams[name] > 0] == vocabulary.unk).mean()),
            }
            for name, value in perplexities.items()
        },
        "corpus": {key: corpus[key] for key in ("settings", "texts", "languages")},
        "sha256": {name: sha256(spec.folder / name) for name in MODEL_FILES[:-1]},
        "software": {"simreader": simreader.__version__, "numpy": np.__version__},
    }
    write_json(spec.folder / RECORD, record)

"""An n-gram model, with interpolated modified Kneser-Ney smoothing (Chen and Goodman, 1999).

Token 0 ends a sentence, and no context reaches back past it. For each length of context, the model
stores three tables:

- `contexts.N` has the sorted keys of the contexts of N tokens that were seen.
- `grams.N` has the sorted keys of those contexts with each token that followed them.
- `counts.N` has the count of each of these grams.

A key is `index * vocabulary_size + token`. For a gram, the index is that of its context. For a
context, it is that of the context which is one token shorter, and the token is the earliest one.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import safetensors.numpy
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

import simreader
from simreader.core import Frozen, read_json, sha256, write_bytes
from simreader.core.model_specs import WEIGHTS, NgramSpec, Tokeniser
from simreader.corpora.streams import Stream, load_streams
from simreader.corpora.vocabulary import Vocabulary
from simreader.models.record import (
    DATA_FILES,
    NGRAM,
    BasicShape,
    CorpusRecord,
    Evaluation,
    ModelRecord,
)

type Integers = NDArray[np.int64]
type Floats = NDArray[np.float64]

_TABLES_A_LENGTH = 3
_USUAL_DISCOUNTS = np.array([0, 0.5, 1, 1.5])  # for a text that is too small to estimate them from


class _Level(Frozen):
    """The part of the model for one length of context."""

    contexts: Integers
    grams: Integers
    discounted: Floats  # for each gram, its probability after the discount
    backoff: Floats  # for each context, the probability that is left for the shorter context


class KneserNey(nn.Module):
    """A Kneser-Ney model, from its stored tables. It is a module to stand in for a network."""

    def __init__(self, tables: dict[str, Integers], vocabulary_size: int) -> None:
        super().__init__()
        self.vocabulary_size = vocabulary_size
        self.order = len(tables) // _TABLES_A_LENGTH
        self._levels = [_smooth(tables, length, vocabulary_size) for length in range(self.order)]

    @property
    def device(self) -> torch.device:
        """Return the CPU, since the model works in numpy."""
        return torch.device("cpu")

    def probabilities(self, histories: Integers, tokens: NDArray[np.integer]) -> Floats:
        """Return each token's probability after its row of `histories`, whose latest is first."""
        probabilities = np.full(len(tokens), 1 / self.vocabulary_size)
        rows = np.arange(len(tokens))  # those whose context has been seen, at this length
        context_indices = np.zeros(len(tokens), np.int64)
        for length, level in enumerate(self._levels):
            if len(level.contexts) == 0:
                break
            if length > 0:
                keys = context_indices * self.vocabulary_size + histories[rows, length - 1]
                context_indices, is_known = _look_up(level.contexts, keys)
                rows = rows[is_known]
                context_indices = context_indices[is_known]
            keys = context_indices * self.vocabulary_size + tokens[rows]
            gram_indices, is_seen = _look_up(level.grams, keys)
            from_counts = level.discounted[gram_indices] * is_seen
            probabilities[rows] = from_counts + level.backoff[context_indices] * probabilities[rows]
        return probabilities

    def surprisal(self, stream: Stream) -> Floats:
        """Return the surprisal in bits of each token of a stream of sentences."""
        return -np.log2(self.probabilities(_histories(stream, self.order), stream))

    def predict(self, sentences: Sequence[Stream], entropy: bool) -> Iterator[tuple[int, Tensor]]:
        """Yield each sentence's index, with its surprisal and entropy as two rows."""
        for index, sentence in enumerate(sentences):
            stream = np.append(sentence, 0)
            entropies = self._entropy(stream) if entropy else np.full(len(stream), np.nan)
            yield index, torch.from_numpy(np.stack([self.surprisal(stream), entropies]))

    def _entropy(self, stream: Stream) -> Floats:
        all_tokens = np.arange(self.vocabulary_size)
        entropies = np.empty(len(stream))
        for position, history in enumerate(_histories(stream, self.order)):
            histories = np.tile(history, (self.vocabulary_size, 1))
            distribution = self.probabilities(histories, all_tokens)
            entropies[position] = -distribution @ np.log2(distribution)
        return entropies


def _smooth(tables: dict[str, Integers], length: int, vocabulary_size: int) -> _Level:
    """Turn the counts for one length of context into probabilities."""
    grams = tables[f"grams.{length}"]
    counts = tables[f"counts.{length}"]
    discounts = _discounts(counts)[counts.clip(max=3)]
    context_indices = grams // vocabulary_size
    context_totals = np.bincount(context_indices, weights=counts)
    return _Level(
        contexts=tables[f"contexts.{length}"],
        grams=grams,
        discounted=(counts - discounts) / context_totals[context_indices],
        backoff=np.bincount(context_indices, weights=discounts) / context_totals,
    )


def _discounts(counts: Integers) -> Floats:
    """Estimate the discounts for a count of 0, 1, 2, and more, as Chen and Goodman do."""
    # These are their n1 to n4: how many grams were seen once, twice, three and four times.
    n = np.bincount(counts.clip(max=5), minlength=6)[1:5]
    if not n[:3].all():
        return _USUAL_DISCOUNTS
    times_seen = np.arange(1, 4)
    estimates = times_seen - (times_seen + 1) * n[0] / (n[0] + 2 * n[1]) * n[1:] / n[:3]
    if not (estimates > 0).all():
        return _USUAL_DISCOUNTS
    return np.concatenate([[0], estimates])


def _look_up(sorted_keys: Integers, wanted: Integers) -> tuple[Integers, NDArray[np.bool]]:
    """Return the index of each wanted key, and whether the key is really there."""
    indices = np.searchsorted(sorted_keys, wanted).clip(max=len(sorted_keys) - 1)
    return indices, sorted_keys[indices] == wanted


def _histories(stream: Stream, order: int) -> Integers:
    """Return a row for each token with the `order` tokens before it, from the latest."""
    with_start = np.concatenate([np.zeros(order, stream.dtype), stream])
    return np.lib.stride_tricks.sliding_window_view(with_start[:-1], order)[:, ::-1]


def count_tables(stream: Stream, order: int, vocabulary_size: int) -> dict[str, Integers]:
    """Return the tables of a model of this order for a stream of sentences.

    The longest grams have their plain counts. A shorter gram counts once for each different token
    that it follows, unless it opens a sentence, where it has its plain count too.
    """
    histories = _histories(stream, order)
    rows = np.arange(len(stream))  # the tokens that have a context of the length at hand
    context_indices = np.zeros(len(stream), np.int64)
    grams, gram_indices, counts = np.unique(
        stream.astype(np.int64), return_inverse=True, return_counts=True
    )
    tables = {"contexts.0": np.zeros(1, np.int64), "grams.0": grams, "counts.0": counts}
    for length in range(1, order):
        can_grow = np.full(len(rows), True)
        if length > 1:  # a context ends at the 0 before its sentence
            can_grow = histories[rows, length - 2] != 0
        opening_grams = gram_indices[~can_grow]
        shorter_grams = gram_indices[can_grow]
        rows = rows[can_grow]
        contexts, context_indices = np.unique(
            context_indices[can_grow] * vocabulary_size + histories[rows, length - 1],
            return_inverse=True,
        )
        grams, first_uses, gram_indices, counts = np.unique(
            context_indices * vocabulary_size + stream[rows],
            return_index=True,
            return_inverse=True,
            return_counts=True,
        )
        # The shorter grams' plain counts now give way to Kneser and Ney's.
        tables[f"counts.{length - 1}"] = np.bincount(
            np.concatenate([opening_grams, shorter_grams[first_uses]]),
            minlength=len(tables[f"grams.{length - 1}"]),
        )
        tables[f"contexts.{length}"] = contexts
        tables[f"grams.{length}"] = grams
        tables[f"counts.{length}"] = counts
    return tables


def count_ngrams(spec: NgramSpec) -> None:
    """Count an n-gram model on a corpus's training part, evaluate it, and store it."""
    corpus_folder = Path(spec.corpus)
    corpus = read_json(corpus_folder / "corpus.json")
    vocabulary = Vocabulary.load(corpus_folder)
    streams = load_streams(corpus_folder)
    training_names = [name for name in sorted(streams) if name.startswith("train.")]
    training_text = np.concatenate([streams.pop(name) for name in training_names])
    valid = streams.pop("valid")
    tables = count_tables(training_text, spec.order, len(vocabulary))
    model = KneserNey(tables, len(vocabulary))
    evaluation = tuple(
        Evaluation.of_stream(
            name,
            perplexity=_perplexity(model, stream),
            unknown=float((stream[stream > 0] == vocabulary.unk).mean()),
        )
        for name, stream in sorted(streams.items())
    )
    write_bytes(spec.folder / WEIGHTS, safetensors.numpy.save(tables))
    vocabulary.save(spec.folder)
    record = ModelRecord(
        status="trained",
        shape=BasicShape(type=NGRAM, size=spec.order),
        vocabulary_size=len(vocabulary),
        tokeniser=Tokeniser(**corpus["tokeniser"]),
        notes=tuple(corpus["notes"]),
        seed=spec.seed,
        valid_perplexity=_perplexity(model, valid),
        evaluation=evaluation,
        corpus=CorpusRecord.from_json(corpus),
        sha256={name: sha256(spec.folder / name) for name in DATA_FILES},
        software={"simreader": simreader.__version__, "numpy": np.__version__},
    )
    record.save(spec.folder)


def _perplexity(model: KneserNey, stream: Stream) -> float:
    return float(np.exp2(model.surprisal(stream).mean()))

"""The job in which one model reads a text, with and without adapting to it."""

from collections.abc import Iterator
from functools import cache

import numpy as np
import pandas as pd

from simreader.experiments.measuring import AdaptiveReader, Model, align
from simreader.scoring.measures import needs_entropy
from simreader.scoring.words import word_table

from .passages import read_times, read_words, reader_trials
from .plan import ReadingScores


def measure(spec: ReadingScores, model: Model) -> pd.DataFrame:
    """A sentence's closing `<eos>` gets a row too, at position 0."""
    words = read_words(spec.text)
    aligned = {n: align(model, list(each)) for n, each in words.groupby("sentence")["word"]}

    @cache  # one story is also the whole text, and so on
    def read(numbers: tuple[int, ...], rate: float) -> pd.DataFrame:
        sentences = [aligned[number] for number in numbers]
        reader = AdaptiveReader(model, rate, spec.adaptation.carry_gradients)
        predictions = reader.read(
            (each.encode(model.vocabulary) for each in sentences), needs_entropy(spec.measures)
        )
        table = word_table(model.vocabulary, sentences, predictions)
        table["sentence"] = np.array(numbers)[table["sentence"] - 1]
        table["tokens"] = [len(word) for each in sentences for word in each.tokens]
        closing = {"sentence": numbers, "surprisal": [each.surprisal[-1] for each in predictions]}
        return pd.concat([table, pd.DataFrame(closing).assign(position=0, tokens=1, unknown=0)])

    tables, rate = (
        [read(tuple(aligned), 0.0).assign(regime="plain", reader="")],
        spec.adaptation.rate,
    )
    for regime, reader, numbers in _sequences(spec, words):
        tables.append(read(tuple(numbers.unique()), rate).assign(regime=regime, reader=reader))
    return pd.concat(tables)


def _sequences(spec: ReadingScores, words: pd.DataFrame) -> Iterator[tuple[str, str, pd.Series]]:
    """Each run of sentences that starts from the trained weights."""
    yield "continuous", "", words["sentence"]
    for _, numbers in words[words["genre"] != ""].groupby("genre")["sentence"]:
        yield "genre", "", numbers
    if spec.trials is None:
        for _, numbers in words.groupby("story")["sentence"]:
            yield "story", "", numbers
        return
    trials = reader_trials(read_times(spec.trials, words)[0], spec.trials.times.file.path)
    read = trials.merge(words, on=["item", "condition"])
    for reader, numbers in read.groupby("reader")["sentence"]:
        yield "reader", reader, numbers

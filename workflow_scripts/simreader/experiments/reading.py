"""The job in which one model reads a text, with and without adapting to it."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from simreader.experiments.align import align
from simreader.experiments.passages import read_times, read_words, reader_trials
from simreader.models.device import choose_device
from simreader.models.record import has_diverged
from simreader.models.store import load_model
from simreader.scoring.adaptation import AdaptiveReader
from simreader.scoring.words import word_table
from simreader.study.experiment_specs import ReadingScores
from simreader.tables import write_table

_COLUMNS = ["regime", "reader", "sentence", "position", "tokens", "unknown", "surprisal"]


def score_stories(spec: ReadingScores) -> None:
    """A sentence's closing `<eos>` gets a row too, at position 0."""
    tables = [] if has_diverged(spec.model) else list(_readings(spec))
    table = pd.concat(tables) if tables else pd.DataFrame(columns=_COLUMNS)
    write_table(spec.table, table[_COLUMNS], spec.notes)


def _readings(spec: ReadingScores) -> Iterator[pd.DataFrame]:
    words = read_words(spec.text)
    model = load_model(Path(spec.model), choose_device(spec.compute.device))
    aligned = {n: align(model, list(each)) for n, each in words.groupby("sentence")["word"]}

    @cache  # one story is also the whole text, and so on
    def read(numbers: tuple[int, ...], rate: float) -> pd.DataFrame:
        sentences = [aligned[number] for number in numbers]
        reader = AdaptiveReader(model, rate, spec.adaptation.carry_gradients)
        predictions = reader.read(each.encode(model.vocabulary) for each in sentences)
        table = word_table(model.vocabulary, sentences, predictions)
        table["sentence"] = np.array(numbers)[table["sentence"] - 1]
        table["tokens"] = [len(word) for each in sentences for word in each.tokens]
        closing = {"sentence": numbers, "surprisal": [each.surprisal[-1] for each in predictions]}
        return pd.concat([table, pd.DataFrame(closing).assign(position=0, tokens=1, unknown=0)])

    yield read(tuple(aligned), 0.0).assign(regime="plain", reader="")
    for regime, reader, numbers in _sequences(spec, words):
        yield read(tuple(numbers.unique()), spec.adaptation.rate).assign(
            regime=regime, reader=reader
        )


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
    for reader, numbers in trials.merge(words, on=["item", "condition"]).groupby("reader")[
        "sentence"
    ]:
        yield "reader", reader, numbers

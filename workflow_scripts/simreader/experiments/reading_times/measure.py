"""The job in which one model reads a text, with and without adapting to it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import pandas as pd

from simreader.experiments import Adaptation
from simreader.experiments.base.rate_choice.measure import chosen_rate
from simreader.experiments.base.rate_choice.plan import RATE
from simreader.experiments.measuring import Model
from simreader.materials.align import align_passage
from simreader.models.snapshots import replay_snapshots
from simreader.scoring.adaptation import predict_in_order
from simreader.scoring.measures import needs_entropy
from simreader.scoring.words import word_table

from .passages import read_words
from .specs import ReadingScores
from .times import read_times, reader_trials


def measure(spec: ReadingScores, model: Model) -> pd.DataFrame:
    """A sentence's closing `<eos>` gets a row too, at position 0."""
    words = read_words(spec.text, spec.from_times)
    # What is read from a zero state is known by the number of its first sentence.
    units = ["item", "condition"] if spec.by_passage else ["sentence"]
    words["start"] = words.groupby(units)["sentence"].transform("min")
    aligned, places = {}, {}
    for start, rows in words.groupby("start"):
        sentences = {number: list(each) for number, each in rows.groupby("sentence")["word"]}
        aligned[start] = align_passage(model, list(sentences.values()))
        places[start] = [
            (n, p) for n, each in sentences.items() for p in [*range(1, len(each) + 1), 0]
        ]

    @cache  # one story is also the whole text, and so on
    def read(starts: tuple[int, ...], adaptation: Adaptation) -> pd.DataFrame:
        units = [aligned[start] for start in starts]
        how = needs_entropy(spec.measures), adaptation.rate, adaptation.carry_gradients
        predictions = predict_in_order(model, units, *how)
        table = word_table(model.vocabulary, units, predictions)
        table["tokens"] = [len(word) for each in units for word in each.tokens]
        closing = {
            "sentence": range(1, len(units) + 1),
            "surprisal": [each.surprisal[-1] for each in predictions],
        }
        table = pd.concat([table, pd.DataFrame(closing).assign(tokens=1, unknown=0)])
        table = table.sort_values("sentence", kind="stable")
        table[["sentence", "position"]] = [place for start in starts for place in places[start]]
        return table.sort_values("position", key=lambda each: each == 0, kind="stable")

    def plain() -> pd.DataFrame:
        read.cache_clear()
        return read(tuple(aligned), Adaptation(rate=0.0, carry_gradients=False)).assign(
            regime="plain", reader=""
        )

    if spec.snapshots:
        return pd.concat(
            plain().assign(read=each.tokens, epoch=each.epoch, phase=each.phase)
            for each in replay_snapshots(model)
        )
    tables = [plain()]
    if not (adaptation := spec.adaptation):
        return tables[0]
    if spec.sweep:
        adaptation = replace(adaptation, rate=chosen_rate(spec.sweep))
    for regime, reader, starts in _sequences(spec, words):
        adapted = read(tuple(starts.unique()), adaptation)
        tables.append(adapted.assign(regime=regime, reader=reader, **{RATE: adaptation.rate}))
    return pd.concat(tables)


def _sequences(spec: ReadingScores, words: pd.DataFrame) -> Iterator[tuple[str, str, pd.Series]]:
    """Each run of sentences that starts from the trained weights."""
    yield "continuous", "", words["start"]
    for _, numbers in words[words["genre"] != ""].groupby("genre")["start"]:
        yield "genre", "", numbers
    if spec.trials is None:
        for _, numbers in words.groupby("story")["start"]:
            yield "story", "", numbers
        return
    trials = reader_trials(read_times(spec.trials, words)[0], spec.trials.times.file.path)
    read = trials.merge(words, on=["item", "condition"])
    for reader, numbers in read.groupby("reader")["start"]:
        yield "reader", reader, numbers

"""The job in which one model reads every list, adapting as it goes."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from simreader.experiments.align import align
from simreader.experiments.lexicon import unknown_tokens
from simreader.experiments.lists import read_lists, region_of
from simreader.models.device import choose_device
from simreader.models.record import has_diverged
from simreader.models.store import load_model
from simreader.scoring.adaptation import AdaptiveReader
from simreader.scoring.words import word_table
from simreader.study.experiment_specs import TrialScores
from simreader.tables import write_table

_COLUMNS = [
    "model",
    "list",
    "trial",
    "order",
    "item",
    "condition",
    "words",
    "surprisal",
    "unknown_words",
]


def score_lists(spec: TrialScores) -> None:
    rows = [] if has_diverged(spec.model) else list(_critical_trials(spec))
    write_table(spec.table, pd.DataFrame(rows, columns=_COLUMNS), spec.notes)


def _critical_trials(spec: TrialScores) -> Iterator[dict[str, object]]:
    model = load_model(Path(spec.model), choose_device(spec.compute.device))
    for _, trials in read_lists(spec.lists).groupby("list", sort=False):
        parsed = [region_of(sentence, spec.lists.region) for sentence in trials["sentence"]]
        sentences = [align(model, words) for words, _ in parsed]
        reader = AdaptiveReader(model, spec.adaptation.rate, spec.adaptation.carry_gradients)
        predictions = reader.read(each.encode(model.vocabulary) for each in sentences)
        scores = word_table(model.vocabulary, sentences, predictions).groupby("sentence")
        for trial, (_, region), sentence, (_, words) in zip(
            trials.to_dict("records"), parsed, sentences, scores, strict=True
        ):
            if trial["order"]:
                yield trial | {
                    "model": Path(spec.model).name,
                    "words": " ".join(words["word"].iloc[region]),
                    "surprisal": words["surprisal"].iloc[region].mean(skipna=False),
                    "unknown_words": " ".join(
                        unknown_tokens(model.vocabulary, sentence.tokens[: region[-1] + 1])
                    ),
                }

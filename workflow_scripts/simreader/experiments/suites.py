"""The job in which one model takes test suites."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from simreader.experiments.align import align
from simreader.experiments.lexicon import unknown_tokens
from simreader.experiments.suite_files import Suite, read_suites
from simreader.models.device import choose_device
from simreader.models.record import has_diverged
from simreader.models.store import Model, load_model
from simreader.scoring.words import Sentence, score_words
from simreader.study.experiment_specs import SuiteScores
from simreader.tables import write_table

_COLUMNS = ["model", "suite", "item", "correct", "unknown_words"]


def score_suites(spec: SuiteScores) -> None:
    rows = []
    if not has_diverged(spec.model):
        model = load_model(Path(spec.model), choose_device(spec.compute.device))
        suites = read_suites(spec.suites, spec.items)
        rows = [(Path(spec.model).name, *row) for suite in suites for row in _take(model, suite)]
    write_table(spec.table, pd.DataFrame(rows, columns=_COLUMNS), spec.notes)


def _aligned(model: Model, regions: dict[int, str]) -> Sentence:
    words = " ".join(regions.values()).split()
    # Suites set punctuation apart, which a model of raw text has never seen.
    return align(model, words, spaced=[not set(word) <= set(",.;:!?") for word in words])


def _take(model: Model, suite: Suite) -> Iterator[tuple[str, str, int, str]]:
    """An item is correct if all of the suite's predictions hold for it."""
    sentences = {
        (item, condition): _aligned(model, regions)
        for item, conditions in suite.items.items()
        for condition, regions in conditions.items()
    }
    surprisals = iter(score_words(model, list(sentences.values()), entropy=False)["surprisal"])
    for item, conditions in suite.items.items():
        values: dict[str, dict[int, float]] = {condition: {} for condition in conditions}
        unknown = []
        for condition, regions in conditions.items():
            tokens = sentences[item, condition].tokens
            unknown += unknown_tokens(model.vocabulary, tokens)
            lengths = map(len, tokens)
            for number, content in regions.items():
                bits = sum(next(surprisals) for _ in content.split())
                count = sum(next(lengths) for _ in content.split())
                values[condition][number] = bits / count if suite.averages and count else bits
        correct = all(prediction.holds(values) for prediction in suite.predictions)
        yield suite.name, item, int(correct), " ".join(dict.fromkeys(unknown))

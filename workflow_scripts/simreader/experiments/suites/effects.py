"""The job that gathers the models' answers to test suites."""

from collections.abc import Iterator

import pandas as pd

from simreader.experiments import MODEL_COLUMNS, Levels, TableSpec
from simreader.experiments.effect_tables import drop_unknown, model_rows, read_scores, write_effects
from simreader.materials.datasets import is_available

from .plan import TIE, SuiteEffects
from .predictions import chance
from .suite_files import read_suites

SUITE_COLUMNS = (*MODEL_COLUMNS, "suite", "item", "correct", "unknown_words", "chance")
_CELL = ["label", "model", "suite"]
_PREDICTIONS = [*_CELL, "prediction", "formula", "items", "accuracy", "chance"]


def gather(spec: SuiteEffects) -> None:
    scores = read_scores(spec.scores, ["held"])
    suites = read_suites(spec.suites, 1, spec.first_line)
    formulas = {suite.name: tuple(each.formula for each in suite.predictions) for suite in suites}
    scores["item"] = scores["suite"].astype(str) + "-" + scores["item"].astype(str)
    answers = model_rows(spec).merge(scores, on="model")
    readable, dropped = drop_unknown(answers, spec.keep_unknown)
    chances = {name: chance(predictions) for name, predictions in formulas.items()}
    effects = readable.dropna(subset="correct").astype({"correct": int}).drop(columns="held")
    tables = {
        "effects": effects.assign(chance=effects["suite"].map(chances)),
        "predictions": pd.DataFrame(_each_prediction(readable, formulas), columns=_PREDICTIONS),
        "coverage": _coverage(answers, readable),
    }
    write_effects(spec, tables, dropped)


def _each_prediction(
    answers: pd.DataFrame, formulas: dict[str, tuple[str, ...]]
) -> Iterator[tuple[object, ...]]:
    for (label, model, suite), rows in answers.groupby(_CELL, sort=False):
        for number, formula in enumerate(formulas[suite], 1):
            held = rows["held"].str.split().str[number - 1]
            decided = held[held != TIE]
            accuracy = decided.eq("1").mean()
            yield label, model, suite, number, formula, len(decided), accuracy, chance((formula,))


def _coverage(answers: pd.DataFrame, readable: pd.DataFrame) -> pd.DataFrame:
    """Count each suite's items, and those of them on which a model's accuracy rests."""
    is_readable = answers.index.isin(readable.index)
    counts = answers[_CELL].assign(
        items=1,
        unreadable=~is_readable,
        tied=is_readable & answers["correct"].isna(),
        judged=is_readable & answers["correct"].notna(),
    )
    table = counts.groupby(_CELL, sort=False).sum().reset_index()
    return table.assign(share_judged=table["judged"] / table["items"])


def columns(spec: SuiteEffects) -> Levels:
    read_suites(
        [file for file in spec.suites if is_available(TableSpec(file))], None, spec.first_line
    )
    return dict.fromkeys(SUITE_COLUMNS)

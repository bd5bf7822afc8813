"""The job that gathers the models' answers to test suites."""

import pandas as pd

from simreader.experiments import MODEL_COLUMNS, Levels, TableSpec
from simreader.experiments.effect_tables import drop_unknown, model_rows, read_scores, write_effects
from simreader.materials.published import is_at_hand

from .plan import SuiteEffects
from .predictions import chance
from .suite_files import read_suites

SUITE_COLUMNS = (*MODEL_COLUMNS, "suite", "item", "correct", "unknown_words", "chance")
_PREDICTIONS = "label model suite prediction formula items accuracy chance".split()


def gather(spec: SuiteEffects) -> None:
    scores = read_scores(spec.scores, ["held"])
    suites = read_suites(spec.suites, 1, spec.first_line)
    formulas = {suite.name: tuple(each.formula for each in suite.predictions) for suite in suites}
    scores["item"] = scores["suite"].astype(str) + "-" + scores["item"].astype(str)
    scores, dropped = drop_unknown(scores, spec.keep_unknown)
    effects = model_rows(spec).merge(scores, on="model")
    effects["chance"] = effects["suite"].map(
        {name: chance(each) for name, each in formulas.items()}
    )
    apart = [
        (
            *cell,
            number + 1,
            formula,
            len(rows),
            rows["held"].str.split().str[number].eq("1").mean(),
            chance((formula,)),
        )
        for cell, rows in effects.groupby(_PREDICTIONS[:3], sort=False)
        for number, formula in enumerate(formulas[cell[2]])
    ]
    tables = {
        "effects": effects.drop(columns="held"),
        "predictions": pd.DataFrame(apart, columns=_PREDICTIONS),
    }
    write_effects(spec, tables, dropped)


def columns(spec: SuiteEffects) -> Levels:
    read_suites(
        [file for file in spec.suites if is_at_hand(TableSpec(file))], None, spec.first_line
    )
    return dict.fromkeys(SUITE_COLUMNS)

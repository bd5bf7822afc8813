"""The job that gathers the models' answers to test suites."""

import pandas as pd

from simreader.experiments import MODEL_COLUMNS, Levels, TableSpec
from simreader.experiments.effect_tables import drop_unknown, model_rows, read_scores, write_effects
from simreader.materials.datasets import is_available

from .plan import HELD, TIE, SuiteEffects
from .predictions import chance
from .suite_files import read_suites

SUITE_COLUMNS = (*MODEL_COLUMNS, "suite", "item", "correct", "unknown_words", "chance")
_SUITE_KEY = ["label", "model", "suite"]  # These columns identify one model's answers to a suite.
_PREDICTION_COLUMNS = [*_SUITE_KEY, "prediction", "formula", "items", "accuracy", "chance"]


def gather(spec: SuiteEffects) -> None:
    """Write each judged item's outcome, each prediction's accuracy, and how many items counted."""
    scores = read_scores(spec.scores, labels=["held"])
    # The suites' predictions are all that is needed here, so one item of each will do.
    suites = read_suites(spec.suites, most_items=1, first_line=spec.first_line)
    formulas_by_suite = {suite.name: suite.formulas for suite in suites}
    chance_by_suite = {suite.name: chance(suite.formulas) for suite in suites}

    # Different suites number their items alike.
    scores["item"] = scores["suite"].astype(str) + "-" + scores["item"].astype(str)
    answers = model_rows(spec).merge(scores, on="model")
    readable, dropped = drop_unknown(answers, spec.keep_unknown)
    judged = readable.dropna(subset="correct").astype({"correct": int}).drop(columns="held")
    tables = {
        "effects": judged.assign(chance=judged["suite"].map(chance_by_suite)),
        "predictions": _accuracy_by_prediction(readable, formulas_by_suite),
        "coverage": _coverage(answers, readable),
    }
    write_effects(spec, tables, dropped=dropped)


def columns(spec: SuiteEffects) -> Levels:
    """Check the suites that are on disk, and return the columns that a fit can name."""
    available = [file for file in spec.suites if is_available(TableSpec(file=file))]
    read_suites(available, most_items=None, first_line=spec.first_line)
    return dict.fromkeys(SUITE_COLUMNS)


def _accuracy_by_prediction(
    answers: pd.DataFrame, formulas_by_suite: dict[str, tuple[str, ...]]
) -> pd.DataFrame:
    """Return how often each prediction held for each model, among the items that are no ties."""
    rows = []
    for (label, model, suite), suite_answers in answers.groupby(_SUITE_KEY, sort=False):
        outcomes_by_item = suite_answers["held"].str.split()
        for index, formula in enumerate(formulas_by_suite[suite]):
            outcomes = outcomes_by_item.str[index]
            decided = outcomes[outcomes != TIE]
            rows.append(
                {
                    "label": label,
                    "model": model,
                    "suite": suite,
                    "prediction": index + 1,
                    "formula": formula,
                    "items": len(decided),
                    "accuracy": decided.eq(HELD).mean(),
                    "chance": chance((formula,)),
                }
            )
    return pd.DataFrame(rows, columns=_PREDICTION_COLUMNS)


def _coverage(answers: pd.DataFrame, readable: pd.DataFrame) -> pd.DataFrame:
    """Count each suite's items, and those of them on which a model's accuracy rests."""
    is_readable = answers.index.isin(readable.index)
    flags = answers[_SUITE_KEY].assign(
        items=1,
        unreadable=~is_readable,
        tied=is_readable & answers["correct"].isna(),
        judged=is_readable & answers["correct"].notna(),
    )
    counts = flags.groupby(_SUITE_KEY, sort=False).sum().reset_index()
    return counts.assign(share_judged=counts["judged"] / counts["items"])

"""The job that corrects a trial-order experiment's surprisals for trial number."""

import logging

import numpy as np
import pandas as pd

from simreader.experiments import MODEL_COLUMNS, Levels
from simreader.experiments.base.item_words import unpack_words
from simreader.experiments.base.rate_choice.plan import RATE_COLUMN
from simreader.experiments.effect_tables import (
    Dropped,
    drop_unknown,
    model_rows,
    read_scores,
    rename_clashing_columns,
    write_effects,
)
from simreader.materials.datasets import is_available

from .lists import confounded_lists, read_lists_and_extra_columns
from .plan import TrialOrderEffects

TRIAL_COLUMNS = (
    *MODEL_COLUMNS,
    "list",
    "trial",
    "order",
    "item",
    "condition",
    "words",
    "surprisal",
    "residual",
    "ambiguity",
    "log_order",
)

log = logging.getLogger(__name__)


def gather(spec: TrialOrderEffects) -> None:
    """Write a row for each model and critical trial, each item's penalty, and the words' scores."""
    scores, dropped = drop_unknown(read_scores(spec.scores), spec.keep_unknown)
    trials, extra_columns, renamings = _read_trials(spec)
    notes = _warn_of_confounded_lists(spec, trials)

    scores = scores.assign(residual=_residuals_of_trial_number(scores, spec.measure))
    scores = _with_predictors(spec, scores)
    # The ambiguous condition comes first in the tables, and so in the figure.
    scores = scores.sort_values("ambiguity", ascending=False, kind="stable")
    scores = model_rows(spec).merge(scores, on="model")

    extra_by_trial = extra_columns.set_index([trials["list"], trials["trial"]])
    effects = scores[[*TRIAL_COLUMNS, *spec.measures]].join(extra_by_trial, on=["list", "trial"])
    penalties = _penalties(spec, effects)
    if RATE_COLUMN in scores:
        penalties = penalties.join(scores.groupby("model")[RATE_COLUMN].first(), on="model")
    tables = {"effects": effects, "penalties": penalties, "words": unpack_words(scores)}
    write_effects(spec, tables, dropped=dropped, exclusions=renamings, notes=notes)


def columns(spec: TrialOrderEffects) -> Levels:
    """Check the items if they are on disk, and return the columns that a fit can name."""
    names = [*TRIAL_COLUMNS, *spec.measures]
    if is_available(spec.lists.stimuli):
        _, extra_columns, _ = _read_trials(spec)
        names.extend(extra_columns.columns)
    levels: Levels = dict.fromkeys(names)
    levels["condition"] = set(spec.lists.conditions)
    return levels


def _read_trials(spec: TrialOrderEffects) -> tuple[pd.DataFrame, pd.DataFrame, Dropped]:
    """Return the trials, the user's further columns for each, and a note on any renamed column."""
    trials, extra_columns = read_lists_and_extra_columns(spec.lists)
    extra_columns, renamings = rename_clashing_columns(
        extra_columns, [*TRIAL_COLUMNS, *spec.measures]
    )
    return trials, extra_columns, renamings


def _warn_of_confounded_lists(spec: TrialOrderEffects, trials: pd.DataFrame) -> list[str]:
    """Log the lists in which condition goes with order, and return the notes for the tables."""
    confounded = confounded_lists(trials)
    if not confounded:
        return []
    names = ", ".join(confounded)
    log.warning("%s: condition is confounded with order in the lists %s.", spec.name, names)
    return [f"Condition is confounded with order in {len(confounded)} lists"]


def _residuals_of_trial_number(scores: pd.DataFrame, measure: str) -> pd.Series:
    """Regress each model's measure on trial number, and return what the line leaves over."""
    residuals = pd.Series(np.nan, index=scores.index)
    for _, rows in scores.dropna(subset=measure).groupby("model"):
        trial_numbers = rows["trial"].to_numpy(float)
        observed = rows[measure].to_numpy(float)
        line = np.polyfit(trial_numbers, observed, deg=1)
        residuals.loc[rows.index] = observed - np.polyval(line, trial_numbers)
    return residuals


def _with_predictors(spec: TrialOrderEffects, scores: pd.DataFrame) -> pd.DataFrame:
    """Add the two centred predictors of the default fit, `ambiguity` and `log_order`."""
    ambiguous, unambiguous = spec.lists.conditions
    log_order = np.log2(scores["order"].astype(float))
    return scores.assign(
        ambiguity=scores["condition"].map({ambiguous: 0.5, unambiguous: -0.5}),
        log_order=log_order - log_order.mean(),
    )


def _penalties(spec: TrialOrderEffects, effects: pd.DataFrame) -> pd.DataFrame:
    """Return each item's mean in both conditions, and their difference, for each model."""
    ambiguous, unambiguous = spec.lists.conditions
    by_condition = effects.groupby(["label", "model", "item", "condition"], sort=False)
    means = by_condition[spec.measure].mean().unstack(sort=False)
    means = means.reindex(columns=[ambiguous, unambiguous])
    penalty = means[ambiguous] - means[unambiguous]
    return means.add_prefix(f"{spec.measure}_").assign(penalty=penalty).reset_index()

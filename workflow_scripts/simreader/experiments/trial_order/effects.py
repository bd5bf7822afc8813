"""The job that corrects a trial-order experiment's surprisals for trial number."""

import logging

import numpy as np
import pandas as pd

from simreader.experiments import MODEL_COLUMNS, Levels
from simreader.experiments.base.item_words import unpack_words
from simreader.experiments.base.rate_choice.plan import RATE
from simreader.experiments.effect_tables import (
    Dropped,
    beside_ours,
    drop_unknown,
    model_rows,
    read_scores,
    write_effects,
)
from simreader.materials.datasets import is_available

from .lists import OWN, confounded_lists, read_lists
from .plan import TrialOrderEffects

TRIAL_COLUMNS = (
    *MODEL_COLUMNS, "list", "trial", "order", "item", "condition", "words", "surprisal",
    "residual", "ambiguity", "log_order",
)  # fmt: skip

log = logging.getLogger(__name__)


def _read(spec: TrialOrderEffects) -> tuple[pd.DataFrame, pd.DataFrame, Dropped]:
    """The trials, the user's own columns for each, and which of those had to be renamed."""
    trials = read_lists(spec.lists)
    own = trials.filter(like=OWN).rename(columns=lambda name: name.removeprefix(OWN))
    return trials, *beside_ours(own, [*TRIAL_COLUMNS, *spec.measures])


def gather(spec: TrialOrderEffects) -> None:
    scores, dropped = drop_unknown(read_scores(spec.scores), spec.keep_unknown)
    notes, (trials, own, renamed) = [], _read(spec)
    if confounded := confounded_lists(trials):
        notes = [f"Condition is confounded with order in {len(confounded)} lists"]
        names = ", ".join(confounded)
        log.warning("%s: condition is confounded with order in the lists %s.", spec.name, names)
    scores["residual"] = np.nan
    for _, rows in scores.dropna(subset=spec.measure).groupby("model"):
        trial, values = rows[["trial", spec.measure]].to_numpy(float).T
        scores.loc[rows.index, "residual"] = values - np.polyval(
            np.polyfit(trial, values, 1), trial
        )
    scores["ambiguity"] = scores["condition"].map(
        dict(zip(spec.lists.conditions, (0.5, -0.5), strict=True))
    )
    log_order = np.log2(scores["order"].astype(float))
    scores["log_order"] = log_order - log_order.mean()
    scores = scores.sort_values("ambiguity", ascending=False, kind="stable")
    scores = model_rows(spec).merge(scores, on="model")
    effects = scores[[*TRIAL_COLUMNS, *spec.measures]]
    effects = effects.join(own.set_index([trials["list"], trials["trial"]]), on=["list", "trial"])
    penalties = _penalties(effects, spec.measure, *spec.lists.conditions)
    if RATE in scores:
        penalties = penalties.join(scores.groupby("model")[RATE].first(), on="model")
    tables = {"effects": effects, "penalties": penalties, "words": unpack_words(scores)}
    write_effects(spec, tables, dropped, renamed, notes)


def _penalties(effects: pd.DataFrame, measure: str, ambiguous: str, other: str) -> pd.DataFrame:
    """Each item's mean in both conditions, and their difference."""
    means = effects.groupby(["label", "model", "item", "condition"], sort=False)[measure].mean()
    both = means.unstack(sort=False).reindex(columns=[ambiguous, other])
    return (
        both.add_prefix(f"{measure}_").assign(penalty=both[ambiguous] - both[other]).reset_index()
    )


def columns(spec: TrialOrderEffects) -> Levels:
    own = _read(spec)[1] if is_available(spec.lists.stimuli) else ()
    return dict.fromkeys([*TRIAL_COLUMNS, *spec.measures, *own]) | {
        "condition": set(spec.lists.conditions)
    }

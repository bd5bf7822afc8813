"""The job that corrects a trial-order experiment's surprisals for trial number."""

import logging

import numpy as np
import pandas as pd

from simreader.experiments.design import (
    caveats,
    drop_unknown,
    model_table,
    read_scores,
    write_dropped,
)
from simreader.experiments.lists import confounded_lists, read_lists
from simreader.study.experiment_specs import MODEL_COLUMNS, TrialEffects
from simreader.tables import write_table

TRIAL_COLUMNS = (
    *MODEL_COLUMNS, "list", "trial", "order", "item", "condition", "words", "surprisal",
    "residual", "ambiguity", "log_order",
)  # fmt: skip

log = logging.getLogger(__name__)


def gather_trials(spec: TrialEffects) -> None:
    notes, scores = caveats(spec), read_scores(spec.scores)
    if confounded := confounded_lists(read_lists(spec.lists)):
        notes += (f"Condition is confounded with order in {len(confounded)} lists",)
        log.warning(
            "%s: condition is confounded with order in the lists %s.",
            spec.name,
            ", ".join(confounded),
        )
    scores, dropped = (scores, []) if spec.keep_unknown else drop_unknown(scores)
    scores["residual"] = np.nan
    for _, rows in scores.dropna(subset="surprisal").groupby("model"):
        trial, surprisal = rows[["trial", "surprisal"]].to_numpy(float).T
        scores.loc[rows.index, "residual"] = surprisal - np.polyval(
            np.polyfit(trial, surprisal, 1), trial
        )
    scores["ambiguity"] = scores["condition"].map(
        dict(zip(spec.lists.conditions, (0.5, -0.5), strict=True))
    )
    log_order = np.log2(scores["order"].astype(float))
    scores["log_order"] = log_order - log_order.mean()
    scores = scores.sort_values("ambiguity", ascending=False, kind="stable")
    effects = model_table(spec).merge(scores, on="model")[list(TRIAL_COLUMNS)]
    write_table(spec.table("effects"), effects, notes)
    write_table(spec.table("penalties"), _penalties(effects, *spec.lists.conditions), notes)
    write_dropped(spec, dropped)


def _penalties(effects: pd.DataFrame, ambiguous: str, other: str) -> pd.DataFrame:
    """Each item's mean surprisal in both conditions, and their difference."""
    means = effects.groupby(["label", "model", "item", "condition"], sort=False)["surprisal"].mean()
    both = means.unstack(sort=False).reindex(columns=[ambiguous, other])
    return both.add_prefix("surprisal_").assign(penalty=both[ambiguous] - both[other]).reset_index()

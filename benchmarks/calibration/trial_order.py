"""Simulate a garden-path penalty that falls as the list goes on."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.calibration.harness import Outcome, SimulatedStudy, outcomes, study_with
from simreader.core.model_specs import ModelEntry
from simreader.experiments.trial_order.lists import read_lists

EFFECT = 2.0  # bits. The penalty falls by a quarter of that with each doubling of the items read.
ITEM_COUNT = 20
# Items and models vary in three things, in bits: the level, the penalty, and its change with order.
ITEM_SDS = (1.0, 0.5, 0.1)
MODEL_SDS = (0.5, 0.4, 0.1)
TRIAL_SD = 0.3

_read_lists_once = cache(read_lists)


@cache
def _study() -> SimulatedStudy:
    experiment = {"type": "trial_order", "stimuli": "demo-relatives", "rate": 1}
    return SimulatedStudy(study_with(x=experiment))


def trial(seed: int, effect: float) -> list[Outcome]:
    """Return the outcomes for the penalty, and for its change with order."""
    random = np.random.default_rng(seed)
    true_change = -effect / 4
    truths = np.array([10, effect, true_change])
    by_item = random.normal(0, ITEM_SDS, (ITEM_COUNT, len(ITEM_SDS)))

    def simulate(spec: Any, model: ModelEntry) -> pd.DataFrame:
        trials = _read_lists_once(spec.lists).query("order > 0")
        ambiguity = np.where(trials["condition"] == "ambiguous", 0.5, -0.5)
        log_order = np.log2(trials["order"]) - np.log2(trials["order"]).mean()
        design = np.column_stack([np.ones(len(trials)), ambiguity, ambiguity * log_order])
        slopes = random.normal(truths, MODEL_SDS) + by_item[trials["item"].astype(int) - 1]
        return trials.assign(surprisal=random.normal((design * slopes).sum(axis=1), TRIAL_SD))

    _study().run(simulate, "effects x", "fit x.fit")
    penalty, change = _study().findings("x")
    return [*outcomes(penalty, effect), *outcomes(change, true_change)]

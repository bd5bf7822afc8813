"""A garden-path penalty that falls as the list goes on."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.calibration.harness import Outcome, SimulatedStudy, outcomes, study_with
from simreader.core.model_specs import ModelEntry
from simreader.experiments.trial_order.lists import read_lists

EFFECT = 2.0  # bits. The penalty falls by a quarter of that with each doubling of the items read.
# Standard deviations in bits: of the level, of the penalty, and of its change with order
ITEM, MODEL, TRIAL = (1.0, 0.5, 0.1), (0.5, 0.4, 0.1), 0.3

_lists = cache(read_lists)


@cache
def _study() -> SimulatedStudy:
    experiment = {"type": "trial_order", "stimuli": "demo-relatives", "rate": 1}
    return SimulatedStudy(study_with(x=experiment))


def trial(seed: int, effect: float) -> list[Outcome]:
    """Return the outcomes for the penalty, and for its change with order."""
    random = np.random.default_rng(seed)
    truths = np.array([10, effect, -effect / 4])
    items = random.normal(0, ITEM, (20, len(ITEM)))

    def simulate(spec: Any, model: ModelEntry) -> pd.DataFrame:
        trials = _lists(spec.lists).query("order > 0")
        ambiguity = np.where(trials["condition"] == "ambiguous", 0.5, -0.5)
        log_order = np.log2(trials["order"]) - np.log2(trials["order"]).mean()
        design = np.c_[np.ones(len(trials)), ambiguity, ambiguity * log_order]
        slopes = random.normal(truths, MODEL) + items[trials["item"].astype(int) - 1]
        return trials.assign(surprisal=random.normal((design * slopes).sum(axis=1), TRIAL))

    _study().run(simulate, "effects x", "fit x.fit")
    penalty, change = _study().findings("x")
    return [*outcomes(penalty, truths[1]), *outcomes(change, truths[2])]

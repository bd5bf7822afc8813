"""Simulate two suites of minimal pairs, on which seeds differ in their accuracy."""

import math
from functools import cache
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.calibration.harness import Outcome, SimulatedStudy, outcomes, study_with
from simreader.core.model_specs import ModelEntry

EFFECT = 1.2  # bits by which the good sentence wins, on average
SUITES = ("agreement", "islands")
PAIRS = 200  # in each suite
# That margin varies by these.
ITEM_SD = 1.0
MODEL_SD = 0.4
ITEM_IN_MODEL_SD = 0.7


@cache
def _study() -> SimulatedStudy:
    for suite in SUITES:
        pairs = {"sentence_good": "He left.", "sentence_bad": "He leave."}
        pd.DataFrame(pairs, range(PAIRS)).to_csv(f"{suite}.csv", index=False)
    files = [f"{suite}.csv" for suite in SUITES]
    return SimulatedStudy(study_with(x={"type": "suites", "suites": files}))


def trial(seed: int, effect: float) -> list[Outcome]:
    """Return the outcome for the accuracy on each suite."""
    random = np.random.default_rng(seed)
    by_item = {suite: random.normal(effect, ITEM_SD, PAIRS) for suite in SUITES}

    def answers(suite: str) -> pd.DataFrame:
        margins = random.normal(by_item[suite] + random.normal(0, MODEL_SD), ITEM_IN_MODEL_SD)
        correct = (margins > 0).astype(int)
        columns = {"suite": suite, "item": range(PAIRS), "correct": correct, "held": correct}
        return pd.DataFrame(columns)

    def simulate(spec: Any, model: ModelEntry) -> pd.DataFrame:
        return pd.concat(map(answers, SUITES))

    _study().run(simulate, "effects x", "fit x.fit")
    (accuracy,) = _study().findings("x")
    margin_sd = math.hypot(ITEM_SD, MODEL_SD, ITEM_IN_MODEL_SD)
    true_accuracy = NormalDist().cdf(effect / margin_sd)
    return outcomes(accuracy, true_accuracy)

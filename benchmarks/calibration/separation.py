"""Simulate the separation of two languages in three sizes of model, and a contrast's slope on it.

A distance is never 0, so only the slope can be found where there is none.
"""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.calibration import contrast
from benchmarks.calibration.harness import (
    SEEDS,
    Outcome,
    SimulatedStudy,
    outcomes,
    study_with,
)
from simreader.core.model_specs import ModelEntry
from simreader.experiments.separation.plan import SeparationScores
from simreader.stats.estimands import Estimand

EFFECT = 10.0  # bits of the contrast's effect for each unit of separation
SEPARATION_BY_SIZE = {16: 0.8, 32: 1.0, 64: 1.2}
# The models of one seed share a text, so both seeds and models vary.
SEPARATION_SEED_SD = 0.1
SEPARATION_MODEL_SD = 0.1
# The contrast's effect varies by these, in bits.
EFFECT_SEED_SD = 0.3
EFFECT_MODEL_SD = 0.3
EFFECT_ITEM_SD = 0.3


@cache
def _study() -> SimulatedStudy:
    contrast.write_items()
    separation = {"type": "separation", "texts": ["en", "nl"], "effects": "cognates"}
    study = study_with(["bilingual"], cognates=contrast.COGNATES, x=separation)
    study["models"]["readers"]["size"] = list(SEPARATION_BY_SIZE)
    return SimulatedStudy(study)


def trial(seed: int, effect: float) -> list[Outcome]:
    """Return the outcomes for the mean separation, and for the slope."""
    random = np.random.default_rng(seed)
    separation_by_seed = {}
    effect_by_seed = {}
    for model_seed in SEEDS:
        separation_by_seed[model_seed] = random.normal(0, SEPARATION_SEED_SD)
        effect_by_seed[model_seed] = random.normal(0, EFFECT_SEED_SD)
    separations = {
        (size, model_seed): random.normal(
            mean + separation_by_seed[model_seed], SEPARATION_MODEL_SD
        )
        for size, mean in SEPARATION_BY_SIZE.items()
        for model_seed in SEEDS
    }

    def simulate(spec: Any, model: ModelEntry) -> pd.DataFrame:
        separation = separations[model.size or 0, model.seed]
        if isinstance(spec, SeparationScores):
            return pd.DataFrame({"separation": [separation]})
        mean = random.normal(effect * separation + effect_by_seed[model.seed], EFFECT_MODEL_SD)
        return contrast.scores_with(random.normal(mean, EFFECT_ITEM_SD, len(contrast.ITEMS)))

    _study().run(
        simulate, "effects cognates", "effects x", "fit x.fit", "fit x.fit-effect_cognates"
    )
    (finding,) = _study().findings("x")
    (distance,) = outcomes(finding, float(np.mean(list(SEPARATION_BY_SIZE.values()))))
    slope_of_separation = Estimand(slopes=("separation",))
    row = _study().results("x").estimate(slope_of_separation, "fit-effect_cognates").iloc[0]
    slope = Outcome(
        is_found=bool(row["converged"] and row["p"] < 0.05),
        holds_truth=bool(row["converged"] and row["ci_low"] <= effect <= row["ci_high"]),
    )
    return [replace(distance, is_found=False), slope]

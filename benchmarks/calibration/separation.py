"""The separation of two languages in three sizes of model, and a contrast's slope on it.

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

EFFECT = 10.0  # bits of the contrast's effect for each unit of separation
SIZES = {16: 0.8, 32: 1.0, 64: 1.2}  # and their true separations
SEED, MODEL = 0.1, 0.1  # standard deviations of the separation. A seed's models share a text.
EFFECT_OF_SEED, EFFECT_OF_MODEL = 0.3, 0.3  # those of the contrast's effect, in bits


@cache
def _study() -> SimulatedStudy:
    contrast.write_items()
    separation = {"type": "separation", "texts": ["en", "nl"], "effects": "cognates"}
    study = study_with(["bilingual"], cognates=contrast.COGNATES, x=separation)
    study["models"]["readers"]["size"] = list(SIZES)
    return SimulatedStudy(study)


def trial(seed: int, effect: float) -> list[Outcome]:
    """Return the outcomes for the mean separation, and for the slope."""
    random = np.random.default_rng(seed)
    texts = {number: random.normal(0, [SEED, EFFECT_OF_SEED]) for number in SEEDS}
    separations = {
        (size, number): random.normal(mean + texts[number][0], MODEL)
        for size, mean in SIZES.items()
        for number in SEEDS
    }

    def simulate(spec: Any, model: ModelEntry) -> pd.DataFrame:
        separation = separations[model.size or 0, model.seed]
        if isinstance(spec, SeparationScores):
            return pd.DataFrame({"separation": [separation]})
        mean = random.normal(effect * separation + texts[model.seed][1], EFFECT_OF_MODEL)
        return contrast.scores_with(random.normal(mean, 0.3, len(contrast.ITEMS)))

    jobs = "effects cognates", "effects x", "fit x.fit", "fit x.fit-effect_cognates"
    _study().run(simulate, *jobs)
    (finding,) = _study().findings("x")
    (distance,) = outcomes(finding, float(np.mean(list(SIZES.values()))))
    row = _study().results("x").term("separation", "fit-effect_cognates").iloc[0]
    slope = Outcome(
        is_found=bool(row["converged"] and row["p"] < 0.05),
        holds_truth=bool(row["converged"] and row["ci_low"] <= effect <= row["ci_high"]),
    )
    return [replace(distance, is_found=False), slope]

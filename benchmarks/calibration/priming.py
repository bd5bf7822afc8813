"""Simulate priming in a pool that is so small that every sample holds the same test items."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.calibration.harness import (
    SEEDS,
    Outcome,
    SimulatedStudy,
    outcomes,
    study_with,
)
from simreader.core.model_specs import ModelEntry

EFFECT = 0.2  # bits a token
ITEM_COUNT = 20
SAMPLE_COUNT = 10
TOKENS_PER_SENTENCE = 8
STRUCTURES = ("double_object", "prepositional")
# Priming varies by these, in bits a token.
ITEM_SD = 0.08
MODEL_SD = 0.04
SAMPLE_SD = 0.02
SENTENCE_SD = 0.05
STRUCTURE_SD = 0.1  # One structure teaches more than the other.


@cache
def _study() -> SimulatedStudy:
    design = {"stimuli": "demo-datives", "fillers": "en", "primes": ITEM_COUNT, "rates": 0.2}
    return SimulatedStudy(study_with(x={"type": "priming", **design}))


def trial(seed: int, effect: float) -> list[Outcome]:
    """Return the outcome for priming, averaged over the two structures."""
    random = np.random.default_rng(seed)
    by_item = random.normal(0, ITEM_SD, ITEM_COUNT)
    by_sample = random.normal(0, SAMPLE_SD, SAMPLE_COUNT)
    by_seed = dict(zip(SEEDS, random.normal(effect, MODEL_SD, len(SEEDS)), strict=True))
    taught_by = {structure: random.normal(0.5, STRUCTURE_SD) for structure in STRUCTURES}

    def simulate(spec: Any, model: ModelEntry) -> pd.DataFrame:
        cells = {
            "sample": range(1, spec.samples + 1),
            "rate": spec.rates,
            "test": ("shared syntax", "neither"),
            "item": range(ITEM_COUNT),
        }
        rows = pd.MultiIndex.from_product(cells.values(), names=list(cells)).to_frame(index=False)
        prime, other = spec.structures
        primed = by_seed[model.seed] + by_item[rows["item"]] + by_sample[rows["sample"] - 1]
        adaptation = random.normal(taught_by[prime], SENTENCE_SD, len(rows))
        adaptation += np.where(rows["test"] == "shared syntax", primed, 0)
        bits_per_token = 6 - np.where(rows["rate"] > 0, adaptation, 0)
        return rows.assign(
            prime=prime,
            tested=np.where(rows["test"] == "shared syntax", prime, other),
            surprisal=bits_per_token * TOKENS_PER_SENTENCE,
            while_adapting=6.0,
            tokens=TOKENS_PER_SENTENCE,
            word_count=TOKENS_PER_SENTENCE - 1,
        )

    _study().run(simulate, "effects x", "fit x.fit", "fit x.fit-priming")
    (priming,) = _study().findings("x")
    return outcomes(priming, effect)

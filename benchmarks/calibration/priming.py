"""Priming in a pool that is so small that every sample holds the same test items."""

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
ITEMS, TOKENS = 20, 8
# Standard deviations of priming, in bits a token. One structure also teaches more than the other.
ITEM, MODEL, SAMPLE, SENTENCE, STRUCTURE = 0.08, 0.04, 0.02, 0.05, 0.1


@cache
def _study() -> SimulatedStudy:
    design = {"stimuli": "demo-datives", "fillers": "en", "primes": ITEMS, "rates": 0.2}
    return SimulatedStudy(study_with(x={"type": "priming", **design}))


def trial(seed: int, effect: float) -> list[Outcome]:
    """Return the outcome for priming, averaged over the two structures."""
    random = np.random.default_rng(seed)
    items, samples = random.normal(0, ITEM, ITEMS), random.normal(0, SAMPLE, 10)
    seeds = dict(zip(SEEDS, random.normal(effect, MODEL, len(SEEDS)), strict=True))
    taught = {name: random.normal(0.5, STRUCTURE) for name in ("double_object", "prepositional")}

    def simulate(spec: Any, model: ModelEntry) -> pd.DataFrame:
        cells = {"sample": range(1, spec.samples + 1), "rate": spec.rates}
        cells |= {"test": ("shared syntax", "neither"), "item": range(ITEMS)}
        rows = pd.MultiIndex.from_product(cells.values(), names=list(cells)).to_frame(index=False)
        prime = spec.structures[0]
        primed = seeds[model.seed] + items[rows["item"]] + samples[rows["sample"] - 1]
        gain = random.normal(taught[prime], SENTENCE, len(rows))
        gain += np.where(rows["test"] == "shared syntax", primed, 0)
        bits = 6 - np.where(rows["rate"] > 0, gain, 0)
        lengths = {"tokens": TOKENS, "word_count": TOKENS - 1}
        return rows.assign(prime=prime, surprisal=bits * TOKENS, while_adapting=6.0, **lengths)

    _study().run(simulate, "effects x", "fit x.fit-priming")
    (priming,) = _study().findings("x")
    return outcomes(priming, effect)

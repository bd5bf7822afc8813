"""Simulate a contrast on two corpora, of which only the bilingual one has the effect."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.calibration.harness import Outcome, SimulatedStudy, outcomes, study_with
from simreader.core.model_specs import ModelEntry

EFFECT = 2.0  # bits
ITEMS = [str(number) for number in range(1, 25)]
COGNATES = {"type": "contrast", "stimuli": "items.csv", "effect": "control - cognate"}
# These are in bits. The seeds supply most of the variance, and more in one corpus.
ITEM_SD = 0.7
ITEM_IN_CORPUS_SD = 0.4
ITEM_IN_MODEL_SD = 0.3
MODEL_SD_BY_CORPUS = {"english": 0.3, "bilingual": 0.6}


def write_items() -> None:
    """Write the table of items, whose sentences no model reads."""
    rows = [
        {"item": item, "condition": condition, "sentence": f"The [{condition}] left."}
        for item in ITEMS
        for condition in ("control", "cognate")
    ]
    pd.DataFrame(rows).to_csv("items.csv", index=False)


def scores_with(effects: np.ndarray) -> pd.DataFrame:
    """Return one model's scores, in which each item has this effect."""
    conditions = {"control": 10 + effects, "cognate": 10.0}
    return pd.concat(
        pd.DataFrame({"item": ITEMS, "condition": condition, "region": 1, "surprisal": bits})
        for condition, bits in conditions.items()
    )


@cache
def _study() -> SimulatedStudy:
    write_items()
    return SimulatedStudy(study_with(MODEL_SD_BY_CORPUS, x=COGNATES))


def trial(seed: int, effect: float) -> list[Outcome]:
    """Return the outcomes for each corpus's effect, and for their difference."""
    random = np.random.default_rng(seed)
    truths = {"english": 0.0, "bilingual": effect}
    item_effects = random.normal(0, ITEM_SD, len(ITEMS))
    in_corpus = {corpus: random.normal(item_effects, ITEM_IN_CORPUS_SD) for corpus in truths}

    def simulate(spec: Any, model: ModelEntry) -> pd.DataFrame:
        mean = random.normal(truths[model.corpus], MODEL_SD_BY_CORPUS[model.corpus])
        return scores_with(random.normal(mean + in_corpus[model.corpus], ITEM_IN_MODEL_SD))

    _study().run(simulate, "effects x", "fit x.fit", "fit x.fit-corpora")
    means, difference = _study().findings("x")
    return [*outcomes(means, means.rows["corpus"].map(truths)), *outcomes(difference, effect)]

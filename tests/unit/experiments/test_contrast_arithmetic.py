"""A contrast's means and its coding of people's conditions agree with plain arithmetic."""

import math
import random

import numpy as np
import pandas as pd
import pytest

from simreader.experiments.contrast.means import summarise_effects
from simreader.experiments.contrast.people.coding import condition_codes


def test_a_point_is_the_mean_over_items_after_averaging_seeds():
    cell = {"corpus": "c", "architecture": "a", "size": 8}
    effects = pd.DataFrame({**cell, "item": list("112233"), "effect": [0, 2, 12, -8, 6, 6]})
    row = summarise_effects(effects, list(cell)).iloc[0]
    assert (row.effect, row["items"], row.seeds) == (3, 3, 2)
    assert row.se == pytest.approx(np.std([1, 2, 6], ddof=1) / math.sqrt(3))


def test_the_coefficient_is_the_weighted_sum_of_means():
    rng = random.Random(0)
    for _ in range(100):
        weights = [rng.uniform(-2, 2) for _ in range(rng.randint(1, 5))]
        weights.append(-sum(weights))
        means = [rng.gauss(6, 1) for _ in weights]
        design = condition_codes(dict(enumerate(weights))).assign(intercept=1)
        coefficients = np.linalg.solve(design, means)
        assert coefficients[0] == pytest.approx(np.dot(means, weights))

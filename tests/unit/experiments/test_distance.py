"""The distance between two clouds of hidden states, on clouds whose distance is known."""

import math

import numpy as np
import pytest

from simreader.experiments.separation.distance import Distances, States, measure_distance
from simreader.experiments.separation.plan import DISTANCES


def normal_clouds(size, shift):
    """Return two clouds of unit variance, whose means differ by `shift` in each of `size` units."""
    random = np.random.default_rng(0)
    words = np.array(["a", "b"] * 4000, dtype=object)
    sentences = np.arange(8000) // 10
    return [
        States(vectors=random.normal(mean, 1, (8000, size)), words=words, sentences=sentences)
        for mean in (0, shift)
    ]


def states_that_code_the_word(count_of_a):
    """Return 100 states of one unit, which is 1 after the word `a` and 0 after `b`."""
    words = np.array(["a"] * count_of_a + ["b"] * (100 - count_of_a), dtype=object)
    vectors = (words == "a").astype(float)[:, None]
    return States(vectors=vectors, words=words, sentences=np.arange(100))


@pytest.mark.parametrize("size", [1, 16, 64])
def test_separation_is_as_planted_at_any_size(size):
    distances = measure_distance(*normal_clouds(size, shift=0.25))
    assert distances.separation == pytest.approx(0.25, abs=0.03)
    assert distances.same_word == pytest.approx(0.25, abs=0.03)
    best_accuracy = (1 + math.erf(0.125 * math.sqrt(size / 2))) / 2
    assert distances.accuracy == pytest.approx(best_accuracy, abs=0.02)
    assert measure_distance(*normal_clouds(size, shift=0)) == pytest.approx((0, 0, 0.5), abs=0.03)


def test_states_that_only_code_the_word_are_not_apart_after_the_same_word():
    distances = measure_distance(states_that_code_the_word(10), states_that_code_the_word(90))
    assert distances.separation == pytest.approx(0.8 / 0.3)
    assert distances.same_word == pytest.approx(0)


def test_planning_names_the_same_columns_as_are_measured():
    assert Distances._fields == DISTANCES

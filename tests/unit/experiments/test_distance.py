"""The distance between two clouds of hidden states, on clouds whose distance is known."""

import math

import numpy as np
import pytest

from simreader.experiments.separation.distance import States, measure_distance


def clouds(size, shift, seed=0):
    random, words = np.random.default_rng(seed), np.array(["a", "b"] * 4000, dtype=object)
    return [
        States(random.normal(mean, 1, (8000, size)), words, np.arange(8000) // 10)
        for mean in (0, shift)
    ]


@pytest.mark.parametrize("size", [1, 16, 64])
def test_separation_is_as_planted_at_any_size(size):
    separation, same_word, accuracy = measure_distance(*clouds(size, 0.25))
    assert (separation, same_word) == pytest.approx((0.25, 0.25), abs=0.03)
    assert accuracy == pytest.approx((1 + math.erf(0.125 * (size / 2) ** 0.5)) / 2, abs=0.02)
    assert measure_distance(*clouds(size, 0)) == pytest.approx((0, 0, 0.5), abs=0.03)


def test_states_that_only_code_the_word_are_not_apart_after_the_same_word():
    first, second = (
        States(np.array([[word == "a"] for word in words], float), words, np.arange(100))
        for words in (np.array(list("a" * n + "b" * (100 - n)), dtype=object) for n in (10, 90))
    )
    assert measure_distance(first, second)[:2] == pytest.approx((0.8 / 0.3, 0))

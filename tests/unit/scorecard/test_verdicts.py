"""The rule by which an interval agrees with what a paper found."""

import math
import random

import pytest

from simreader.scorecard.verdicts import by_interval


@pytest.mark.parametrize(
    ("finding", "margin", "low", "high", "verdict", "detail"),
    [
        ("positive", 1, 0.1, 1.2, "agrees", ""),
        ("positive", 1, 0.1, 0.2, "smaller", ""),
        ("positive", 1, -3, -0.1, "differs", "opposite sign"),
        ("positive", 1, -3, 0.99, "differs", "absent"),
        ("positive", 1, -0.1, 1.01, "inconclusive", "too wide"),
        ("positive", math.nan, -0.1, 0.01, "inconclusive", "too wide"),
        ("positive", math.nan, 0.1, 0.2, "agrees", ""),
        ("positive", math.nan, -0.2, -0.1, "differs", "opposite sign"),
        ("none", 0.3, -0.2, 0.2, "agrees", ""),
        ("none", 0.3, 0.1, 0.2, "agrees", ""),
        ("none", 0.3, -5, 5, "inconclusive", "too wide"),
        ("none", 0.3, -0.4, 0.2, "inconclusive", "too wide"),
        ("none", 0.3, 0.1, 0.5, "differs", ""),
        ("none", math.nan, -0.01, 0.01, "inconclusive", "no bound"),
        ("none", math.nan, -0.02, -0.01, "differs", ""),
        ("none", 0.3, math.nan, math.nan, "inconclusive", "no interval"),
        ("not positive", math.nan, -2, -1, "agrees", ""),
        ("not positive", 0.3, -2, 0.2, "agrees", ""),
        ("not positive", 0.3, -1, 2, "inconclusive", "too wide"),
        ("not positive", 0.3, 1, 2, "differs", ""),
    ],
)
def test_the_rule(finding, margin, low, high, verdict, detail):
    given = by_interval(finding, margin, low, high)
    assert (given.name, given.detail) == (verdict, detail)


def test_the_rule_is_the_same_in_a_mirror():
    mirror_images = {"positive": "negative", "not positive": "not negative", "none": "none"}
    generator = random.Random(0)
    for _ in range(500):
        margin = generator.random()
        low, high = sorted(generator.gauss(0, 1) for _ in range(2))
        for finding, mirrored in mirror_images.items():
            verdict = by_interval(finding, margin, low, high)
            assert verdict == by_interval(mirrored, margin, -high, -low)

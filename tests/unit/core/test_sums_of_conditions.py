"""An effect as a study writes it: a sum of conditions."""

import pytest

from simreader.core.contrast_expression import condition_weights


@pytest.mark.parametrize(
    ("effect", "weights"),
    [
        ("Control - cognate", {"control": 1, "cognate": -1}),
        ("(a - b) - (c - d)", {"a": 1, "b": -1, "c": -1, "d": 1}),
        ("(a + b) / 2 - c", {"a": 0.5, "b": 0.5, "c": -1}),
        ('"non-cognate" - 0.5 * (in + None)', {"non-cognate": 1, "in": -0.5, "none": -0.5}),
        ("2a - 1", {"2a": 1, "1": -1}),
    ],
)
def test_an_effect_gives_each_condition_a_weight(effect, weights):
    assert condition_weights(effect) == weights


@pytest.mark.parametrize("effect", ["", "a -", "a - a", "a / 0", "open('x')", "a b", "a ** 2"])
def test_what_is_no_sum_of_conditions_is_refused(effect):
    with pytest.raises(ValueError, match=r"sum of conditions|cancel out"):
        condition_weights(effect)

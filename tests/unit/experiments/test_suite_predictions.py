"""SyntaxGym's prediction formulas: how they are read, and when they hold."""

import pytest

from simreader.experiments.suites.predictions import Prediction

ITEM = {"a": {1: 1.0, 2: 5.0}, "b-c": {1: 2.0, 2: 3.0}}
TRUE = "[(1;%a%) > 0]"
FALSE = "[(1;%a%) < 0]"
TIE = "[(1;%a%) < 1.00001]"


@pytest.mark.parametrize(
    ("formula", "holds"),
    [
        ("(2;%a%) > (2;%b-c%)", True),
        ("[ (1;%a%) + (2;%a%) ] < [ (1;%b-c%) + (2;%b-c%) ]", False),
        ("(*;%a%) - 1.0001 = (*;%b-c%)", True),
        ("[(1;%a%) > 0] & [(2;%a%) - (1;%a%) - 3 > 2]", False),
        ("((1;%a%) > 9) | ((1;%a%) > -1)", True),
    ],
)
def test_predictions(formula, holds):
    assert Prediction(formula).holds(ITEM) is holds


@pytest.mark.parametrize(
    "formula", ["", "(1;%a%)", "(1;%a%) >", "open('x') > 1", "r0 > 1", "1 < 2 < 3", "[" * 900 + "1"]
)
def test_what_is_no_prediction_is_refused(formula):
    with pytest.raises(ValueError, match="cannot be read"):
        Prediction(formula)


def test_and_and_or_are_read_from_the_left():
    assert not Prediction(f"{TRUE} | {FALSE} & {FALSE}").holds(ITEM)
    assert Prediction(f"{TRUE} | [{FALSE} & {FALSE}]").holds(ITEM)
    assert Prediction(f"{FALSE} & {FALSE} | {TRUE}").holds(ITEM)


@pytest.mark.parametrize(
    ("formula", "holds"),
    [
        (TIE, None),
        (f"{TIE} & {TRUE}", None),
        (f"{TIE} & {FALSE}", False),
        (f"{TIE} | {TRUE}", True),
        (f"{TIE} | {FALSE}", None),
    ],
)
def test_a_tie_decides_nothing(formula, holds):
    assert Prediction(formula).holds(ITEM) is holds

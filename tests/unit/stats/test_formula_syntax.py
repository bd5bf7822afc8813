"""What an lme4 formula in a study can hold."""

import pytest

from simreader.stats.formula import Formula


def test_a_formulas_columns():
    formula = "log(rt) ~ -1 + a * poly(b.c, 2) + I(d^2) + (0 + a || item) + (1 | x/y)"
    assert Formula(formula).columns == ["rt", "a", "b.c", "d", "item", "x", "y"]


@pytest.mark.parametrize(
    "formula",
    ["y", "y ~", "y ~ (a", "y ~ a)", "y ~ a b", "y ~ stop(1)", "y ~ (stop)(1)", "y ~ a; b", "y ~ base::log(a)", "y ~ 'a'(1)", "y ~ `a`(1)", "y ~ a |> log()"],
)  # fmt: skip
def test_a_formula_cannot_hold_other_r_code(formula):
    with pytest.raises(ValueError, match="formula"):
        assert Formula(formula).columns

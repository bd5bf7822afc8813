"""What a formula may hold, its parts, and the names of lagged terms."""

import pytest

from simreader.stats.formula import Formula, LaggedTerm
from support.simulated_effects import fitted, null_data


@pytest.mark.parametrize(
    "term",
    ["scale(log_size, scale = FALSE)", "ns(log_size, df = 2)", "I(log_size > 0)", "I(architecture == 'srn')",
     "relevel(factor(seed), ref = '2')", "(architecture + log_size)^2", "`log_size`", "poly(log_size, 2, raw = TRUE)"],
)  # fmt: skip
def test_ordinary_formulas_are_fitted(term):
    assert fitted(null_data(0), f"effect ~ {term} + (1 | item)").estimate.notna().sum() > 1


@pytest.mark.parametrize(
    "term",
    [
        "system('x')",
        "`system`('x')",
        "(system)('x')",
        "I(x <- 1)",
        "(x = 1)",
        "base::system('x')",
        "x; q()",
        "C(x, 'q')",
    ],
)
def test_a_formula_runs_nothing_else(term):
    with pytest.raises(ValueError, match="formula"):
        Formula(f"y ~ {term}").check()


@pytest.mark.parametrize(
    "formula",
    ["y", "y ~", "y ~ (a", "y ~ a)", "y ~ a b", "y ~ stop(1)", "y ~ (stop)(1)", "y ~ a; b", "y ~ base::log(a)", "y ~ 'a'(1)", "y ~ `a`(1)", "y ~ a |> log()"],
)  # fmt: skip
def test_a_formula_cannot_hold_other_r_code(formula):
    with pytest.raises(ValueError, match="formula"):
        assert Formula(formula).columns


def test_a_formulas_columns():
    formula = "log(rt) ~ -1 + a * poly(b.c, 2) + I(d^2) + (0 + a || item) + (1 | x/y)"
    assert Formula(formula).columns == ["rt", "a", "b.c", "d", "item", "x", "y"]


def test_the_parts_of_a_formula():
    formula = Formula("log(rt) ~ factor(list) + length + (1 | reader)")
    assert formula.response == "log(rt)"
    assert formula.response_columns == ["rt"]
    assert formula.columns == ["rt", "list", "length", "reader"]
    assert not formula.explains("rt")
    assert formula.with_response("y").explains("y")
    assert formula.has_only_as_factor("list")
    assert not formula.has_only_as_factor("length")
    assert Formula.of("rt", []).is_plain_mean
    assert Formula("log_rt~1").starts_with_column("log_rt")
    assert not Formula("log_rt_1 ~ 1").starts_with_column("log_rt")


@pytest.mark.parametrize(
    ("column", "predictor", "lag"),
    [
        ("surprisal", "surprisal", 0),
        ("entropy_reduction", "entropy_reduction", 0),
        ("adaptive_entropy_2", "adaptive_entropy", 2),
        ("year_2020", "year_2020", 0),
    ],
)
def test_a_lagged_term_is_recognised_by_the_name_that_it_is_given(column, predictor, lag):
    assert LaggedTerm.from_column(column) == (predictor, lag)
    assert LaggedTerm(predictor, lag).column == column

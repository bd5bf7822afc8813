"""Single fits give the numbers of plain R, or say why they cannot be made."""

import numpy as np
import pandas as pd
import pytest

from simreader.stats.lme4 import fit_model
from support.fitting import PAPERS_FORMULA
from support.simulated_effects import fitted, null_data


@pytest.mark.parametrize(
    ("name", "rows", "estimate", "se", "df", "p", "likelihood"),
    [
        ("nl_nl", 372, -0.04904, 0.02267, 349.8, "0.031", -235.186),
        ("nl_en", 351, 0.12129, 0.02635, 329.0, "6e-06", -268.743),
        ("de_en", 614, 0.04255, 0.01492, 574.0, "0.0045", -290.763),
    ],
)
def test_fits_match_plain_r(shared, name, rows, estimate, se, df, p, likelihood):
    data = pd.read_csv(shared / f"data/frank2016-data/RTdata_{name}.csv", skipinitialspace=True)
    fit = fit_model("NP1 ~ condition + (1|subject) + (1|item)", data, reml=False)
    row = fit.terms.set_index("term").loc["condition"]
    assert (round(row.estimate, 5), round(row.se, 5), round(row.df, 1)) == (estimate, se, df)
    digits = 1 if "e" in p else 2
    assert f"{row.p:.{digits}g}" == p
    assert (fit.n, round(fit.log_likelihood, 3)) == (rows, likelihood)
    assert fit.singular
    assert fit.converged


@pytest.mark.parametrize(
    ("design", "formula"),
    [
        (
            {},
            "architecture * log_size + (architecture + log_size | item) "
            "+ (0 + log_size | item:architecture) + (1 | model) + (1 | seed)",
        ),
        ({"sizes": [0]}, "architecture + (architecture | item) + (1 | model) + (1 | seed)"),
        ({"sizes": [0], "seeds": "1"}, "architecture + (1 | item)"),
        ({"architectures": ["srn"], "sizes": [0]}, "1 + (1 | item) + (1 | model)"),
        ({"architectures": ["srn"], "sizes": [0], "seeds": "1"}, "1"),
    ],
)
def test_the_default_formula_fits_what_varies(design, formula):
    table = fitted(null_data(0, **design), None)
    assert set(table.formula) == {f"effect ~ {formula}"}
    assert table.p.notna().all()


@pytest.mark.parametrize(("reference", "level"), [((), "srn"), ((("architecture", "NA"),), "NA")])
def test_the_intercept_is_the_reference_levels(reference, level):
    data = null_data(0, ["srn", "NA", "lstm"])
    table = fitted(data, "effect ~ architecture + (1 | item)", reference=reference)
    means = data.groupby("architecture").effect.mean()
    assert table.estimate[0] == pytest.approx(means[level])
    assert table.set_index("term").estimate["architecturelstm"] == pytest.approx(
        means["lstm"] - means[level]
    )
    assert set(table.n) == {270}
    assert set(table.data) == {"Simulated"}


def test_identical_seeds_give_a_singular_fit():
    one = null_data(0, seeds="1")
    table = fitted(pd.concat([one.assign(seed=seed) for seed in "123"]), PAPERS_FORMULA)
    assert table.singular.all()
    assert table.estimate.notna().all()


def test_a_fit_that_cannot_be_made_says_why_and_spares_the_others():
    data = null_data(0)
    parts = {
        "one item": data[data["item"] == "0"],
        "one row each": data[data.model == "0"],
        "all": data,
    }
    data = pd.concat([rows.assign(corpus=name) for name, rows in parts.items()])
    table = fitted(data, "effect ~ 1 + (1 | item)", by=("corpus",)).set_index("corpus")
    assert "`item` is always '0'" in table.message["one item"]
    assert "number of levels of each grouping factor" in table.message["one row each"]
    assert list(table.converged) == [False, False, True]
    assert list(table.estimate.notna()) == [False, False, True]


def test_a_stray_word_does_not_turn_numbers_into_a_factor():
    data = null_data(0).assign(rating=lambda data: data["item"].replace("3", "#DIV/0!"))
    assert "mostly numbers, but also '#DIV/0!'" in fitted(data, "effect ~ rating").message[0]


def test_where_selects_rows():
    assert set(fitted(null_data(0), "effect ~ 1", where=(("seed", ("1", "3")),)).n) == {120}


def test_a_fit_that_did_not_converge_is_marked():
    data = null_data(0).assign(x=lambda data: data.log_size * 300 + 3000)
    fit = fit_model(
        "effect ~ x + (x | item)",
        data.assign(effect=data.effect + data["item"].astype(int) * data.log_size),
    )
    assert not fit.converged
    assert "converge" in fit.message


def test_a_number_can_be_a_reference_level():
    data = null_data(0).assign(dose=lambda rows: rows.log_size + 2)
    terms = fitted(data, "effect ~ factor(dose)", reference=(("dose", "2"),))
    means = data.groupby("dose").effect.mean()
    np.testing.assert_allclose(
        terms.estimate, [means[2], means[1] - means[2], means[3] - means[2]], atol=1e-5
    )
    assert (
        "Write factor(dose)" in fitted(data, "effect ~ dose", reference=(("dose", "2"),)).message[0]
    )


def test_the_engine_can_be_chosen_and_gives_way_to_lme4():
    data = null_data(0).astype({"item": "category"})
    formula = "effect ~ log_size + (1 | item)"
    plain = fit_model(formula, data, engine="lme4")
    quick = fit_model(formula, data, engine="crossproducts")
    assert (plain.engine, quick.engine) == ("lme4", "crossproducts")
    np.testing.assert_allclose(plain.terms.se, quick.terms.se, rtol=1e-4)
    with_offset = fit_model(f"{formula} + offset(log_size)", data, engine="crossproducts")
    assert with_offset.terms.estimate[1] == pytest.approx(plain.terms.estimate[1] - 1, abs=1e-5)
    assert with_offset.engine == "lme4"
    assert "lme4 took over" in with_offset.message

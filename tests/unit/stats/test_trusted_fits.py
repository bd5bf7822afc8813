"""A fit says that it converged only if that was checked, and its numbers hold in any unit."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from simreader.core.tables import read_table, write_table
from simreader.stats.fits import fit_table
from simreader.stats.lme4 import FitOptions, fit_model
from simreader.stats.specs import ContrastsSpec, FitSpec
from support.plain_r import assert_repeats, r_table

TIMES = "rt ~ x + kind + (x || reader) + (1 | item)"


def times(seed=0, readers=16, items=24):
    """Simulated times in milliseconds, which rise by 15 with `x`, and by more for some readers."""
    chance = np.random.default_rng(seed)
    reader, item = np.array(list(product(range(readers), range(items)))).T
    x = chance.normal(size=len(reader))
    mean = 400 + chance.normal(0, 50, readers)[reader] + chance.normal(0, 15, items)[item]
    mean += chance.normal(15, 15, readers)[reader] * x
    return pd.DataFrame(
        {
            "reader": [f"r{number}" for number in reader],
            "item": [f"i{number}" for number in item],
            "kind": chance.choice(["a", "b", "c"], len(x)),
            "x": x,
            "rt": chance.gamma(10, mean / 10),
        }
    )


def fitted(rows, formula, **settings):
    write_table(data := Path("results/study/tables/effects.tsv"), rows)
    spec = FitSpec(study="study", name="fit", notes=(), data=str(data), formula=formula, **settings)
    fit_table(spec)
    return spec, read_table(spec.table())


@pytest.mark.parametrize(
    ("size", "formula"),
    [
        ({"readers": 50, "items": 200}, "rt ~ x + (1 | reader)"),
        ({}, "rt ~ x + (x + kind | reader)"),
    ],
    ids=["10,000 rows", "10 variance parameters"],
)
def test_a_search_that_stops_early_is_caught_where_lme4_would_not_look(replace_in_r, size, formula):
    replace_in_r(
        "control_for",
        """function(...) modifyList(original(...), list(optCtrl = list(), optimizer = function(
            fn, par, lower, control, ...) list(par = par, fval = fn(par), conv = 0)))""",
    )
    fit = fit_model(formula, times(**size), engine="lme4")
    assert not fit.converged and "failed to converge" in fit.message


def test_cross_products_hand_a_false_optimum_to_lme4(replace_in_r):
    rows, formula = times(), "rt ~ x + (1 | reader)"
    sound = fit_model(formula, rows, engine="crossproducts")
    replace_in_r(
        "optimise_large",
        """function(formula, data, reml) within(original(formula, data, reml), {
            theta <- 1.05 * theta; deviance <- evaluate(products, theta, reml)$deviance })""",
    )
    fit = fit_model(formula, rows, engine="crossproducts")
    assert (sound.engine, fit.engine) == ("crossproducts", "lme4")
    assert "no clear minimum" in fit.message
    assert fit.log_likelihood == pytest.approx(sound.log_likelihood, abs=1e-5)


def test_a_gamma_fit_away_from_its_optimum_has_not_converged(replace_in_r):
    replace_in_r(
        "control_for",
        """function(...) modifyList(original(...), list(optimizer = rep(c(function(
            fn, par, lower, control, ...) list(par = par, fval = fn(par), conv = 0)), 2)))""",
    )
    fit = fit_model(TIMES, times(), options=FitOptions(family=("gamma", "identity")))
    assert not fit.converged and "lower nearby" in fit.message


@pytest.mark.parametrize(
    ("family", "link", "power"),
    [
        ("gamma", "identity", 1),
        ("gamma", "inverse", -1),
        ("inverse_gaussian", "identity", 1),
        ("inverse_gaussian", "1/mu^2", -2),
        ("gaussian", "log", 0),
    ],
)
def test_a_fit_is_the_same_in_seconds_and_in_milliseconds(family, link, power):
    rows, formula, options = times(), "rt ~ x + (1 | reader)", FitOptions(family=(family, link))
    ms, s = (fit_model(formula, rows.assign(rt=rows.rt / u), options=options) for u in (1, 1000))
    assert ms.converged and s.converged
    expected = s.terms[["estimate", "se"]] * 1000.0**power
    if link == "log":
        expected.loc[0, "estimate"] += np.log(1000)
    np.testing.assert_allclose(ms.terms[["estimate", "se"]], expected, rtol=2e-3)
    in_ms = s.log_likelihood - len(rows) * np.log(1000)
    assert ms.log_likelihood == pytest.approx(in_ms, abs=1e-3)
    mean = np.exp(ms.terms.estimate[0]) if link == "log" else ms.terms.estimate[0] ** (1 / power)
    assert mean == pytest.approx(rows.rt.mean(), rel=0.05)


@pytest.mark.parametrize("seed", range(4))
def test_a_gamma_fits_error_is_like_that_of_the_readers_own_slopes(seed):
    rows = times(seed)
    slopes = rows.groupby("reader").apply(lambda own: np.polyfit(own.x, own.rt, 1)[0])
    fit = fit_model(TIMES, rows, options=FitOptions(family=("gamma", "identity")))
    assert fit.converged
    assert 0.8 < fit.terms.se[1] / slopes.sem() < 1.7


def test_all_that_is_made_of_a_gamma_fit_is_in_milliseconds():
    rows = times().assign(delay=lambda rows: 50.0 * (rows.index % 2))
    rows["rt"] += rows.delay
    formula = "rt ~ x + kind + offset(delay) + (1 | reader)"
    settings = {
        "tests": ("x",),
        "contrasts": (ContrastsSpec(of=("kind",), by=(), method="reference", adjust="none"),),
    }
    spec, ours = fitted(rows, formula, family="gamma", link="identity", residuals=True, **settings)
    theirs = r_table(f"""d <- read.delim('{spec.data}'); d$kind <- factor(d$kind, unique(d$kind))
        d <- transform(d, rt = rt / 400, delay = delay / 400)
        m <- lme4::glmer({formula}, d, Gamma('identity'))
        data.frame(b = 400 * lme4::fixef(m), chisq = anova(m, update(m, . ~ . - x))$Chisq[2])""")
    np.testing.assert_allclose(ours.estimate, theirs.b, atol=0.1)
    assert ours.chisq[1] == pytest.approx(theirs.chisq[0], abs=0.01)
    contrasts = read_table(spec.table("contrasts"))
    np.testing.assert_allclose(contrasts[["estimate", "se"]], ours[["estimate", "se"]][2:], 1e-6)
    assert read_table(spec.table("residuals")).fitted.mean() == pytest.approx(rows.rt.mean(), 0.02)
    assert_repeats(spec.script)


def test_a_double_bar_takes_the_correlations_out_of_a_factor():
    rows = times().sort_values("kind", kind="stable")
    spec, ours = fitted(rows, "rt ~ kind + (kind || reader) + (I(2 * (x + 1)) || item)")
    assert ours.formula[0] == "rt ~ kind + diag(kind | reader) + (I(2 * (x + 1)) || item)"
    by_hand = "(dummy(kind, 'b') + dummy(kind, 'c') || reader) + (I(2 * (x + 1)) || item)"
    theirs = fit_model(f"rt ~ kind + {by_hand}", rows)
    assert ours.log_likelihood[0] == pytest.approx(theirs.log_likelihood, abs=1e-3)
    np.testing.assert_allclose(ours.se, theirs.terms.se, rtol=0.01)
    assert_repeats(spec.script)


@pytest.mark.parametrize("structure", ["diag", "cs"])
def test_a_structured_covariance_goes_to_lme4(structure):
    formula = f"rt ~ x + {structure}(x | reader)"
    large, plain = (fit_model(formula, times(), engine=e) for e in ("crossproducts", "lme4"))
    assert (large.engine, large.converged, len(large.terms)) == ("lme4", True, 2)
    pd.testing.assert_frame_equal(large.terms, plain.terms)


def test_advice_on_scale_is_no_failure_to_converge():
    rows = times().assign(slow=lambda rows: 1.0 * (rows.rt > 400), size=lambda r: 300 + 100 * r.x)
    binomial = FitOptions(family=("binomial", "logit"))
    raw, scaled = (
        fit_model(f"slow ~ {term} + (1 | reader)", rows, options=binomial) for term in ("size", "x")
    )
    assert raw.converged and "the scale of size" in raw.warning and not scaled.warning
    assert raw.terms.p[1] == pytest.approx(scaled.terms.p[1], rel=0.02)


@pytest.mark.parametrize("formula", ["rt ~ log(x)", "rt ~ x + (sqrt(x) | reader)"])
def test_rows_are_never_lost_to_the_logarithm_of_a_z_score(formula):
    rows = times()
    fit = fit_model(formula, rows)
    assert fit.terms.empty and f"undefined in {sum(rows.x < 0)} of 384 rows" in fit.message
    assert fit_model("rt ~ ifelse(x > 0, x, NA)", rows).n == sum(rows.x > 0)


def test_a_fit_gets_past_a_saddle_at_which_all_of_lme4s_optimisers_stop():
    """With another reference level the model is the same, and plain lmer finds its optimum."""
    formula = "effect ~ architecture + (architecture + size | item)"
    cells = product("0123456789", ["srn", "lstm", "gru"], [-0.5, 0.5] * 2)
    rows = pd.DataFrame(cells, columns=["item", "architecture", "size"])
    rows["effect"] = np.random.default_rng(41).normal(0, 1, len(rows))
    rows.to_csv("rows.csv", index=False)
    plain = r_table(f"""rows <- read.csv("rows.csv")
        rows$architecture <- factor(rows$architecture, unique(rows$architecture))
        model <- suppressMessages(lme4::lmer({formula}, rows))
        data.frame(likelihood = c(logLik(model)))""")
    ours = fit_model(formula, rows)
    assert (ours.converged, ours.optimiser) == (True, "unbounded")
    assert ours.log_likelihood == pytest.approx(plain.likelihood[0], abs=1e-3)


@pytest.mark.parametrize("seed", [2, 7, 9])
def test_a_singular_fit_on_a_ridge_has_converged(seed):
    """Items do not differ at all in the reference level, so its correlations can be anything."""
    cells = product("0123456789", ["srn", "lstm", "gru"], range(3))
    rows = pd.DataFrame(cells, columns=["item", "architecture", "seed"])
    random = np.random.default_rng(seed)
    noise, items = pd.Series(random.normal(0, 1, len(rows))), random.normal(0, 1, 10)
    within = noise - noise.groupby([rows["item"], rows.architecture]).transform("mean")
    rows["effect"] = within.where(
        rows.architecture == "gru", noise + items[rows["item"].astype(int)]
    )
    ours = fit_model("effect ~ architecture + (architecture | item)", rows)
    rows.to_csv("rows.csv", index=False)
    plain = r_table("""rows <- read.csv("rows.csv")
        rows$lstm <- 1 * (rows$architecture == "lstm"); rows$srn <- 1 * (rows$architecture == "srn")
        model <- suppressMessages(lme4::lmer(effect ~ lstm + srn + (0 + lstm + srn | item), rows))
        data.frame(se = coef(summary(model))[, 2])""")
    assert ours.converged and ours.singular
    assert list(ours.terms.se) == pytest.approx(list(plain.se), rel=0.01)

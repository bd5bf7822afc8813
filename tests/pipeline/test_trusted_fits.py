"""A fit says that it converged only if that was checked, and its numbers hold in any unit."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from simreader.core.tables import read_table
from simreader.stats import lme4
from simreader.stats.lme4 import FitOptions, fit_model
from simreader.stats.specs import ContrastsSpec
from support.fitting import fit_rows, replaced_in_r
from support.plain_r import assert_script_repeats_fit, r_table

TIMES = "rt ~ x + kind + (x || reader) + (1 | item)"


def times(seed=0, readers=16, items=24):
    """Return simulated times in milliseconds, which rise by 15 with `x`, and by more for some readers."""
    random = np.random.default_rng(seed)
    reader, item = np.array(list(product(range(readers), range(items)))).T
    x = random.normal(size=len(reader))
    mean = 400 + random.normal(0, 50, readers)[reader] + random.normal(0, 15, items)[item]
    mean += random.normal(15, 15, readers)[reader] * x
    return pd.DataFrame(
        {
            "reader": [f"r{number}" for number in reader],
            "item": [f"i{number}" for number in item],
            "kind": random.choice(["a", "b", "c"], len(x)),
            "x": x,
            "rt": random.gamma(10, mean / 10),
        }
    )


@pytest.mark.parametrize(
    ("size", "formula"),
    [
        ({"readers": 50, "items": 200}, "rt ~ x + (1 | reader)"),
        ({}, "rt ~ x + (x + kind | reader)"),
    ],
    ids=["10,000 rows", "10 variance parameters"],
)
def test_a_search_that_stops_early_is_caught_where_lme4_would_not_look(size, formula):
    stops_at_once = """function(...) modifyList(original(...), list(optCtrl = list(), optimizer = function(
        fn, par, lower, control, ...) list(par = par, fval = fn(par), conv = 0)))"""
    with replaced_in_r("control_for", stops_at_once):
        fit = fit_model(formula, times(**size), engine="lme4")
    assert not fit.converged and "failed to converge" in fit.message


def test_cross_products_hand_a_false_optimum_to_lme4():
    rows = times()
    formula = "rt ~ x + (1 | reader)"
    sound = fit_model(formula, rows, engine="crossproducts")
    overshoots = """function(formula, data, reml) within(original(formula, data, reml), {
        theta <- 1.05 * theta; deviance <- evaluate_deviance(products, theta, reml)$deviance })"""
    with replaced_in_r("optimise_large", overshoots):
        fit = fit_model(formula, rows, engine="crossproducts")
    assert (sound.engine, fit.engine) == ("crossproducts", "lme4")
    assert "no clear minimum" in fit.message
    assert fit.log_likelihood == pytest.approx(sound.log_likelihood, abs=1e-5)


def test_a_gamma_fit_away_from_its_optimum_has_not_converged():
    stops_at_once = """function(...) modifyList(original(...), list(optimizer = rep(c(function(
        fn, par, lower, control, ...) list(par = par, fval = fn(par), conv = 0)), 2)))"""
    with replaced_in_r("control_for", stops_at_once):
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
    rows = times()
    formula = "rt ~ x + (1 | reader)"
    options = FitOptions(family=(family, link))
    ms = fit_model(formula, rows, options=options)
    seconds = fit_model(formula, rows.assign(rt=rows.rt / 1000), options=options)
    assert ms.converged and seconds.converged
    expected = seconds.terms[["estimate", "se"]] * 1000.0**power
    if link == "log":
        expected.loc[0, "estimate"] += np.log(1000)
    np.testing.assert_allclose(ms.terms[["estimate", "se"]], expected, rtol=2e-3)
    in_ms = seconds.log_likelihood - len(rows) * np.log(1000)
    assert ms.log_likelihood == pytest.approx(in_ms, abs=1e-3)
    mean = np.exp(ms.terms.estimate[0]) if link == "log" else ms.terms.estimate[0] ** (1 / power)
    assert mean == pytest.approx(rows.rt.mean(), rel=0.05)


@pytest.mark.parametrize("seed", range(4))
def test_a_gamma_fits_error_is_like_that_of_the_readers_own_slopes(seed):
    rows = times(seed)
    slopes = rows.groupby("reader").apply(lambda trials: np.polyfit(trials.x, trials.rt, 1)[0])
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
    spec, table = fit_rows(
        rows, formula, family="gamma", link="identity", residuals=True, **settings
    )
    plain = r_table(f"""d <- read.delim('{spec.data}'); d$kind <- factor(d$kind, unique(d$kind))
        d <- transform(d, rt = rt / 400, delay = delay / 400)
        m <- lme4::glmer({formula}, d, Gamma('identity'))
        data.frame(b = 400 * lme4::fixef(m), chisq = anova(m, update(m, . ~ . - x))$Chisq[2])""")
    np.testing.assert_allclose(table.estimate, plain.b, atol=0.1)
    assert table.chisq[1] == pytest.approx(plain.chisq[0], abs=0.01)
    contrasts = read_table(spec.table("contrasts"))
    np.testing.assert_allclose(contrasts[["estimate", "se"]], table[["estimate", "se"]][2:], 1e-6)
    assert read_table(spec.table("residuals")).fitted.mean() == pytest.approx(rows.rt.mean(), 0.02)
    assert_script_repeats_fit(spec.script)


def test_a_double_bar_takes_the_correlations_out_of_a_factor():
    rows = times().sort_values("kind", kind="stable")
    spec, table = fit_rows(rows, "rt ~ kind + (kind || reader) + (I(2 * (x + 1)) || item)")
    assert table.formula[0] == "rt ~ kind + diag(kind | reader) + (I(2 * (x + 1)) || item)"
    by_hand = "(dummy(kind, 'b') + dummy(kind, 'c') || reader) + (I(2 * (x + 1)) || item)"
    plain = fit_model(f"rt ~ kind + {by_hand}", rows)
    assert table.log_likelihood[0] == pytest.approx(plain.log_likelihood, abs=1e-3)
    np.testing.assert_allclose(table.se, plain.terms.se, rtol=0.01)
    assert_script_repeats_fit(spec.script)


@pytest.mark.parametrize("structure", ["diag", "cs"])
def test_a_structured_covariance_goes_to_lme4(structure):
    formula = f"rt ~ x + {structure}(x | reader)"
    large = fit_model(formula, times(), engine="crossproducts")
    plain = fit_model(formula, times(), engine="lme4")
    assert (large.engine, large.converged, len(large.terms)) == ("lme4", True, 2)
    pd.testing.assert_frame_equal(large.terms, plain.terms)


def test_advice_on_scale_is_no_failure_to_converge():
    rows = times().assign(
        slow=lambda rows: (rows.rt > 400).astype(float), size=lambda rows: 300 + 100 * rows.x
    )
    binomial = FitOptions(family=("binomial", "logit"))
    raw = fit_model("slow ~ size + (1 | reader)", rows, options=binomial)
    scaled = fit_model("slow ~ x + (1 | reader)", rows, options=binomial)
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
    fit = fit_model(formula, rows)
    assert (fit.converged, fit.optimiser) == (True, "unbounded")
    assert fit.log_likelihood == pytest.approx(plain.likelihood[0], abs=1e-3)


@pytest.mark.parametrize("seed", [2, 7, 9])
def test_a_singular_fit_on_a_ridge_has_converged(seed):
    """Items do not differ at all in the reference level, so its correlations can be anything."""
    cells = product("0123456789", ["srn", "lstm", "gru"], range(3))
    rows = pd.DataFrame(cells, columns=["item", "architecture", "seed"])
    random = np.random.default_rng(seed)
    noise = pd.Series(random.normal(0, 1, len(rows)))
    items = random.normal(0, 1, 10)
    within = noise - noise.groupby([rows["item"], rows.architecture]).transform("mean")
    rows["effect"] = within.where(
        rows.architecture == "gru", noise + items[rows["item"].astype(int)]
    )
    fit = fit_model("effect ~ architecture + (architecture | item)", rows)
    rows.to_csv("rows.csv", index=False)
    plain = r_table("""rows <- read.csv("rows.csv")
        rows$lstm <- 1 * (rows$architecture == "lstm"); rows$srn <- 1 * (rows$architecture == "srn")
        model <- suppressMessages(lme4::lmer(effect ~ lstm + srn + (0 + lstm + srn | item), rows))
        data.frame(se = coef(summary(model))[, 2])""")
    assert fit.converged and fit.singular
    assert list(fit.terms.se) == pytest.approx(list(plain.se), rel=0.01)


@pytest.mark.parametrize("reml", [True, False])
@pytest.mark.parametrize(
    "random_terms",
    [
        "(1 + x | reader) + (1 | word)",
        "(x || reader) + (1 | word)",
        "(1 | word)",
        "(1 + x | reader)",
    ],
)
def test_the_fit_for_many_rows_is_lmers_own(monkeypatch, random_terms, reml):
    random = np.random.default_rng(1)
    reader = random.integers(15, size=900)
    word = random.integers(60, size=900)
    x = random.normal(size=900)
    y = 300 + random.normal(0, 30, 15)[reader]
    y += random.normal(5, 9, 15)[reader] * x
    y += random.normal(0, 15, 60)[word]
    y += random.normal(0, 30, 900)
    data = pd.DataFrame(
        {
            "reader": reader.astype(str),
            "word": word.astype(str),
            "x": x,
            "a": list("pqr") * 300,
            "y": y,
        }
    )
    formula = f"y ~ x + a + {random_terms}"
    plain = fit_model(formula, data, reml=reml, tests=["x", "a"])
    monkeypatch.setattr(lme4, "LARGE", 0)
    quick = fit_model(formula, data, reml=reml, tests=["x", "a"])
    assert len(plain.terms) == 4
    assert not quick.terms.equals(plain.terms), "both took the same path"
    pd.testing.assert_frame_equal(quick.terms, plain.terms, rtol=2e-3, atol=1e-8)
    assert quick.log_likelihood == pytest.approx(plain.log_likelihood, abs=1e-5)
    assert (quick.converged, quick.singular, quick.n) == (plain.converged, plain.singular, 900)

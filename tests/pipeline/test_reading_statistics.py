"""The statistics that reading times need, against plain R and against their plain versions."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from simreader.experiments.reading_times.comparison.cross_validation import FOLDS, held_out_loglik
from simreader.stats.lme4 import fit_model, fit_smooth
from simreader.stats.pooling import holm_adjust, permutation_p_values
from support.plain_r import r_table


def test_likelihood_ratios_of_factors_and_reml_fits():
    random = np.random.default_rng(0)
    data = pd.DataFrame(
        {
            "y": random.normal(size=90),
            "a": list("pqr") * 30,
            "g": list("abcdefghi") * 10,
            "x": random.normal(size=90),
        }
    )
    terms = fit_model("y ~ a + x + (1 | g)", data, reml=True, tests=["a"]).terms
    full = fit_model("y ~ a + x + (1 | g)", data, reml=False)
    reduced = fit_model("y ~ x + (1 | g)", data, reml=False)
    chisq = 2 * (full.log_likelihood - reduced.log_likelihood)
    expected = [np.nan, chisq, chisq, np.nan]
    assert terms.chisq.tolist() == pytest.approx(expected, nan_ok=True, abs=1e-4)
    assert terms.chisq_df[1] == 2


def test_cross_products_take_words_within_spellings():
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"token": np.arange(1200) // 8, "reader": np.arange(1200) % 8})
    rows["word"] = rows.token % 23
    rows["x"] = random.normal(size=150)[rows.token]
    rows["y"] = random.normal(size=1200) + rows.x * random.normal(size=8)[rows.reader]
    for grouping in ("token", "word", "reader"):
        rows["y"] += random.normal(size=150)[rows[grouping]]
    rows = rows.sample(frac=0.7, random_state=0)
    formula = "y ~ x + (1 + x || reader) + (1 | word) + (1 | token)"
    plain = fit_model(formula, rows, engine="lme4")
    quick = fit_model(formula, rows, engine="crossproducts")
    assert quick.engine == "crossproducts"
    columns = ["estimate", "se", "df"]
    np.testing.assert_allclose(quick.terms[columns], plain.terms[columns], rtol=2e-3)


def test_a_smooth_is_mgcvs_own_with_an_intercept_for_each_spelling():
    random = np.random.default_rng(0)
    words = pd.DataFrame({"g0": random.zipf(1.5, 400) % 40})
    words["weight"] = random.uniform(0.5, 1.5, 400)
    words["surprisal"] = random.uniform(0, 12, 40)[words.g0] + random.normal(0, 1, 400)
    words["y"] = random.normal(0, 20, 40)[words.g0] + random.normal(0, 10, 400) / words.weight**0.5
    without_intercepts, _ = fit_smooth("y ~ 1", words, "surprisal")
    assert without_intercepts["p_nonlinear"] < 1e-4
    with_intercepts, _ = fit_smooth("y ~ 1 + (1 | g0)", words, "surprisal")
    assert with_intercepts["p_nonlinear"] > 0.05

    words["y"] += 2 * (words.surprisal - 6) ** 2
    summary, curve = fit_smooth("y ~ 1 + (1 | g0)", words, "surprisal")
    words.to_csv("d.csv")
    curve.to_csv("curve.csv")
    mgcv = r_table("""d <- transform(read.csv('d.csv'), g0 = factor(g0))
        m <- mgcv::gam(y ~ s(surprisal) + s(g0, bs = 're'), data = d, weights = weight, method = 'REML')
        grid <- data.frame(surprisal = read.csv('curve.csv')$x, g0 = d$g0[1])
        as.data.frame(predict(m, grid, se.fit = TRUE, exclude = 's(g0)'))""")
    assert summary["p_nonlinear"] < 1e-4
    np.testing.assert_allclose(curve.estimate, mgcv.fit, atol=0.3)
    np.testing.assert_allclose(curve.ci_high - curve.estimate, 1.96 * mgcv["se.fit"], rtol=0.03)


@pytest.mark.parametrize("logistic", [False, True])
def test_held_out_likelihood_is_that_of_plain_r(logistic):
    random = np.random.default_rng(0)
    rows = pd.DataFrame(product("abcd", range(30), range(5)), columns=["reader", "sentence", "n"])
    rows[["x", "z"]] = random.normal(size=(len(rows), 2))
    signal = rows.x + (rows.reader == "a") + random.logistic(size=len(rows))
    rows["rt"] = (signal > 0).astype(float) if logistic else signal
    rows["fold"] = np.random.RandomState(1).permutation(30)[rows.sentence] % FOLDS
    rows.to_csv("rows.csv")
    family = "binomial" if logistic else "gaussian"
    density = "dbinom(d$rt, 1, at, TRUE)" if logistic else "dnorm(d$rt, at, sigma(m), TRUE)"
    glm = r_table(f"""d <- read.csv('rows.csv'); out <- 0 * d$rt
        for (k in 0:9) {{
          m <- glm(rt ~ reader + x * z, {family}, d[d$fold != k, ])
          at <- predict(m, d, type = 'response'); out[d$fold == k] <- {density}[d$fold == k]
        }}; data.frame(out)""")
    np.testing.assert_allclose(held_out_loglik(rows, "rt ~ x * z", logistic), glm.out, atol=1e-6)


def test_too_few_rows_give_no_likelihood_rather_than_a_huge_one():
    rows = pd.DataFrame({"sentence": [1, 1, 2, 2], "x": [0.1, 0.7, 0.3, 1.9], "rt": [3, 9, 4, 5]})
    assert np.isnan(held_out_loglik(rows, "rt ~ x")).all()
    assert np.isfinite(held_out_loglik(rows, "rt ~ 1")).all()


def test_permutations_give_the_exact_p():
    random = np.random.default_rng(1)
    samples = [pd.Series(random.normal(shift, 1, 10)) for shift in (0, 0.3, 0.6, 1)]
    all_signs = np.array(list(product((-1, 1), repeat=10)))
    exact = [(abs(all_signs @ sample) >= abs(sample.sum()) - 1e-9).mean() for sample in samples]
    assert permutation_p_values(samples) == pytest.approx(exact, abs=0.015)


def test_holms_adjustment_is_that_of_r():
    p = pd.Series([0.04, 0.001, np.nan, 0.03, 0.5])
    adjusted_by_r = r_table("data.frame(p = p.adjust(c(.04, .001, NA, .03, .5)))").p
    np.testing.assert_allclose(holm_adjust(p), adjusted_by_r)

"""Families, codings, contrasts, smooths and residuals agree with plain R.

In the simulated data, `a` has an effect and `b` has none.
"""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from simreader.core.tables import read_table
from simreader.stats.lme4 import fit_smooth
from simreader.stats.specs import Coding, ContrastsSpec
from support.fitting import fit_rows
from support.helpers import BY_CHANCE
from support.plain_r import assert_script_repeats_fit, r_table

MEANS = {"low": 0, "mid": 0, "high": 0.8}
ORDER = (("a", tuple(MEANS)),)
READ = "d <- read.csv('d.csv'); d$a <- factor(d$a, c('low', 'mid', 'high'));"
FORMULA = "y ~ a + b + (1 | reader)"


def simulated(draw=lambda random, mean: random.normal(mean)):
    random = np.random.default_rng(0)
    cells = product(map("r{}".format, range(16)), MEANS, "pq", range(12))
    rows = pd.DataFrame(cells, columns=["reader", "a", "b", "n"]).sample(frac=0.9, random_state=0)
    rows = rows.sort_index()
    mean = rows.a.map(MEANS) + random.normal(0, 0.4, 16)[pd.factorize(rows.reader)[0]]
    rows["y"] = draw(random, mean)
    rows.to_csv("d.csv")
    return rows


def assert_same(table, plain, **columns):
    for name, name_in_r in columns.items():
        np.testing.assert_allclose(
            table[name], plain[name_in_r], rtol=2e-3, atol=2e-5, err_msg=name
        )


def assert_found(row, planted):
    assert abs(row.estimate - planted) < 3.9 * row.se and (row.p < BY_CHANCE) == bool(planted)


@pytest.mark.parametrize(
    ("family", "link", "in_r", "draw"),
    [
        (
            "auto",
            None,
            "binomial",
            lambda random, mean: (mean > random.logistic(size=len(mean))).astype(float),
        ),
        ("poisson", None, "poisson", lambda random, mean: random.poisson(np.exp(mean))),
        ("gamma", "log", "Gamma('log')", lambda random, mean: random.gamma(4, np.exp(mean) / 4)),
    ],
    ids=["binomial", "poisson", "gamma"],
)
def test_a_family_is_glmers_and_finds_what_was_planted(family, link, in_r, draw):
    spec, table = fit_rows(simulated(draw), FORMULA, family=family, link=link, tests=("b",))
    plain = r_table(f"""{READ} m <- lme4::glmer({FORMULA}, d, {in_r})
        data.frame(setNames(data.frame(coef(summary(m))), c('b', 'se', 'z', 'p')),
                   chisq = anova(m, update(m, . ~ . - b))$Chisq[2])""")
    assert_same(table, plain, estimate="b", se="se", p="p")
    assert table.chisq[3] == pytest.approx(plain.chisq[0], abs=1e-3)
    for place, planted in {1: 0, 2: 0.8, 3: 0}.items():
        assert_found(table.iloc[place], planted)
    assert in_r.partition("(")[0].lower() in table.method[0]
    if family == "auto":
        assert_script_repeats_fit(spec.script)


def test_a_senseless_binomial_fit_says_why():
    rows = simulated()
    _, table = fit_rows(rows, FORMULA, family="binomial")
    assert "needs a response of 0s and 1s" in table.message[0]
    certain = rows.assign(y=(rows.a == "high").astype(float))
    _, table = fit_rows(certain, "y ~ a", family="binomial")
    assert "predicted perfectly" in table.warning[0]


@pytest.mark.parametrize(
    ("coding", "in_r", "planted"),
    [
        (Coding(column="a", scheme="sum"), "contr.sum(3)", [-0.8 / 3] * 2),
        (Coding(column="a", scheme="helmert"), "contr.helmert(3) %*% diag(1 / 2:3)", [0, 0.8]),
        (Coding(column="a", scheme="successive"), "MASS::contr.sdif(3)", [0, 0.8]),
        (
            Coding(
                column="a",
                scheme="",
                differences=(("ends", "high - low"), ("middle", "(low + high) / 2 - mid")),
            ),
            "MASS::ginv(rbind(c(-1, 0, 1), c(.5, -1, .5)))",
            [0.8, 0.4],
        ),
    ],
    ids=["sum", "helmert", "successive", "own"],
)
def test_a_coding_is_rs_whatever_the_order_of_the_rows(coding, in_r, planted):
    spec, table = fit_rows(
        simulated()[::-1], "y ~ a + (1 | reader)", coding=(coding,), levels=ORDER
    )
    plain = r_table(f"""{READ} contrasts(d$a) <- {in_r}
        coef(summary(lmerTest::lmer(y ~ a + (1 | reader), d)))""")
    assert_same(table, plain, estimate="Estimate", se="Std. Error", df="df")
    for place, effect in enumerate(planted, 1):
        assert_found(table.iloc[place], effect)
    if not coding.scheme:
        assert_script_repeats_fit(spec.script)


def test_contrasts_are_those_of_emmeans():
    contrasts = (
        ContrastsSpec(of=("a",), by=(), method="pairwise", adjust="tukey"),
        ContrastsSpec(of=("a",), by=("b",), method="consecutive", adjust="holm"),
    )
    spec, _ = fit_rows(simulated(), "y ~ a * b + (1 | reader)", contrasts=contrasts)
    plain = r_table(f"""{READ} library(emmeans); emm_options(lmer.df = 'satterthwaite')
        m <- lmerTest::lmer(y ~ a * b + (1 | reader), d)
        simple <- data.frame(summary(contrast(emmeans(m, ~ a | b), 'consec'), adjust = 'none'))
        simple$p.value <- p.adjust(simple$p.value); simple$b <- NULL
        rbind(data.frame(pairs(emmeans(m, 'a'))), simple)""")
    table = read_table(spec.table("contrasts"))
    assert list(table.term) == list(plain.contrast) and list(table.tests) == [3] * 3 + [4] * 4
    assert_same(table, plain, estimate="estimate", se="SE", df="df", p="p.value")
    for place, planted in enumerate([0, -0.8, -0.8, 0, 0.8, 0, 0.8]):
        assert_found(table.iloc[place], planted)


def test_a_contrast_that_cannot_be_made_says_why():
    contrasts = [
        ContrastsSpec(of=(name,), by=(), method="pairwise", adjust="holm") for name in ("b", "n")
    ]
    spec, _ = fit_rows(simulated(), "y ~ a + n", contrasts=tuple(contrasts))
    first, second = read_table(spec.table("contrasts")).message
    assert "not among the fixed effects" in first and "is a number" in second


def test_residuals_are_lmers():
    spec, _ = fit_rows(simulated(), FORMULA, residuals=True)
    plain = r_table(f"""{READ} m <- lme4::lmer({FORMULA}, d); r <- resid(m)
        data.frame(fitted = fitted(m), r = r / sd(r), q = qqnorm(r, plot.it = FALSE)$x)[order(r), ]""")
    table = read_table(spec.table("residuals"))
    assert_same(table, plain, fitted="fitted", residual="r", normal="q")


@pytest.mark.parametrize("bend", [0, 0.4])
def test_a_smooth_is_mgcvs_and_tells_a_curve_from_a_line(bend):
    random = np.random.default_rng(0)
    rows = pd.DataFrame(
        {"bits": random.uniform(0, 20, 400), "x": random.normal(size=400), "weight": 1.0}
    )
    rows["y"] = 3 * rows.bits + bend * rows.bits**2 + 9 * rows.x + random.normal(0, 10, 400)
    statistics, curve = fit_smooth("y ~ x", rows, "bits")
    rows.to_csv("d.csv")
    plain = r_table("""d <- read.csv('d.csv'); m <- mgcv::gam(y ~ x + s(bits), data = d, method = 'REML')
        at <- data.frame(x = mean(d$x), bits = seq(min(d$bits), quantile(d$bits, .99), length.out = 60))
        data.frame(predict(m, at, se.fit = TRUE)) |> transform(low = fit - 1.959964 * se.fit)""")
    assert_same(curve, plain, estimate="fit", ci_low="low")
    assert max(abs(curve.estimate - 3 * curve.x - bend * curve.x**2)) < 6
    assert statistics["p"] < BY_CHANCE and (statistics["p_nonlinear"] < BY_CHANCE) == bool(bend)

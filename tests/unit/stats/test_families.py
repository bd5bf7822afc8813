"""Families, coding, contrasts, smooths and residuals: each against plain R, on simulated data in
which `a` has an effect and `b` has none."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from simreader.core.tables import read_table, write_table
from simreader.stats.fits import fit_table
from simreader.stats.lme4 import fit_smooth
from simreader.stats.specs import Coding, ContrastsSpec, FitSpec
from support.helpers import BY_CHANCE
from support.plain_r import assert_repeats, r_table

MEANS = {"low": 0, "mid": 0, "high": 0.8}
ORDER = (("a", tuple(MEANS)),)
READ = "d <- read.csv('d.csv'); d$a <- factor(d$a, c('low', 'mid', 'high'));"
FORMULA = "y ~ a + b + (1 | reader)"


def simulated(draw=lambda chance, at: chance.normal(at)):
    chance = np.random.default_rng(0)
    cells = product(map("r{}".format, range(16)), MEANS, "pq", range(12))
    rows = pd.DataFrame(cells, columns=["reader", "a", "b", "n"]).sample(frac=0.9, random_state=0)
    rows = rows.sort_index()
    at = rows.a.map(MEANS) + chance.normal(0, 0.4, 16)[pd.factorize(rows.reader)[0]]
    rows["y"] = draw(chance, at)
    rows.to_csv("d.csv")
    return rows


def fitted(rows, formula=FORMULA, **settings):
    write_table(data := Path("results/study/tables/effects.tsv"), rows, ["Simulated"])
    spec = FitSpec(study="study", name="fit", notes=(), data=str(data), formula=formula, **settings)
    fit_table(spec)
    return spec, read_table(spec.table())


def assert_same(ours, theirs, **columns):
    for name, other in columns.items():
        np.testing.assert_allclose(ours[name], theirs[other], rtol=2e-3, atol=2e-5, err_msg=name)


def assert_found(row, planted):
    assert abs(row.estimate - planted) < 3.9 * row.se and (row.p < BY_CHANCE) == bool(planted)


@pytest.mark.parametrize(
    ("family", "link", "in_r", "draw"),
    [
        ("auto", None, "binomial", lambda chance, at: 1.0 * (at > chance.logistic(size=len(at)))),
        ("poisson", None, "poisson", lambda chance, at: chance.poisson(np.exp(at))),
        ("gamma", "log", "Gamma('log')", lambda chance, at: chance.gamma(4, np.exp(at) / 4)),
    ],
    ids=["binomial", "poisson", "gamma"],
)
def test_a_family_is_glmers_and_finds_what_was_planted(family, link, in_r, draw):
    spec, ours = fitted(simulated(draw), family=family, link=link, tests=("b",))
    theirs = r_table(f"""{READ} m <- lme4::glmer({FORMULA}, d, {in_r})
        data.frame(setNames(data.frame(coef(summary(m))), c('b', 'se', 'z', 'p')),
                   chisq = anova(m, update(m, . ~ . - b))$Chisq[2])""")
    assert_same(ours, theirs, estimate="b", se="se", p="p")
    assert ours.chisq[3] == pytest.approx(theirs.chisq[0], abs=1e-3)
    for place, planted in {1: 0, 2: 0.8, 3: 0}.items():
        assert_found(ours.iloc[place], planted)
    assert in_r.partition("(")[0].lower() in ours.method[0]
    if family == "auto":
        assert_repeats(spec.script)


def test_a_senseless_binomial_fit_says_why():
    rows = simulated()
    assert "needs a response of 0s and 1s" in fitted(rows, family="binomial")[1].message[0]
    certain = rows.assign(y=1.0 * (rows.a == "high"))
    assert "predicted perfectly" in fitted(certain, "y ~ a", family="binomial")[1].warning[0]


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
    spec, ours = fitted(simulated()[::-1], "y ~ a + (1 | reader)", coding=(coding,), levels=ORDER)
    theirs = r_table(f"""{READ} contrasts(d$a) <- {in_r}
        coef(summary(lmerTest::lmer(y ~ a + (1 | reader), d)))""")
    assert_same(ours, theirs, estimate="Estimate", se="Std. Error", df="df")
    for place, value in enumerate(planted, 1):
        assert_found(ours.iloc[place], value)
    if not coding.scheme:
        assert_repeats(spec.script)


def test_contrasts_are_those_of_emmeans():
    asked = (
        ContrastsSpec(of=("a",), by=(), method="pairwise", adjust="tukey"),
        ContrastsSpec(of=("a",), by=("b",), method="consecutive", adjust="holm"),
    )
    spec, _ = fitted(simulated(), "y ~ a * b + (1 | reader)", contrasts=asked)
    theirs = r_table(f"""{READ} library(emmeans); emm_options(lmer.df = 'satterthwaite')
        m <- lmerTest::lmer(y ~ a * b + (1 | reader), d)
        simple <- data.frame(summary(contrast(emmeans(m, ~ a | b), 'consec'), adjust = 'none'))
        simple$p.value <- p.adjust(simple$p.value); simple$b <- NULL
        rbind(data.frame(pairs(emmeans(m, 'a'))), simple)""")
    ours = read_table(spec.table("contrasts"))
    assert list(ours.term) == list(theirs.contrast) and list(ours.tests) == [3] * 3 + [4] * 4
    assert_same(ours, theirs, estimate="estimate", se="SE", df="df", p="p.value")
    for place, planted in enumerate([0, -0.8, -0.8, 0, 0.8, 0, 0.8]):
        assert_found(ours.iloc[place], planted)


def test_a_contrast_that_cannot_be_made_says_why():
    asked = [
        ContrastsSpec(of=(name,), by=(), method="pairwise", adjust="holm") for name in ("b", "n")
    ]
    spec, _ = fitted(simulated(), "y ~ a + n", contrasts=tuple(asked))
    first, second = read_table(spec.table("contrasts")).message
    assert "not among the fixed effects" in first and "is a number" in second


def test_residuals_are_lmers():
    spec, _ = fitted(simulated(), residuals=True)
    theirs = r_table(f"""{READ} m <- lme4::lmer({FORMULA}, d); r <- resid(m)
        data.frame(fitted = fitted(m), r = r / sd(r), q = qqnorm(r, plot.it = FALSE)$x)[order(r), ]""")
    ours = read_table(spec.table("residuals"))
    assert_same(ours, theirs, fitted="fitted", residual="r", normal="q")


@pytest.mark.parametrize("bend", [0, 0.4])
def test_a_smooth_is_mgcvs_and_tells_a_curve_from_a_line(bend):
    chance = np.random.default_rng(0)
    rows = pd.DataFrame(
        {"bits": chance.uniform(0, 20, 400), "x": chance.normal(size=400), "weight": 1.0}
    )
    rows["y"] = 3 * rows.bits + bend * rows.bits**2 + 9 * rows.x + chance.normal(0, 10, 400)
    facts, curve = fit_smooth("y ~ x", rows, "bits")
    rows.to_csv("d.csv")
    theirs = r_table("""d <- read.csv('d.csv'); m <- mgcv::gam(y ~ x + s(bits), data = d, method = 'REML')
        at <- data.frame(x = mean(d$x), bits = seq(min(d$bits), quantile(d$bits, .99), length.out = 60))
        data.frame(predict(m, at, se.fit = TRUE)) |> transform(low = fit - 1.959964 * se.fit)""")
    assert_same(curve, theirs, estimate="fit", ci_low="low")
    assert max(abs(curve.estimate - 3 * curve.x - bend * curve.x**2)) < 6
    assert facts["p"] < BY_CHANCE and (facts["p_nonlinear"] < BY_CHANCE) == bool(bend)

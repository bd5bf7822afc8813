"""Seeded random designs, fitted by us and by `lmer` and `anova` in an R of their own.

`./run test -m slow tests/test_against_lmer.py` runs all 200.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from simreader.stats.lme4 import LARGE, fit_model

RANDOM = [
    "(1 | reader)",
    "(1 | reader) + (1 | item)",
    "(x | reader) + (1 | item)",
    "(x || reader) + (1 | item)",
    "(1 | reader) + (0 + z | reader)",
    "(kind | item) + (1 | reader)",
    "(1 | half/reader)",
]
FIXED = ["x + kind", "x * kind + z", "x + z + I(z^2)", "x + kind + kind:z"]
PLAIN_R = """
suppressMessages(library(lmerTest))
# As lme4's manual advises, a fit that warns is made again with another optimiser.
fit <- function(formula, reml) tryCatch(
  lmer(formula, data, REML = reml),
  warning = function(w) lmer(formula, data, REML = reml, control = lmerControl("bobyqa"))
)
for (seed in commandArgs(TRUE)) {
  data <- read.csv(paste0(seed, ".csv"), stringsAsFactors = TRUE)
  given <- readLines(paste0(seed, ".txt"))
  formula <- as.formula(given[1])
  model <- fit(formula, as.logical(given[2]))
  ratio <- anova(fit(update(formula, paste(". ~ . -", given[3])), FALSE), fit(formula, FALSE))
  write.csv(data.frame(
    coef(summary(model))[, 1:2], chisq = ratio$Chisq[2], likelihood = as.numeric(logLik(model)),
    full = ratio$logLik[2]
  ), paste0(seed, ".r.csv"))
}
"""


def design(seed):
    """Odd seeds lie past the row count from which cross-products are used. A variance can be 0."""
    chance = np.random.default_rng(seed)
    count = chance.integers(LARGE, 7000) if seed % 2 else chance.integers(150, LARGE)
    readers, items = chance.integers(8, 40, 2)
    reader, item, kind = (chance.integers(0, n, count) for n in (readers, items, 2 + seed % 3 // 2))
    x, z = chance.normal(size=(2, count))

    def by(group):
        return chance.normal(0, chance.choice([0, 0.1, 0.5, 1]), group.max() + 1)[group]

    y = by(reader) + by(item) + (chance.normal(0, 0.2) + by(reader) / 2) * x + 0.1 * kind
    labels = {"reader": reader, "item": item, "kind": kind, "half": reader % 4}
    data = pd.DataFrame(
        {name: pd.Categorical([f"l{n}" for n in each]) for name, each in labels.items()}
    )
    data = data.assign(x=x, z=z, y=(y + chance.normal(size=count)) * chance.choice([0.1, 1, 50]))
    fixed = chance.choice(FIXED)
    term = "x:kind" if "*" in fixed else "x"
    return data, f"y ~ {fixed} + {chance.choice(RANDOM)}", bool(chance.integers(2)), term


@pytest.mark.parametrize(
    "seeds",
    [
        range(10),
        *(pytest.param(range(n, n + 19), marks=pytest.mark.slow) for n in range(10, 200, 19)),
    ],
    ids=str,
)
def test_estimates_errors_and_ratios_equal_plain_lmer(seeds):
    designs = {seed: design(seed) for seed in seeds}
    for seed, (data, *given) in designs.items():
        data.to_csv(f"{seed}.csv", index=False)
        Path(f"{seed}.txt").write_text("".join(f"{each}\n" for each in given))
    Path("plain.R").write_text(PLAIN_R)
    rscript = Path(sys.executable).with_name("Rscript")
    subprocess.run(
        [rscript, "--vanilla", "plain.R", *map(str, seeds)], check=True, capture_output=True
    )
    engines, rows = set(), []
    for seed, (data, formula, reml, term) in designs.items():
        ours, theirs = (
            fit_model(formula, data, reml, [term]),
            pd.read_csv(f"{seed}.r.csv", index_col=0),
        )
        engines.add(ours.engine)
        assert list(ours.terms.term) == list(theirs.index)
        errors = theirs["Std..Error"].to_numpy()
        rows.append({
            "seed": seed, "engine": ours.engine, "optimiser": ours.optimiser,
            "estimate": (abs(ours.terms.estimate - theirs.Estimate.to_numpy()) / errors).max(),
            "se": abs(ours.terms.se / errors - 1).max(),
            "chisq": abs(ours.terms.chisq.max() - theirs.chisq.iloc[0]),
            "better": ours.log_likelihood - theirs.likelihood.iloc[0],
        })  # fmt: skip
    gaps = pd.DataFrame(rows)
    gaps.to_csv("gaps.csv")
    assert engines == {"lme4", "crossproducts"}
    assert gaps.query("estimate > 1e-3 or se > 2e-3 or chisq > 1e-2 or better < -1e-3").empty, gaps


def test_a_fit_that_does_not_converge_is_retried_and_says_with_what():
    data, formula, reml, _ = design(14)
    fitted = fit_model(formula, data, reml)
    assert (fitted.converged, fitted.optimiser) == (True, "bobyqa")

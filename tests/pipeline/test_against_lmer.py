"""Our fits of seeded random designs equal those of `lmer` and `anova` in an R of their own.

`./run test -m slow tests/pipeline/test_against_lmer.py` runs all 200.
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
if (commandArgs(TRUE)[1] == "best") fit <- function(formula, reml) {
  names <- c("nloptwrap", "bobyqa", "Nelder_Mead", "nlminbwrap")
  fits <- lapply(names, function(name) lmer(formula, data, REML = reml, control = lmerControl(name)))
  fits[[which.max(sapply(fits, logLik))]]
}
for (seed in commandArgs(TRUE)[-1]) {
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
    random = np.random.default_rng(seed)
    count = random.integers(LARGE, 7000) if seed % 2 else random.integers(150, LARGE)
    readers, items = random.integers(8, 40, 2)
    reader = random.integers(0, readers, count)
    item = random.integers(0, items, count)
    kind = random.integers(0, 3 if seed % 3 == 2 else 2, count)
    x, z = random.normal(size=(2, count))

    def effects_of(group):
        return random.normal(0, random.choice([0, 0.1, 0.5, 1]), group.max() + 1)[group]

    y = (
        effects_of(reader)
        + effects_of(item)
        + (random.normal(0, 0.2) + effects_of(reader) / 2) * x
        + 0.1 * kind
    )
    labels = {"reader": reader, "item": item, "kind": kind, "half": reader % 4}
    data = pd.DataFrame()
    for name, numbers in labels.items():
        data[name] = pd.Categorical([f"l{number}" for number in numbers])
    data = data.assign(x=x, z=z, y=(y + random.normal(size=count)) * random.choice([0.1, 1, 50]))
    fixed = random.choice(FIXED)
    term = "x:kind" if "*" in fixed else "x"
    formula = f"y ~ {fixed} + {random.choice(RANDOM)}"
    reml = bool(random.integers(2))
    return data, formula, reml, term


@pytest.mark.parametrize(
    "seeds",
    [
        (0, 1, 2, 3, 4, 5, 14, 96),  # in the last two, a search stops short on a boundary
        *(pytest.param(range(n, n + 20), marks=pytest.mark.slow) for n in range(0, 200, 20)),
    ],
    ids=str,
)
def test_estimates_errors_and_ratios_equal_plain_lmer(seeds):
    """Plain `lmer` can stop short on a boundary. Then ours must equal the best of its optimisers."""
    fits = {}
    for seed in seeds:
        data, formula, reml, term = design(seed)
        data.to_csv(f"{seed}.csv", index=False)
        Path(f"{seed}.txt").write_text(f"{formula}\n{reml}\n{term}\n")
        fits[seed] = fit_model(formula, data, reml=reml, tests=[term])
    assert {fit.engine for fit in fits.values()} == {"lme4", "crossproducts"}
    unequal = unequal_to("plain", fits)
    print("unequal to plain lmer:", list(unequal))
    assert len(unequal) <= 2
    assert not unequal_to("best", {seed: fits[seed] for seed in unequal})


def unequal_to(way, fits):
    """Return the gaps of the fits that differ from R's, whose `way` is "plain" or "best"."""
    Path("plain.R").write_text(PLAIN_R)
    command = [Path(sys.executable).with_name("Rscript"), "--vanilla", "plain.R", way]
    subprocess.run([*command, *map(str, fits)], check=True, capture_output=True)
    unequal = {}
    for seed, fit in fits.items():
        plain = pd.read_csv(f"{seed}.r.csv", index_col=0)
        assert list(fit.terms.term) == list(plain.index)
        errors = plain["Std..Error"].to_numpy()
        gaps = [
            (abs(fit.terms.estimate - plain.Estimate.to_numpy()) / errors).max(),
            abs(fit.terms.se / errors - 1).max(),
            abs(fit.terms.chisq.max() - plain.chisq.iloc[0]),
            plain.likelihood.iloc[0] - fit.log_likelihood,
        ]
        if not np.less_equal(gaps, [1e-3, 2e-3, 1e-2, 1e-3]).all():
            unequal[seed] = gaps
    return unequal


def test_a_fit_that_does_not_converge_is_retried_and_says_with_what():
    data, formula, reml, _ = design(14)
    fitted = fit_model(formula, data, reml)
    assert (fitted.converged, fitted.optimiser) == (True, "bobyqa")

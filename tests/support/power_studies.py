"""These helpers invent studies from a known truth, and take them as the basis for power."""

from itertools import product

import numpy as np
import pandas as pd

from simreader.stats.power.basis import read_basis
from support.fitting import fit_rows

INTERCEPTS = "effect ~ 1 + (1 | item) + (1 | model)"
SLOPES = "effect ~ architecture + (architecture | item) + (1 | model)"
MODEL_SD = 0.3
ITEM_SD = 0.5
SLOPE_SD = 0.4
CORRELATION = -0.6  # between an item's intercept and its slope
RESIDUAL_SD = 0.4


def invent_study(
    seeds, items, random, architectures=("srn",), mean=0.0, difference=0.0, exact=False
):
    """Draw a study from the known truth, by no code of the product's.

    With `exact`, its items and models vary just as much as the population's, so that an estimate
    of power from it has no error but that of the simulation.
    """

    def standard_normal(count, width):
        draws = random.normal(size=(count, width))
        if exact:
            draws = np.linalg.qr(draws - draws.mean(axis=0))[0] * np.sqrt(count - 1)
        return draws.T

    intercepts, independent = standard_normal(items, 2)
    by_model = MODEL_SD * standard_normal(seeds, len(architectures))
    correlated = CORRELATION * intercepts + np.sqrt(1 - CORRELATION**2) * independent
    slopes = difference + SLOPE_SD * correlated
    cells = product(range(len(architectures)), range(seeds), range(items))
    architecture, seed, item = np.array(list(cells)).T
    expected = mean + by_model[architecture, seed] + ITEM_SD * intercepts[item]
    effect = random.normal(expected + architecture * slopes[item], RESIDUAL_SD)
    names = np.array(architectures)[architecture]
    rows = pd.DataFrame({"label": names, "architecture": names, "seed": seed, "item": item})
    rows = rows.astype(str)
    return rows.assign(model=rows.label + rows.seed, effect=effect)


def basis_of(rows, formula, term="(Intercept)", group=(), **settings):
    """Fit the rows, and return the population and the warnings of one group's fit."""
    spec, _ = fit_rows(rows, formula, **settings)
    return read_basis(spec, dict(group), term)

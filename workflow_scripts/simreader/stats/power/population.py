"""The population of items and models that a fit describes, from which new studies can be drawn."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from simreader.core import Frozen
from simreader.stats.formula import Formula
from simreader.stats.lme4 import optimum_to_r, start_r, to_r
from simreader.stats.optima import Optimum

type Matrix = NDArray[np.float64]


class RandomTerm(Frozen):
    by: list[str]  # the columns after its bar
    terms: list[str]
    covariance: Matrix
    design: Matrix  # a row for each of the fit's, and a column for each term


class Population(Frozen):
    formula: Formula
    reml: bool
    rows: pd.DataFrame  # as they were fitted, with `label`, `seed`, `model` and `item`
    predictors: list[str]  # the columns that stand anywhere but after a bar
    fixed: pd.Series  # the estimates, by term
    design: Matrix
    offset: Matrix
    random: list[RandomTerm]
    sigma: float

    @property
    def seeds(self) -> int:
        return int(self.rows.groupby("label", observed=True)["model"].nunique().max())

    @property
    def items(self) -> int:
        return int(self.rows["item"].nunique())

    def deviation(self, column: str) -> float | None:
        """The SD that a column's random terms add to a typical row. None if it has no terms."""
        own = [each for each in self.random if each.by == [column]]
        variances = [(each.design @ each.covariance * each.design).sum(1).mean() for each in own]
        return float(np.sqrt(sum(variances))) if own else None


def population_of(
    formula: Formula, rows: pd.DataFrame, reml: bool, optimum: Optimum | None
) -> Population:
    """Return the population of a saved fit. One without random effects has no `optimum`."""
    start_r()
    from rpy2.rinterface import evalr

    parts_of = evalr((Path(__file__).parents[1] / "R/population.R").read_text("utf-8"))
    parts = parts_of(formula.text, to_r(rows[formula.columns]), reml, optimum_to_r(optimum))

    def part(whole: Any, name: str) -> list[Any]:
        return list(whole[list(whole.do_slot("names")).index(name)])

    def matrix(whole: Any, name: str) -> Matrix:
        return np.reshape(part(whole, name), (-1, len(part(whole, "terms"))), order="F")

    random = [
        RandomTerm(
            by=part(term, "by"),
            terms=part(term, "terms"),
            covariance=matrix(term, "covariance"),
            design=matrix(term, "design"),
        )
        for term in part(parts, "random")
    ]
    return Population(
        formula=formula,
        reml=reml,
        rows=rows,
        predictors=part(parts, "predictors"),
        fixed=pd.Series(part(parts, "fixed"), part(parts, "terms")),
        design=matrix(parts, "design"),
        offset=np.array(part(parts, "offset")),
        random=random,
        sigma=part(parts, "sigma")[0],
    )

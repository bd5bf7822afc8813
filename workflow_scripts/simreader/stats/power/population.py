"""A fit describes a population of items and models, from which new studies can be drawn."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from simreader.core import Frozen
from simreader.stats.formula import Formula
from simreader.stats.lme4 import optimum_to_r
from simreader.stats.optima import Optimum
from simreader.stats.r_session import dict_from_r, start_r, to_r

type Matrix = NDArray[np.float64]


class RandomTerm(Frozen):
    """A term such as `(architecture | item)` gives each level of its grouping some effects."""

    by: list[str]  # the columns after its bar
    terms: list[str]  # the names of its intercept and slopes
    covariance: Matrix
    design: Matrix  # a row for each of the fit's, and a column for each of `terms`

    @property
    def mean_variance(self) -> float:
        """Return the variance that the term adds to a row, averaged over the fit's rows."""
        return float((self.design @ self.covariance * self.design).sum(axis=1).mean())


class Population(Frozen):
    """A population is a fit whose estimates and variances are taken as true."""

    formula: Formula
    reml: bool
    rows: pd.DataFrame  # as they were fitted, with `label`, `seed`, `model` and `item`
    predictors: list[str]  # the columns that stand anywhere but after a bar
    fixed: pd.Series  # the estimates, by term
    design: Matrix  # of the fixed effects
    offset: Matrix
    random: list[RandomTerm]
    sigma: float  # the residual standard deviation

    @property
    def seeds(self) -> int:
        """Return the most seeds that any group of models has in the study."""
        return int(self.rows.groupby("label", observed=True)["model"].nunique().max())

    @property
    def items(self) -> int:
        """Return how many items the study has."""
        return int(self.rows["item"].nunique())

    def deviation(self, column: str) -> float | None:
        """Return the standard deviation that a column's random terms, if any, add to a row."""
        variances = [term.mean_variance for term in self.random if term.by == [column]]
        if not variances:
            return None
        return float(np.sqrt(sum(variances)))


def population_of(
    formula: Formula, rows: pd.DataFrame, reml: bool, optimum: Optimum | None
) -> Population:
    """Return the population of a saved fit. One without random effects has no `optimum`."""
    result = start_r()["population_of"](
        formula=formula.text,
        columns=to_r(rows[formula.columns]),
        reml=reml,
        optimum=optimum_to_r(optimum),
    )
    parts = dict_from_r(result)
    terms = list(parts["terms"])
    return Population(
        formula=formula,
        reml=reml,
        rows=rows,
        predictors=list(parts["predictors"]),
        fixed=pd.Series(list(parts["fixed"]), index=terms),
        design=_matrix_from_r(parts["design"], width=len(terms)),
        offset=np.array(list(parts["offset"])),
        random=[_random_term_from_r(dict_from_r(term)) for term in parts["random"]],
        sigma=parts["sigma"][0],
    )


def _random_term_from_r(parts: dict[str, Any]) -> RandomTerm:
    terms = list(parts["terms"])
    return RandomTerm(
        by=list(parts["by"]),
        terms=terms,
        covariance=_matrix_from_r(parts["covariance"], width=len(terms)),
        design=_matrix_from_r(parts["design"], width=len(terms)),
    )


def _matrix_from_r(flat: Any, width: int) -> Matrix:
    return np.reshape(list(flat), (-1, width), order="F")

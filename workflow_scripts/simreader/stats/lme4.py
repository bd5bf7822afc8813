"""Fit one model with lme4 and lmerTest, by calling the functions of `R/fit.R`."""

from collections.abc import Sequence
from dataclasses import field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from simreader.core import Frozen
from simreader.stats.formula import Formula, columns_of_terms
from simreader.stats.optima import Optimum
from simreader.stats.r_session import (
    dict_from_r,
    dict_to_r,
    r_interface,
    start_r,
    strings_to_r,
    table_from_r,
    to_r,
)
from simreader.stats.specs import LINEAR, ContrastsSpec

TERM_COLUMNS = ["term", "estimate", "se", "df", "t", "p", "ci_low", "ci_high"]
LARGE = 5000  # From this many rows on, the deviance is worked out as in R/crossproducts.R.
EXACT_TEST = "binom.test"  # the `engine` of a share that is tested against chance, with no model

_LIKELIHOOD_RATIO_COLUMNS = ["chisq", "chisq_df", "chisq_p"]
_FAMILY_NAMES_IN_R = {"gamma": "Gamma", "inverse_gaussian": "inverse.gaussian"}


class FitOptions(Frozen):
    """These options ask a fit for more than a linear model's coefficients."""

    family: tuple[str, str] | None = None  # a family and its link, or None for a linear model
    matrices: dict[str, pd.DataFrame] = field(default_factory=dict)  # of factors' contrasts
    contrasts: tuple[ContrastsSpec, ...] = ()
    residuals: bool = False
    counts_seeds: bool = False  # see R/script/few_seeds.R

    @property
    def family_in_r(self) -> tuple[str, str]:
        """Return the family and the link as R spells them."""
        family, link = self.family or LINEAR
        return _FAMILY_NAMES_IN_R.get(family, family), link

    @property
    def matrices_in_r(self) -> Any:
        """Return the contrast matrices as a named list of R."""
        return dict_to_r({name: to_r(matrix) for name, matrix in self.matrices.items()})


class Fitted(Frozen):
    """A fit gives these results. If it could not be made, it has no terms and a message on why."""

    message: str
    terms: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=TERM_COLUMNS))
    n: int | None = None
    log_likelihood: float | None = None
    converged: bool = False
    singular: bool | None = None
    engine: str = ""  # lm, glm, lme4, crossproducts, glmer or `EXACT_TEST`
    optimiser: str = ""
    warning: str = ""  # why the numbers may mislead, though they are right
    reference: str = ""  # the first level of each factor among the fixed effects
    options: FitOptions = field(default_factory=FitOptions)  # as they were asked for
    contrasts: pd.DataFrame | None = None  # like `terms`, with `of`, `at` and `adjust`
    residuals: pd.DataFrame | None = None
    optimum: Optimum | None = None  # Only a mixed model has one.
    has_binary_response: bool = False


def fit_model(
    formula: str,
    data: pd.DataFrame,
    reml: bool = True,
    tests: Sequence[str] = (),
    engine: str = "auto",
    options: FitOptions | None = None,
) -> Fitted:
    """Fit a formula to a table. A fit that fails does not raise, but says why in its message.

    Categorical columns become factors, whose first level is the reference. Each of `tests` is a
    fixed effect to test by likelihood ratio against the fit without it.
    """
    options = options or FitOptions()
    columns = data[Formula(formula).columns]
    is_large = len(data) >= LARGE if engine == "auto" else engine == "crossproducts"
    result = start_r()["fit"](
        formula=formula,
        columns=to_r(columns),
        reml=reml,
        tests=strings_to_r(tests),
        is_large=is_large,
        family=strings_to_r(options.family_in_r if options.family else []),
        matrices=options.matrices_in_r,
        counts_seeds=options.counts_seeds,
    )
    return _fitted_from_r(dict_from_r(result), options, has_tests=bool(tests))


def _fitted_from_r(parts: dict[str, Any], options: FitOptions, has_tests: bool) -> Fitted:
    message = " ".join(parts["message"][0].split())
    if "term" not in parts:
        return Fitted(message, options=options)
    columns = TERM_COLUMNS + _LIKELIHOOD_RATIO_COLUMNS if has_tests else TERM_COLUMNS
    model_and_data = parts["model_and_data"]
    contrasts = None
    if options.contrasts:
        contrasts = pd.concat(_contrast_table(model_and_data, spec) for spec in options.contrasts)
    residuals = None
    if options.residuals:
        residuals = table_from_r(start_r()["residuals_of"](model_and_data))
    return Fitted(
        message=message,
        terms=pd.DataFrame({name: list(parts[name]) for name in columns}),
        n=parts["n"][0],
        log_likelihood=parts["log_likelihood"][0],
        converged=parts["converged"][0],
        singular=parts["singular"][0],
        engine=parts["engine"][0],
        optimiser=parts["optimiser"][0],
        warning=parts["warning"][0],
        options=options,
        contrasts=contrasts,
        residuals=residuals,
        optimum=_optimum_from_r(parts),
    )


def _optimum_from_r(parts: dict[str, Any]) -> Optimum | None:
    if not len(parts["optimum"]):
        return None
    numbers = dict_from_r(parts["optimum"])
    return Optimum(
        parameters=list(numbers["parameters"]),
        parameter_covariance=list(numbers["parameter_covariance"]),
        jacobians=list(numbers["jacobians"]),
        converged=bool(parts["converged"][0]),
        engine=parts["engine"][0],
        optimiser=parts["optimiser"][0],
        coefficient_names=list(numbers["coefficient_names"]),
    )


def optimum_to_r(optimum: Optimum | None) -> Any:
    """Return the list that `restore_model` takes, which is empty if there is no optimum."""
    if optimum is None:
        return dict_to_r({})
    r = r_interface()
    return dict_to_r(
        {
            "parameters": r.FloatSexpVector(optimum.parameters),
            "parameter_covariance": r.FloatSexpVector(optimum.parameter_covariance),
            "jacobians": r.FloatSexpVector(optimum.jacobians),
            "converged": r.BoolSexpVector([optimum.converged]),
            "engine": strings_to_r([optimum.engine]),
            "optimiser": strings_to_r([optimum.optimiser]),
            "coefficient_names": strings_to_r(optimum.coefficient_names),
        }
    )


def _contrast_table(model_and_data: Any, spec: ContrastsSpec) -> pd.DataFrame:
    """Return a row for each contrast, or one row with a `fault` if they cannot be made."""
    columns = start_r()["contrasts_of"](
        model_and_data,
        of=strings_to_r(spec.of),
        by=strings_to_r(spec.by),
        method=spec.method,
        adjust=spec.adjust,
    )
    return table_from_r(columns).assign(of=" × ".join(spec.of))


def fit_smooth(formula: str, data: pd.DataFrame, along: str) -> tuple[dict[str, Any], pd.DataFrame]:
    """Add a smooth of the column `along` to a formula, and return its statistics and its curve.

    `data` must have a column `weight`. If the fit fails, there is only a `message`, and no curve.
    """
    parts = dict_from_r(start_r()["fit_smooth"](formula, to_r(data), along))
    curve = table_from_r(parts.pop("curve")) if "curve" in parts else pd.DataFrame()
    statistics = {name: vector[0] for name, vector in parts.items()}
    return statistics, curve


def fit_share(hits: pd.Series, chance: float) -> Fitted:
    """Return the share of 1s, with an exact interval and an exact test against chance."""
    p, low, high = start_r()["exact_binomial_test"](int(hits.sum()), len(hits), float(chance))
    row = {
        "term": "(Intercept)",
        "estimate": hits.mean(),
        "se": hits.sem(),
        "df": np.nan,
        "t": np.nan,
        "p": p if 0 < chance < 1 else np.nan,
        "ci_low": low,
        "ci_high": high,
    }
    return Fitted(
        message=f"tested against {chance:.3g}",
        terms=pd.DataFrame([row]),
        n=len(hits),
        converged=True,
        singular=False,
        engine=EXACT_TEST,
    )


def fixed_terms(formula: str) -> list[str]:
    """Return the fixed effects as R expands them, so that `a * b` gives `a`, `b` and `a:b`."""
    return list(start_r()["fixed_terms"](formula))


def fixed_variables(formula: str) -> list[str]:
    """Return what the fixed effects are made of, so that `a * log(b)` gives `a` and `log(b)`."""
    return list(start_r()["fixed_variables"](formula))


def fixed_columns(formula: str) -> list[str]:
    """Return the columns that the fixed effects name."""
    return columns_of_terms(*fixed_terms(formula))


def named_design(terms: Sequence[str], data: pd.DataFrame) -> pd.DataFrame:
    """Return the design matrix of these fixed effects, with the coefficients' names as columns."""
    formula = " + ".join(["~ 1", *terms])
    return table_from_r(start_r()["named_design"](formula, to_r(data))).set_axis(data.index)


def design_matrix(formula: str, data: pd.DataFrame) -> NDArray[np.float64]:
    """Return a matrix of the response and then the fixed effects' columns, without an intercept."""
    flat = start_r()["design_matrix"](formula, to_r(data[Formula(formula).columns]))
    return np.array(flat.memoryview()).reshape(len(data), -1, order="F")

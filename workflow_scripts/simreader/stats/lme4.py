"""Fits one model with lme4 and lmerTest, through rpy2."""

import os
import sys
from collections.abc import Sequence
from dataclasses import field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from simreader.core import Frozen, SimreaderError
from simreader.stats.formula import Formula, columns_of_terms
from simreader.stats.optima import Optimum
from simreader.stats.specs import ContrastsSpec

TERM_COLUMNS = ["term", "estimate", "se", "df", "t", "p", "ci_low", "ci_high"]
LARGE = 5000  # rows, from which the deviance is worked out as in crossproducts.R
SCRIPT_PARTS = Path(__file__).parent / "R/script"
_R_CODE = (
    *(SCRIPT_PARTS / name for name in ("controls.R", "generalised.R", "few_seeds.R")),
    *(SCRIPT_PARTS.parent / name for name in ("crossproducts.R", "optima.R", "posthoc.R", "fit.R")),
)
_PACKAGES = ("lme4", "lmerTest", "emmeans", "mgcv")
_TEST_COLUMNS = ["chisq", "chisq_df", "chisq_p"]


class FitOptions(Frozen):
    """What a fit can be asked beyond a linear model's coefficients."""

    family: tuple[str, str] | None = None  # and its link
    matrices: dict[str, pd.DataFrame] = field(default_factory=dict)  # of factors' contrasts
    contrasts: tuple[ContrastsSpec, ...] = ()
    residuals: bool = False
    counts_seeds: bool = False  # see R/script/few_seeds.R
    optimum: Optimum | None = None  # of an earlier fit to the same rows, which spares the search

    @property
    def family_in_r(self) -> tuple[str, str]:
        name, link = self.family or ("gaussian", "identity")
        return {"gamma": "Gamma", "inverse_gaussian": "inverse.gaussian"}.get(name, name), link


class Fitted(Frozen):
    """A fit. One that could not be made has no terms, and its message says why."""

    message: str
    terms: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=TERM_COLUMNS))
    n: int | None = None
    log_likelihood: float | None = None
    converged: bool = False
    singular: bool | None = None
    engine: str = ""
    optimiser: str = ""
    warning: str = ""  # why the numbers may mislead, though they are right
    reference: str = ""  # the first level of each factor among the fixed effects
    means: pd.DataFrame | None = None  # like `terms`, with a row for each cell
    options: FitOptions = field(default_factory=FitOptions)  # as they were asked for
    contrasts: pd.DataFrame | None = None  # like `terms`, with `of`, `at` and `adjust`
    residuals: pd.DataFrame | None = None
    optimum: Optimum | None = None  # only a linear mixed model has one
    has_binary_response: bool = False


@cache
def start_r() -> dict[str, Any]:
    """Start R with lmerTest, and return the functions of fit.R."""
    # rpy2 looks for R on PATH, and in a conda environment the right one lies beside this Python.
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}"
    os.environ["LANGUAGE"] = "en"  # fit.R reads R's warnings
    try:
        from rpy2 import rinterface
        from rpy2.rinterface_lib import embedded

        # A profile could change contrasts, or mask any function. R_LIBS and .Renviron still count.
        unread = ("--no-init-file", "--no-site-file", "--no-restore", "--no-save")
        embedded.set_initoptions(("rpy2", "--quiet", *unread))
        rinterface.initr(interactive=False)
        return _named(rinterface.evalr("\n".join(path.read_text("utf-8") for path in _R_CODE)))
    except Exception as error:
        raise SimreaderError(
            f"R could not be started with lme4 and lmerTest: {str(error).strip()}\n"
            "./run builds an environment that has them. Elsewhere, install R 4.5 with both."
        ) from error


def _named(parts: Any) -> dict[str, Any]:
    return dict(zip(parts.do_slot("names"), parts, strict=True))


def t_quantile(probability: float, df: float) -> float:
    start_r()
    from rpy2.rinterface import evalr

    return float(evalr("stats::qt")(float(probability), float(df))[0])


def t_test(t: float, df: float) -> float:
    """The two-sided p-value."""
    start_r()
    from rpy2.rinterface import evalr

    return 2 * float(evalr("stats::pt")(-abs(float(t)), float(df))[0])


def r_versions() -> dict[str, str]:
    start_r()
    from rpy2.rinterface import evalr

    calls = {"R": "getRversion()"} | {p: f'packageVersion("{p}")' for p in _PACKAGES}
    found = {
        name: evalr(f"tryCatch(format({call}), error = \\(e) '')")[0]
        for name, call in calls.items()
    }
    return {name: version for name, version in found.items() if version}


def fit_model(
    formula: str,
    data: pd.DataFrame,
    reml: bool = True,
    tests: Sequence[str] = (),
    engine: str = "auto",
    cells: pd.Series | None = None,
    options: FitOptions | None = None,
) -> Fitted:
    """Categorical columns become factors, whose first level is the reference.

    Each of `tests` is a fixed effect to test by likelihood ratio against the fit without it.
    `cells` numbers the sets of rows over which the fit's mean is wanted.
    """
    fit = start_r()["fit"]
    from rpy2.rinterface import StrSexpVector

    used = data[Formula(formula).columns]
    columns = to_r(used if cells is None else used.assign(**{".cell": cells}))
    is_large = len(data) >= LARGE if engine == "auto" else engine == "crossproducts"
    options = options or FitOptions()
    family = StrSexpVector(options.family_in_r if options.family else [])
    matrices = _r_list({name: to_r(each) for name, each in options.matrices.items()})
    parts = _named(
        fit(
            formula=formula,
            columns=columns,
            reml=reml,
            tests=StrSexpVector(list(tests)),
            is_large=is_large,
            family=family,
            matrices=matrices,
            counts_seeds=options.counts_seeds,
            optimum=optimum_to_r(options.optimum),
        )
    )
    message = " ".join(parts.pop("message")[0].split())
    if not parts:
        return Fitted(message, options=options)
    made = parts.pop("made")
    terms = pd.DataFrame({name: list(parts.pop(name)) for name in TERM_COLUMNS + _TEST_COLUMNS})
    terms = terms if tests else terms[TERM_COLUMNS]
    if len(means := parts.pop("means")):
        means = pd.DataFrame({name: list(each) for name, each in _named(means).items()})
        means = means.set_axis(means["term"].astype(float).astype(int)).assign(term="mean")
    optimum = parts.pop("optimum")
    facts = {name: part[0] for name, part in parts.items()}
    if len(optimum):
        facts["optimum"] = Optimum(
            **{name: list(numbers) for name, numbers in _named(optimum).items()},
            converged=bool(facts["converged"]),
            engine=facts["engine"],
            optimiser=facts["optimiser"],
        )
    facts["options"] = options
    if options.contrasts:
        facts["contrasts"] = pd.concat(_contrasts(made, each) for each in options.contrasts)
    if options.residuals:
        facts["residuals"] = _frame(start_r()["residuals_of"](made))
    return Fitted(message, terms, means=means if len(means) else None, **facts)


def _frame(columns: Any) -> pd.DataFrame:
    return pd.DataFrame({name: list(each) for name, each in _named(columns).items()})


def _contrasts(made: Any, asked: ContrastsSpec) -> pd.DataFrame:
    """One row with a `fault` if they cannot be made."""
    from rpy2.rinterface import StrSexpVector

    factors = map(StrSexpVector, (asked.of, asked.by))
    table = _frame(start_r()["contrasts_of"](made, *factors, asked.method, asked.adjust))
    return table.assign(of=" × ".join(asked.of))


def fit_smooth(formula: str, data: pd.DataFrame, along: str) -> tuple[dict[str, Any], pd.DataFrame]:
    """`formula` lacks the column `along`. `data` has `weight` too. Returns facts and the curve."""
    parts = _named(start_r()["smooth"](formula, to_r(data), along))
    curve = _frame(parts.pop("curve")) if "curve" in parts else pd.DataFrame()
    return {name: each[0] for name, each in parts.items()}, curve


def named_design(terms: Sequence[str], data: pd.DataFrame) -> pd.DataFrame:
    """The columns of these fixed effects, under their coefficients' names."""
    formula = " + ".join(["~ 1", *terms])
    return _frame(start_r()["named_design"](formula, to_r(data))).set_axis(data.index)


def fit_share(hits: pd.Series, chance: float) -> Fitted:
    """The share of 1s, with an exact interval and an exact test against chance."""
    p, low, high = start_r()["share"](int(hits.sum()), len(hits), float(chance))
    p = p if 0 < chance < 1 else np.nan
    row = ["(Intercept)", hits.mean(), hits.sem(), np.nan, np.nan, p, low, high]
    terms, message = pd.DataFrame([row], columns=TERM_COLUMNS), f"tested against {chance:.3g}"
    return Fitted(message, terms, len(hits), converged=True, singular=False, engine="binom.test")


def fixed_terms(formula: str) -> list[str]:
    return list(start_r()["fixed_terms"](formula))


def fixed_columns(formula: str) -> list[str]:
    return columns_of_terms(*fixed_terms(formula))


def design_matrix(formula: str, data: pd.DataFrame) -> NDArray[np.float64]:
    """The response, and then the fixed effects' columns without an intercept."""
    values = start_r()["design_matrix"](formula, to_r(data[Formula(formula).columns]))
    return np.array(values.memoryview()).reshape(len(data), -1, order="F")


def to_r(data: pd.DataFrame) -> Any:
    """A table as a list of R vectors, copied as whole arrays: `pandas2ri` goes cell by cell."""
    start_r()
    from rpy2 import rinterface as r

    def vector(column: pd.Series) -> Any:
        if pd.api.types.is_numeric_dtype(column):
            return r.FloatSexpVector.from_memoryview(column.to_numpy(np.float64, copy=True).data)
        levels = column.astype("category").cat.remove_unused_categories().cat
        codes = levels.codes.to_numpy(np.int32) + np.int32(1)
        codes[codes == 0] = np.iinfo(np.int32).min  # R's NA
        names = r.StrSexpVector([str(each) for each in levels.categories])
        return r.baseenv["structure"](
            r.IntSexpVector.from_memoryview(codes.data), levels=names, **{"class": "factor"}
        )

    return _r_list({name: vector(data[name]) for name in data})


def optimum_to_r(optimum: Optimum | None) -> Any:
    """Return the list that `restore_model` takes, which is empty if there is no optimum."""
    start_r()
    from rpy2 import rinterface as r

    if optimum is None:
        return _r_list({})
    return _r_list(
        {
            "parameters": r.FloatSexpVector(optimum.parameters),
            "parameter_covariance": r.FloatSexpVector(optimum.parameter_covariance),
            "jacobians": r.FloatSexpVector(optimum.jacobians),
            "converged": r.BoolSexpVector([optimum.converged]),
            "engine": r.StrSexpVector([optimum.engine]),
            "optimiser": r.StrSexpVector([optimum.optimiser]),
        }
    )


def _r_list(parts: dict[str, Any]) -> Any:
    from rpy2 import rinterface as r

    whole = r.ListSexpVector(list(parts.values()))
    whole.do_slot_assign("names", r.StrSexpVector(list(parts)))
    return whole

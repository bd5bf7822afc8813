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
from simreader.core.formula import formula_columns

TERM_COLUMNS = ["term", "estimate", "se", "df", "t", "p", "ci_low", "ci_high"]
LARGE = 5000  # rows, from which the deviance is worked out as in crossproducts.R
_TEST_COLUMNS = ["chisq", "chisq_df", "chisq_p"]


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
        code = (
            Path(__file__).with_name(name).read_text("utf-8")
            for name in ("crossproducts.R", "fit.R")
        )
        return _named(rinterface.evalr("\n".join(code)))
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


def r_versions() -> dict[str, str]:
    start_r()
    from rpy2.rinterface import evalr

    calls = {"R": "getRversion()"} | {p: f'packageVersion("{p}")' for p in ("lme4", "lmerTest")}
    return {name: evalr(f"format({call})")[0] for name, call in calls.items()}


def fit_model(
    formula: str,
    data: pd.DataFrame,
    reml: bool = True,
    tests: Sequence[str] = (),
    engine: str = "auto",
    cells: pd.Series | None = None,
) -> Fitted:
    """Categorical columns become factors, whose first level is the reference.

    Each of `tests` is a fixed effect to test by likelihood ratio against the fit without it.
    `cells` numbers the sets of rows over which the fit's mean is wanted.
    """
    fit = start_r()["fit"]
    from rpy2.rinterface import StrSexpVector

    used = data[formula_columns(formula)]
    columns = to_r(used if cells is None else used.assign(**{".cell": cells}))
    is_large = len(data) >= LARGE if engine == "auto" else engine == "crossproducts"
    parts = _named(fit(formula, columns, reml, StrSexpVector(list(tests)), is_large))
    message = " ".join(parts.pop("message")[0].split())
    if not parts:
        return Fitted(message)
    terms = pd.DataFrame({name: list(parts.pop(name)) for name in TERM_COLUMNS + _TEST_COLUMNS})
    terms = terms if tests else terms[TERM_COLUMNS]
    if len(means := parts.pop("means")):
        means = pd.DataFrame({name: list(each) for name, each in _named(means).items()})
        means = means.set_axis(means["term"].astype(float).astype(int)).assign(term="mean")
    facts = {name: part[0] for name, part in parts.items()}
    return Fitted(message, terms, means=means if len(means) else None, **facts)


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
    return formula_columns(" + ".join(["1 ~ 1", *fixed_terms(formula)]))


def design_matrix(formula: str, data: pd.DataFrame) -> NDArray[np.float64]:
    """The response, and then the fixed effects' columns without an intercept."""
    values = start_r()["design_matrix"](formula, to_r(data[formula_columns(formula)]))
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

    columns = r.ListSexpVector([vector(data[name]) for name in data])
    columns.do_slot_assign("names", r.StrSexpVector(list(data)))
    return columns

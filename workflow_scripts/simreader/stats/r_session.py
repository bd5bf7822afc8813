"""Start R inside this process, through rpy2, and pass values to it and back.

rpy2 is imported inside the functions, since it looks for R as soon as it is imported.
"""

import os
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from simreader.core import SimreaderError

R_FOLDER = Path(__file__).parent / "R"
SCRIPT_PARTS = R_FOLDER / "script"  # the R code that the exported scripts hold

_R_FILES = (
    SCRIPT_PARTS / "controls.R",
    SCRIPT_PARTS / "generalised.R",
    SCRIPT_PARTS / "few_seeds.R",
    SCRIPT_PARTS / "estimates.R",
    R_FOLDER / "crossproducts.R",
    R_FOLDER / "optima.R",
    R_FOLDER / "search.R",
    R_FOLDER / "diagnostics.R",
    R_FOLDER / "posthoc.R",
    R_FOLDER / "saved.R",
    R_FOLDER / "smooth.R",
    R_FOLDER / "population.R",
    R_FOLDER / "fit.R",  # This comes last, since it ends with the list of functions for Python.
)
_PACKAGES = ("lme4", "lmerTest", "emmeans", "mgcv")
_MISSING_INTEGER = np.iinfo(np.int32).min  # R's NA


@cache
def start_r() -> dict[str, Any]:
    """Start R with lmerTest, and return the functions that `R/fit.R` lists, by their names."""
    # rpy2 looks for R on PATH, and in a conda environment the right one lies beside this Python.
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}"
    os.environ["LANGUAGE"] = "en"  # Our R code reads lme4's warnings.
    try:
        from rpy2 import rinterface
        from rpy2.rinterface_lib import embedded

        # A profile could change contrasts, or mask any function. R_LIBS and .Renviron still count.
        without_profiles = ("--no-init-file", "--no-site-file", "--no-restore", "--no-save")
        embedded.set_initoptions(("rpy2", "--quiet", *without_profiles))
        rinterface.initr(interactive=False)
        code = "\n".join(path.read_text("utf-8") for path in _R_FILES)
        return dict_from_r(rinterface.evalr(code))
    except Exception as error:
        raise SimreaderError(
            f"R could not be started with lme4 and lmerTest: {str(error).strip()}\n"
            "./run builds an environment that has them. Elsewhere, install R 4.5 with both."
        ) from error


def r_interface() -> Any:
    """Return the module `rpy2.rinterface`, once R is running."""
    start_r()
    from rpy2 import rinterface

    return rinterface


def r_versions() -> dict[str, str]:
    """Return the versions of R and of those packages for fitting that are installed."""
    calls = {"R": "getRversion()"}
    for package in _PACKAGES:
        calls[package] = f'packageVersion("{package}")'
    versions = {}
    for name, call in calls.items():
        if version := r_interface().evalr(f"tryCatch(format({call}), error = \\(e) '')")[0]:
            versions[name] = version
    return versions


def t_quantile(probability: float, df: float) -> float:
    """Return a quantile of Student's t distribution, which is the normal if `df` is infinite."""
    quantile = r_interface().evalr("stats::qt")
    return float(quantile(float(probability), float(df))[0])


def two_sided_p(t: float, df: float) -> float:
    """Return the two-sided p-value of a t statistic."""
    lower_tail = r_interface().evalr("stats::pt")
    return 2 * float(lower_tail(-abs(float(t)), float(df))[0])


def to_r(data: pd.DataFrame) -> Any:
    """Return a table as a named list of R vectors, in which labels are factors.

    Columns are copied as whole arrays, whereas rpy2's own `pandas2ri` goes cell by cell.
    """
    return dict_to_r({name: _column_to_r(data[name]) for name in data})


def _column_to_r(column: pd.Series) -> Any:
    r = r_interface()
    if pd.api.types.is_numeric_dtype(column):
        return r.FloatSexpVector.from_memoryview(column.to_numpy(np.float64, copy=True).data)
    factor = column.astype("category").cat.remove_unused_categories().cat
    # R counts from 1, so pandas' -1 for a missing value becomes 0 here.
    codes = factor.codes.to_numpy(np.int32) + np.int32(1)
    codes[codes == 0] = _MISSING_INTEGER
    return r.baseenv["structure"](
        r.IntSexpVector.from_memoryview(codes.data),
        levels=strings_to_r([str(level) for level in factor.categories]),
        **{"class": "factor"},
    )


def strings_to_r(strings: Sequence[str]) -> Any:
    """Return a character vector of R."""
    return r_interface().StrSexpVector(list(strings))


def dict_to_r(parts: dict[str, Any]) -> Any:
    """Return a named list of R, given values that are R objects already."""
    named_list = r_interface().ListSexpVector(list(parts.values()))
    named_list.do_slot_assign("names", strings_to_r(list(parts)))
    return named_list


def dict_from_r(named_list: Any) -> dict[str, Any]:
    """Return the parts of a named list of R, which stay R objects."""
    return dict(zip(named_list.do_slot("names"), named_list, strict=True))


def table_from_r(columns: Any) -> pd.DataFrame:
    """Return a named list of R vectors of one length as a table."""
    return pd.DataFrame({name: list(vector) for name, vector in dict_from_r(columns).items()})

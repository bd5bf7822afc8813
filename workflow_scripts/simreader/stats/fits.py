"""The job that makes one table of fits."""

import logging
import pkgutil
import re

import pandas as pd

from simreader.core import suggestion
from simreader.core.formula import formula_columns
from simreader.core.tables import TEXT_COLUMNS, read_noted_table, write_table
from simreader.stats.lme4 import Fitted, fit_model
from simreader.stats.specs import Fit

log = logging.getLogger(__name__)


def fit_table(spec: Fit) -> None:
    data, notes = read_noted_table(spec.data, spec.labels)
    formula = spec.formula_for(data.columns)
    named = [*spec.by, *dict(spec.where), *formula_columns(formula or "1 ~ 1")]
    for column in (each for each in named if each not in data):
        # Only for a downloaded table, which could not be checked ahead.
        reason = f"there is no column '{column}'. {suggestion(column, data.columns)}"
        log.warning("%s: %s", spec.place, reason)
        return write_table(
            spec.table(), describe(Fitted(reason), spec.formula or "", spec.reml, {}), notes
        )
    for column, values in spec.where:
        labels = data[column].map(lambda each: f"{each:.10g}" if isinstance(each, float) else each)
        data = data[labels.astype(str).str.casefold().isin([each.casefold() for each in values])]
    by = [*spec.by, *(c for c in spec.unpooled if c not in named and data[c].nunique() > 1)]
    groups = list(data.groupby(by, sort=False, dropna=False)) if by else []
    tables = []
    for levels, rows in groups or [((), data)]:
        group = dict(zip(by, levels, strict=False))
        formula = spec.formula_for(rows.columns) or pkgutil.resolve_name(spec.default)(
            rows, spec.covariates
        )
        fitted = _fit(spec, formula, rows)
        if fitted.terms.empty:
            log.warning("%s %s could not be fitted: %s", spec.name, group or "", fitted.message)
        tables.append(describe(fitted, formula, spec.reml, group))
    return write_table(spec.table(), pd.concat(tables), notes or spec.notes)


def describe(fitted: Fitted, formula: str, reml: bool, group: dict[str, object]) -> pd.DataFrame:
    """A row for each term, or one row that says why there are none."""
    terms = fitted.terms if len(fitted.terms) else fitted.terms.reindex([0])
    return pd.DataFrame({**group, **terms}, index=terms.index).assign(
        n=fitted.n,
        log_likelihood=fitted.log_likelihood,
        formula=formula,
        method="OLS" if "|" not in formula else "REML" if reml else "ML",
        converged=fitted.converged,
        singular=fitted.singular,
        message=fitted.message,
    )


def _fit(spec: Fit, formula: str, rows: pd.DataFrame) -> Fitted:
    if rows.empty:
        return Fitted("there are no rows to fit")
    data, reference = rows[formula_columns(formula)].copy(), dict(spec.reference)
    for name in data.select_dtypes(exclude="number"):
        levels = list(data[name].dropna().unique())
        if len(levels) == 1:
            return Fitted(f"`{name}` is always '{levels[0]}' here, so it cannot be in the formula")
        odd = [each for each in levels if not re.fullmatch(r"[+-]?[\d.,]+", str(each))]
        if name not in (*TEXT_COLUMNS, *spec.labels) and 0 < len(odd) < len(levels) / 2:
            return Fitted(
                f"`{name}` holds mostly numbers, but also '{odd[0]}'. Correct or empty that cell"
            )
        if name in reference:
            first = [each for each in levels if str(each).casefold() == reference[name].casefold()]
            if not first:
                return Fitted(f"no row has the reference level '{reference[name]}' of `{name}`")
            levels = list(dict.fromkeys(first + levels))
        data[name] = pd.Categorical(data[name], levels)
    return fit_model(formula, data, spec.reml, spec.tests)

"""The job that makes one table of fits."""

import logging
import pkgutil
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import pandas as pd

from simreader.core import suggestion
from simreader.core.formula import formula_columns, only_as_factor
from simreader.core.tables import TEXT_COLUMNS, read_noted_table, write_table
from simreader.stats.lme4 import Fitted, fit_model, fit_share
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
        failure = describe(Fitted(reason), formula or "", spec.reml, {})
        return write_table(spec.table(), failure, notes)
    data = selected(data, spec.where)
    by = [*spec.by, *(c for c in spec.unpooled if c not in named and data[c].nunique() > 1)]
    groups = list(data.groupby(by, sort=False, dropna=False)) if by else []
    tables = []
    for levels, rows in groups or [((), data)]:
        group = dict(zip(by, levels, strict=False))
        used = formula or pkgutil.resolve_name(spec.default)(rows, spec.covariates)
        fitted = _fit(spec, used, rows)
        name = f"{spec.name} ({', '.join(map(str, levels))})" if group else spec.name
        if not fitted.converged:
            fate = "could not be fitted" if fitted.terms.empty else "did not converge"
            log.warning("%s %s: %s", name, fate, fitted.message)
        elif fitted.warning:
            log.warning("%s: %s.", name, fitted.warning)
        tables.append(describe(fitted, used, spec.reml, group))
    return write_table(spec.table(), pd.concat(tables), notes or spec.notes)


def selected(data: pd.DataFrame, where: Iterable[tuple[str, Sequence[str]]]) -> pd.DataFrame:
    for column, values in where:
        data = data[data[column].map(_label).isin([each.casefold() for each in values])]
    return data


def _label(value: object) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value).casefold()


def describe(fitted: Fitted, formula: str, reml: bool, group: dict[str, object]) -> pd.DataFrame:
    """A row for each term, or one row that says why there are none."""
    terms = fitted.terms if len(fitted.terms) else fitted.terms.reindex([0])
    mixed = "OLS" if "|" not in formula else "REML" if reml else "ML"
    method = {"lm": "OLS", "binom.test": "exact binomial test"}.get(fitted.engine, mixed)
    row = {
        "n": fitted.n,
        "log_likelihood": fitted.log_likelihood,
        "formula": formula,
        "method": method,
    }
    rest = ("converged", "singular", "message", "engine", "optimiser", "warning")
    row |= {name: getattr(fitted, name) for name in rest}
    # A `by` column of the user's can have the name of one of these.
    group = {f"by_{k}" if k in [*terms, *row] else k: each for k, each in group.items()}
    return pd.DataFrame({**group, **terms}, index=terms.index).assign(**row)


def _fit(spec: Fit, formula: str, rows: pd.DataFrame) -> Fitted:
    data = rows[formula_columns(formula)]
    if data.dropna().empty:
        return Fitted("there are no rows to fit")
    response = formula_columns(f"{formula.partition('~')[0]} ~ 1")
    is_binary = data[response].dropna().isin([0, 1]).all(axis=None)
    if spec.chance and is_binary and re.fullmatch(r"\w+ ?~ ?1", formula):
        return fit_share(data[response[0]].dropna(), rows[spec.chance].mean())
    try:
        columns = {name: _coded(spec, formula, data[name]) for name in data}
    except ValueError as error:
        return Fitted(str(error))
    if len(data) > 1 and all(data[name].nunique() == 1 for name in response):
        return Fitted(
            f"`{response[0]}` is always {_label(data[response[0]].dropna().iloc[0])} here"
        )
    fitted = fit_model(formula, pd.DataFrame(columns), spec.reml, spec.tests, spec.engine)
    linear = "the response is 0 or 1, but the model is linear and tests its intercept against 0"
    lost = len(data) - (fitted.n or len(data))
    warnings = [fitted.warning, linear * bool(is_binary), f"{lost} rows lack a value" * bool(lost)]
    return replace(fitted, warning="; ".join(filter(None, warnings)))


def _coded(spec: Fit, formula: str, column: pd.Series) -> pd.Series:
    """Labels as a factor whose first level is the reference. Raises ValueError with a reason."""
    name, levels = str(column.name), list(column.dropna().unique())
    reference = dict(spec.reference).get(name)
    if pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column):
        if reference is None:
            return column
        if not only_as_factor(formula, name):
            raise ValueError(f"`{name}` has a `reference`, but is a number. Write factor({name})")
        column, levels = column.map(_label, na_action="ignore"), [*map(_label, sorted(levels))]
    if len(levels) == 1:
        raise ValueError(f"`{name}` is always '{levels[0]}' here, so it cannot be in the formula")
    odd = [each for each in levels if not re.fullmatch(r"[+-]?[\d.,]+", str(each))]
    if name not in (*TEXT_COLUMNS, *spec.labels) and 0 < len(odd) < len(levels) / 2:
        raise ValueError(
            f"`{name}` holds mostly numbers, but also '{odd[0]}'. Correct or empty that cell"
        )
    if reference is not None:
        if not (first := [each for each in levels if _label(each) == reference.casefold()]):
            raise ValueError(f"no row has the reference level '{reference}' of `{name}`")
        levels = list(dict.fromkeys(first + levels))
    return pd.Series(pd.Categorical(column, levels), column.index)

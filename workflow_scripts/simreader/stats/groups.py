"""Divide a table's rows into the groups that a fit is made by, and fit each group."""

import pkgutil
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import pandas as pd

from simreader.core import Frozen
from simreader.stats.coding import code_column, contrast_matrices, describe_references, level_label
from simreader.stats.formula import Formula, columns_of_formula, columns_of_terms
from simreader.stats.lme4 import FitOptions, Fitted, fit_model, fit_share, fixed_columns
from simreader.stats.random_effects import with_random_effects, without_unsupported_slope
from simreader.stats.specs import BY_RESPONSE, FAMILIES, LINEAR, FitSpec

_TIMES = "rt"
_MADE_OF_TIMES = ("log_rt", "residual_rt")
# This matches text in which brackets pair up, three deep at most.
_BALANCED = r"(?:[^()|]|\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))+"
_DOUBLE_BAR = re.compile(rf"(?<![\w.])\((?P<slopes>{_BALANCED})\|\|(?P<grouping>{_BALANCED})\)")
# These functions and comparisons turn a number into a factor, or into several columns.
_MAKES_COLUMNS = re.compile(r"\b(?:factor|ordered|cut|interaction|poly|ns|bs|is\.na)\s*\(|[<>=]")
_LINEAR_ON_BINARY = (
    "the response is 0 or 1, but the model is linear and tests its intercept against 0. "
    "See `family: binomial`"
)


class Group(Frozen):
    """A group holds the rows of one fit, and the formula that suits them."""

    levels: dict[str, object]  # of the columns that set it apart from the others
    rows: pd.DataFrame
    formula: Formula

    @property
    def is_binary(self) -> bool:
        """Say whether the response holds only 0s and 1s."""
        responses = self.rows[self.formula.response_columns].dropna()
        return bool(responses.isin([0, 1]).all(axis=None))


def named_columns(spec: FitSpec, data: pd.DataFrame) -> list[str]:
    """Return the columns that the fit names in its `by`, its `where` and its formula."""
    formula = spec.formula_for(data.columns)
    return [*spec.by, *dict(spec.where), *columns_of_formula(formula)]


def select_rows(data: pd.DataFrame, where: Iterable[tuple[str, Sequence[str]]]) -> pd.DataFrame:
    """Return the rows that have one of the wanted values in each column, whatever their case."""
    for column, values in where:
        wanted = [value.casefold() for value in values]
        kept = [value for value in data[column].unique() if level_label(value) in wanted]
        data = data[data[column].isin(kept)]
    return data


def split_into_groups(spec: FitSpec, data: pd.DataFrame) -> Iterator[Group]:
    """Yield the groups in the order of their first rows. There is always at least one."""
    named = named_columns(spec, data)
    data = select_rows(data, spec.where)
    by = list(spec.by)
    for column in spec.unpooled:
        if column not in named and data[column].nunique() > 1:
            by.append(column)
    if not by or data.empty:
        yield Group(levels={}, rows=data, formula=_formula_for_rows(spec, data))
        return
    for levels, rows in data.groupby(by, sort=False, dropna=False):
        yield Group(
            levels=dict(zip(by, levels, strict=True)),
            rows=rows,
            formula=_formula_for_rows(spec, rows),
        )


def _formula_for_rows(spec: FitSpec, rows: pd.DataFrame) -> Formula:
    formula = spec.formula_for(rows.columns)
    if not formula:
        default_formula = pkgutil.resolve_name(spec.default)
        formula = default_formula(rows, spec.covariates)
    formula = with_available_response(formula, rows)
    if spec.groupings:
        formula = with_random_effects(formula, rows, spec.groupings)
    if spec.optional_slope:
        formula = without_unsupported_slope(formula, rows, spec.optional_slope)
    return Formula(_without_correlations(spec, formula, rows))


def with_available_response(formula: str, rows: pd.DataFrame) -> str:
    """Return the formula with `rt` as its response if these rows have no `log_rt` or residuals.

    Among several measures of reading, one of 0s and 1s has no logarithm, and is fitted as it is.
    """
    if rows.empty or _TIMES not in rows:
        return formula
    for response in _MADE_OF_TIMES:
        if Formula(formula).starts_with_column(response) and rows[response].isna().all():
            return formula.replace(response, _TIMES, 1)
    return formula


def _without_correlations(spec: FitSpec, formula: str, rows: pd.DataFrame) -> str:
    """Rewrite `(condition || reader)` as `diag(condition | reader)`.

    lme4's `||` only splits a term at its plus signs, so it leaves the correlations between the
    levels of a factor, or between the columns of a polynomial.
    """
    numeric_columns = rows.iloc[:0].select_dtypes("number").columns
    factors = set(rows.columns.difference(numeric_columns))
    factors.update(dict(spec.levels))
    factors.update(coding.column for coding in spec.coding)

    def rewrite(term: re.Match[str]) -> str:
        slopes = term["slopes"].strip()
        grouping = term["grouping"].strip()
        if factors.intersection(columns_of_terms(slopes)) or _MAKES_COLUMNS.search(slopes):
            return f"diag({slopes} | {grouping})"
        return term[0]

    return _DOUBLE_BAR.sub(rewrite, formula)


def family_of(spec: FitSpec, group: Group) -> tuple[str, str] | None:
    """Return the family and the link of a generalised model, or None for any other fit."""
    if _is_share(spec, group):
        return None
    family = spec.family
    if family == BY_RESPONSE:
        formula = group.formula
        is_binomial = group.is_binary and formula.explains(formula.response_columns[0])
        family = "binomial" if is_binomial else "gaussian"
    link = spec.link or FAMILIES[family][0]
    if (family, link) == LINEAR:
        return None
    return family, link


def _is_share(spec: FitSpec, group: Group) -> bool:
    """Say whether the group gets no model, but an exact test of its share of 1s against chance."""
    return bool(spec.chance and group.is_binary and group.formula.is_plain_mean)


def fit_group(spec: FitSpec, group: Group) -> Fitted:
    """Fit one group's rows."""
    formula = group.formula.text
    if group.rows[group.formula.columns].dropna().empty:
        return Fitted("there are no rows to fit")
    if _is_share(spec, group):
        return _fit_group_share(spec, group)
    family = family_of(spec, group)
    try:
        coded = coded_columns(spec, group)
        matrices = contrast_matrices(spec, formula, coded)
        _check_response(group, _with_numeric_response(group), family)
    except ValueError as error:
        return Fitted(str(error))

    options = FitOptions(
        family=family,
        matrices=matrices,
        contrasts=spec.contrasts,
        residuals=spec.residuals,
        counts_seeds=spec.counts_seeds,
    )
    fitted = fit_model(
        formula,
        coded,
        reml=spec.reml,
        tests=spec.tests,
        engine=spec.engine,
        options=options,
    )
    if fitted.terms.empty:
        return fitted
    return replace(
        fitted,
        warning="; ".join(_warnings(group, fitted)),
        reference=describe_references(_reference_levels(formula, coded, recoded=list(matrices))),
        has_binary_response=group.is_binary,
    )


def coded_columns(spec: FitSpec, group: Group) -> pd.DataFrame:
    """Return the formula's columns as R is given them, or raise ValueError if one does not suit."""
    data = _with_numeric_response(group)
    return pd.DataFrame({name: code_column(spec, group.formula.text, data[name]) for name in data})


def _fit_group_share(spec: FitSpec, group: Group) -> Fitted:
    hits = group.rows[group.formula.response_columns[0]].dropna()
    fitted = fit_share(hits, chance=group.rows[spec.chance].mean())
    return replace(fitted, has_binary_response=True)


def _with_numeric_response(group: Group) -> pd.DataFrame:
    """Return the formula's columns. A user's TRUE and FALSE become 1 and 0 in the response."""
    data = group.rows[group.formula.columns]
    logical = [name for name in group.formula.response_columns if data[name].dtype == bool]
    return data.astype(dict.fromkeys(logical, float))


def _check_response(group: Group, data: pd.DataFrame, family: tuple[str, str] | None) -> None:
    """Raise ValueError if the response never varies, or does not suit a binomial model."""
    responses = group.formula.response_columns
    if len(data) > 1 and all(data[name].nunique() == 1 for name in responses):
        constant = level_label(data[responses[0]].dropna().iloc[0])
        raise ValueError(f"`{responses[0]}` is always {constant} here")
    is_binomial = family is not None and family[0] == "binomial"
    if is_binomial and group.formula.explains(responses[0]) and not group.is_binary:
        raise ValueError(
            f"a binomial fit needs a response of 0s and 1s, and `{responses[0]}` is not"
        )


def _warnings(group: Group, fitted: Fitted) -> Iterator[str]:
    if fitted.warning:
        yield fitted.warning
    if group.is_binary and fitted.options.family is None:
        yield _LINEAR_ON_BINARY
    if fitted.n and fitted.n != len(group.rows):
        yield f"{len(group.rows) - fitted.n} rows lack a value"


def _reference_levels(formula: str, coded: pd.DataFrame, recoded: list[str]) -> dict[str, object]:
    """Return the first level of each fixed factor. A `recoded` one has no reference level."""
    factors = coded.dropna()[fixed_columns(formula)].select_dtypes("category")
    return {name: factors[name].sort_values().iloc[0] for name in factors if name not in recoded}


def cell_numbers(rows: pd.DataFrame, columns: Sequence[str]) -> pd.Series:
    """Return a number for each row, which is the same for rows that agree in these columns."""
    if not columns:
        return pd.Series(0, rows.index)
    return rows.groupby(list(dict.fromkeys(columns)), sort=False, dropna=False).ngroup()


def determines(rows: pd.DataFrame, these: Sequence[str], those: Sequence[str]) -> bool:
    """Say whether rows that agree in `these` columns always agree in `those` too."""
    cells = cell_numbers(rows, these).nunique()
    finer_cells = cell_numbers(rows, [*these, *those]).nunique()
    return bool(cells == finer_cells)

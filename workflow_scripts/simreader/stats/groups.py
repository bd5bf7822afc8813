"""Makes a fit for each group of rows, with labels coded as factors."""

import pkgutil
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import pandas as pd

from simreader.core import Frozen
from simreader.core.formula import formula_columns, only_as_factor
from simreader.core.tables import TEXT_COLUMNS
from simreader.stats.lme4 import Fitted, fit_model, fit_share, fixed_columns
from simreader.stats.specs import Fit


class Group(Frozen):
    """The rows of one fit."""

    levels: dict[str, object]  # of the columns that set it apart from the others
    rows: pd.DataFrame
    formula: str

    def explains(self, column: str | None) -> bool:
        return self.formula.partition("~")[0].strip() == column and "offset(" not in self.formula


def named_columns(spec: Fit, data: pd.DataFrame) -> list[str]:
    formula = spec.formula_for(data.columns)
    return [*spec.by, *dict(spec.where), *formula_columns(formula or "1 ~ 1")]


def groups_of(spec: Fit, data: pd.DataFrame) -> Iterator[Group]:
    formula, named = spec.formula_for(data.columns), named_columns(spec, data)
    data = selected(data, spec.where)
    by = [*spec.by, *(c for c in spec.unpooled if c not in named and data[c].nunique() > 1)]
    groups = list(data.groupby(by, sort=False, dropna=False)) if by else []
    for levels, rows in groups or [((), data)]:
        used = formula or pkgutil.resolve_name(spec.default)(rows, spec.covariates)
        yield Group(dict(zip(by, levels, strict=False)), rows, used)


def selected(data: pd.DataFrame, where: Iterable[tuple[str, Sequence[str]]]) -> pd.DataFrame:
    for column, values in where:
        data = data[data[column].map(_label).isin([each.casefold() for each in values])]
    return data


def _label(value: object) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value).casefold()


def fit_group(spec: Fit, group: Group, cell: Sequence[str] | None = None) -> Fitted:
    """With `cell`, also the fit's `means` for each combination of these columns."""
    formula, rows = group.formula, group.rows
    data = rows[formula_columns(formula)]
    if data.dropna().empty:
        return Fitted("there are no rows to fit")
    response = formula_columns(f"{formula.partition('~')[0]} ~ 1")
    is_binary = data[response].dropna().isin([0, 1]).all(axis=None)
    if spec.chance and is_binary and re.fullmatch(r"\w+ ?~ ?1", formula):
        fitted = fit_share(data[response[0]].dropna(), rows[spec.chance].mean())
        levels = rows[list(cell or ())].iloc[:1].reset_index(drop=True)
        return replace(fitted, means=levels.join(fitted.terms.assign(term="mean")))
    try:
        coded = pd.DataFrame({name: _coded(spec, formula, data[name]) for name in data})
    except ValueError as error:
        return Fitted(str(error))
    if len(data) > 1 and all(data[name].nunique() == 1 for name in response):
        value = _label(data[response[0]].dropna().iloc[0])
        return Fitted(f"`{response[0]}` is always {value} here")
    cells = None if cell is None else cell_numbers(rows, cell)
    fitted = fit_model(formula, coded, spec.reml, spec.tests, spec.engine, cells)
    if fitted.terms.empty:
        return fitted
    if fitted.means is not None:
        levels = rows[list(cell or ())].set_axis(cells).loc[lambda each: ~each.index.duplicated()]
        fitted = replace(fitted, means=levels.join(fitted.means, how="inner"))
    factors = coded.dropna()[fixed_columns(formula)].select_dtypes("category")
    reference = "; ".join(f"{name}={factors[name].sort_values().iloc[0]}" for name in factors)
    linear = "the response is 0 or 1, but the model is linear and tests its intercept against 0"
    lost = len(data) - (fitted.n or len(data))
    warnings = [fitted.warning, linear * bool(is_binary), f"{lost} rows lack a value" * bool(lost)]
    return replace(fitted, warning="; ".join(filter(None, warnings)), reference=reference)


def cell_numbers(rows: pd.DataFrame, columns: Sequence[str]) -> pd.Series:
    if not columns:
        return pd.Series(0, rows.index)
    return rows.groupby(list(dict.fromkeys(columns)), sort=False, dropna=False).ngroup()


def determines(rows: pd.DataFrame, these: Sequence[str], those: Sequence[str]) -> bool:
    """Whether rows that agree in these columns also agree in those."""
    return bool(
        cell_numbers(rows, these).nunique() == cell_numbers(rows, [*these, *those]).nunique()
    )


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

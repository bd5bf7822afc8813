"""Makes a fit for each group of rows, with labels coded as factors."""

import pkgutil
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import pandas as pd

from simreader.core import Frozen
from simreader.core.formula import formula_columns
from simreader.stats.coding import coded, contrast_matrices, label
from simreader.stats.lme4 import Extras, Fitted, fit_model, fit_share, fixed_columns
from simreader.stats.specs import BY_RESPONSE, FAMILIES, LINEAR_ON_BINARY, Fit

# Text in which brackets pair up, three deep at most
_BALANCED = r"(?:[^()|]|\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))+"
_DOUBLE_BAR = re.compile(rf"(?<![\w.])\((?P<slopes>{_BALANCED})\|\|(?P<grouping>{_BALANCED})\)")
_MAKES_COLUMNS = re.compile(r"\b(?:factor|ordered|cut|interaction|poly|ns|bs|is\.na)\s*\(|[<>=]")


class Group(Frozen):
    """The rows of one fit."""

    levels: dict[str, object]  # of the columns that set it apart from the others
    rows: pd.DataFrame
    formula: str

    def explains(self, column: str | None) -> bool:
        return self.formula.partition("~")[0].strip() == column and "offset(" not in self.formula

    @property
    def response(self) -> list[str]:
        return formula_columns(f"{self.formula.partition('~')[0]} ~ 1")

    @property
    def is_binary(self) -> bool:
        return bool(self.rows[self.response].dropna().isin([0, 1]).all(axis=None))


def is_share(spec: Fit, group: Group) -> bool:
    """Whether it is no model, but an exact test of a share of 1s against chance."""
    return bool(spec.chance and group.is_binary and re.fullmatch(r"\w+ ?~ ?1", group.formula))


def family_of(spec: Fit, group: Group) -> tuple[str, str] | None:
    """With its link. None for a linear model."""
    family = spec.family
    if family == BY_RESPONSE:
        family = "binomial" if group.is_binary and group.explains(group.response[0]) else "gaussian"
    both = family, spec.link or FAMILIES[family][0]
    return None if both == ("gaussian", "identity") or is_share(spec, group) else both


def for_response(formula: str, rows: pd.DataFrame) -> str:
    """Among several measures, one of 0s and 1s has no logarithm, and is fitted as it is."""
    is_lacking = formula.startswith("log_rt") and "rt" in rows and rows["log_rt"].isna().all()
    return formula.removeprefix("log_") if is_lacking and len(rows) else formula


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
        used = without_correlations(spec, for_response(used, rows), rows)
        yield Group(dict(zip(by, levels, strict=False)), rows, used)


def without_correlations(spec: Fit, formula: str, rows: pd.DataFrame) -> str:
    """Rewrite `(condition || reader)` as `diag(condition | reader)`.

    lme4's `||` only splits a term at its plus signs, so it leaves the correlations between the
    levels of a factor, or between the columns of a polynomial.
    """
    factors = {*dict(spec.levels), *(coding.column for coding in spec.coding)}
    factors |= set(rows.columns.difference(rows.iloc[:0].select_dtypes("number").columns))

    def rewritten(term: re.Match[str]) -> str:
        slopes, grouping = term["slopes"].strip(), term["grouping"].strip()
        if factors.intersection(formula_columns(f"1 ~ {slopes}")) or _MAKES_COLUMNS.search(slopes):
            return f"diag({slopes} | {grouping})"
        return term[0]

    return _DOUBLE_BAR.sub(rewritten, formula)


def selected(data: pd.DataFrame, where: Iterable[tuple[str, Sequence[str]]]) -> pd.DataFrame:
    for column, values in where:
        data = data[data[column].map(label).isin([each.casefold() for each in values])]
    return data


def fit_group(spec: Fit, group: Group, cell: Sequence[str] | None = None) -> Fitted:
    """With `cell`, also the fit's `means` for each combination of these columns."""
    formula, rows = group.formula, group.rows
    data = rows[formula_columns(formula)]
    if data.dropna().empty:
        return Fitted("there are no rows to fit")
    response, family = group.response, family_of(spec, group)
    if is_share(spec, group):
        fitted = fit_share(data[response[0]].dropna(), rows[spec.chance].mean())
        levels = rows[list(cell or ())].iloc[:1].reset_index(drop=True)
        return replace(fitted, means=levels.join(fitted.terms.assign(term="mean")))
    try:
        # A user's TRUE and FALSE are 1 and 0 as a response.
        data = data.astype({name: float for name in response if data[name].dtype == bool})
        table = pd.DataFrame({name: coded(spec, formula, data[name]) for name in data})
        matrices = contrast_matrices(spec, formula, table)
    except ValueError as error:
        return Fitted(str(error))
    if len(data) > 1 and all(data[name].nunique() == 1 for name in response):
        value = label(data[response[0]].dropna().iloc[0])
        return Fitted(f"`{response[0]}` is always {value} here")
    if family and family[0] == "binomial" and group.explains(response[0]) and not group.is_binary:
        return Fitted(f"a binomial fit needs a response of 0s and 1s, and `{response[0]}` is not")
    # A mean on a link's scale is not that of the rows.
    cells = None if cell is None or family else cell_numbers(rows, cell)
    extras = Extras(family, matrices, spec.contrasts, spec.residuals, spec.counts_seeds)
    fitted = fit_model(formula, table, spec.reml, spec.tests, spec.engine, cells, extras)
    if fitted.terms.empty:
        return fitted
    if fitted.means is not None:
        levels = rows[list(cell or ())].set_axis(cells).loc[lambda each: ~each.index.duplicated()]
        fitted = replace(fitted, means=levels.join(fitted.means, how="inner"))
    factors = table.dropna()[fixed_columns(formula)].select_dtypes("category")
    factors = factors.drop(columns=list(matrices), errors="ignore")
    reference = "; ".join(f"{name}={factors[name].sort_values().iloc[0]}" for name in factors)
    linear = f"{LINEAR_ON_BINARY} and tests its intercept against 0. See `family: binomial`"
    lost = len(data) - (fitted.n or len(data))
    warnings = [
        fitted.warning,
        linear * (group.is_binary and not family),
        f"{lost} rows lack a value" * bool(lost),
    ]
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

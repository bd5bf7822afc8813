"""Makes a fit for each group of rows, with labels coded as factors."""

import pkgutil
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import pandas as pd

from simreader.core import Frozen
from simreader.stats.coding import coded, contrast_matrices, describe_references, label
from simreader.stats.formula import Formula, columns_of_formula, columns_of_terms
from simreader.stats.lme4 import FitOptions, Fitted, fit_model, fit_share, fixed_columns
from simreader.stats.optima import Optimum
from simreader.stats.specs import BY_RESPONSE, FAMILIES, FitSpec

# Text in which brackets pair up, three deep at most
_BALANCED = r"(?:[^()|]|\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))+"
_DOUBLE_BAR = re.compile(rf"(?<![\w.])\((?P<slopes>{_BALANCED})\|\|(?P<grouping>{_BALANCED})\)")
_MAKES_COLUMNS = re.compile(r"\b(?:factor|ordered|cut|interaction|poly|ns|bs|is\.na)\s*\(|[<>=]")
_LINEAR_ON_BINARY = (
    "the response is 0 or 1, but the model is linear and tests its intercept against 0. "
    "See `family: binomial`"
)


class Group(Frozen):
    """The rows of one fit."""

    levels: dict[str, object]  # of the columns that set it apart from the others
    rows: pd.DataFrame
    formula: Formula

    @property
    def is_binary(self) -> bool:
        return bool(self.rows[self.formula.response_columns].dropna().isin([0, 1]).all(axis=None))


def is_share(spec: FitSpec, group: Group) -> bool:
    """Whether it is no model, but an exact test of a share of 1s against chance."""
    return bool(spec.chance and group.is_binary and group.formula.is_plain_mean)


def family_of(spec: FitSpec, group: Group) -> tuple[str, str] | None:
    """With its link. None for a linear model."""
    family = spec.family
    if family == BY_RESPONSE:
        formula = group.formula
        is_binomial = group.is_binary and formula.explains(formula.response_columns[0])
        family = "binomial" if is_binomial else "gaussian"
    both = family, spec.link or FAMILIES[family][0]
    return None if both == ("gaussian", "identity") or is_share(spec, group) else both


def for_response(formula: str, rows: pd.DataFrame) -> str:
    """Among several measures, one of 0s and 1s has no logarithm, and is fitted as it is."""
    is_lacking = formula.startswith("log_rt") and "rt" in rows and rows["log_rt"].isna().all()
    return formula.removeprefix("log_") if is_lacking and len(rows) else formula


def named_columns(spec: FitSpec, data: pd.DataFrame) -> list[str]:
    formula = spec.formula_for(data.columns)
    return [*spec.by, *dict(spec.where), *columns_of_formula(formula)]


def groups_of(spec: FitSpec, data: pd.DataFrame) -> Iterator[Group]:
    formula, named = spec.formula_for(data.columns), named_columns(spec, data)
    data = selected(data, spec.where)
    by = [*spec.by, *(c for c in spec.unpooled if c not in named and data[c].nunique() > 1)]
    groups = list(data.groupby(by, sort=False, dropna=False)) if by else []
    for levels, rows in groups or [((), data)]:
        used = formula or pkgutil.resolve_name(spec.default)(rows, spec.covariates)
        used = without_correlations(spec, for_response(used, rows), rows)
        yield Group(levels=dict(zip(by, levels, strict=False)), rows=rows, formula=Formula(used))


def without_correlations(spec: FitSpec, formula: str, rows: pd.DataFrame) -> str:
    """Rewrite `(condition || reader)` as `diag(condition | reader)`.

    lme4's `||` only splits a term at its plus signs, so it leaves the correlations between the
    levels of a factor, or between the columns of a polynomial.
    """
    factors = {*dict(spec.levels), *(coding.column for coding in spec.coding)}
    factors |= set(rows.columns.difference(rows.iloc[:0].select_dtypes("number").columns))

    def rewritten(term: re.Match[str]) -> str:
        slopes, grouping = term["slopes"].strip(), term["grouping"].strip()
        if factors.intersection(columns_of_terms(slopes)) or _MAKES_COLUMNS.search(slopes):
            return f"diag({slopes} | {grouping})"
        return term[0]

    return _DOUBLE_BAR.sub(rewritten, formula)


def selected(data: pd.DataFrame, where: Iterable[tuple[str, Sequence[str]]]) -> pd.DataFrame:
    for column, values in where:
        data = data[data[column].map(label).isin([each.casefold() for each in values])]
    return data


def fit_group(
    spec: FitSpec, group: Group, cell: Sequence[str] | None = None, optimum: Optimum | None = None
) -> Fitted:
    """Fit one group's rows, or restore their fit from its saved `optimum`.

    With `cell`, the fit also has `means` for each combination of these columns.
    """
    formula = group.formula.text
    rows = group.rows
    data = rows[group.formula.columns]
    if data.dropna().empty:
        return Fitted("there are no rows to fit")
    response, family = group.formula.response_columns, family_of(spec, group)
    if is_share(spec, group):
        fitted = fit_share(data[response[0]].dropna(), rows[spec.chance].mean())
        levels = rows[list(cell or ())].iloc[:1].reset_index(drop=True)
        means = levels.join(fitted.terms.assign(term="mean"))
        return replace(fitted, means=means, has_binary_response=True)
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
    is_binomial = family is not None and family[0] == "binomial"
    if is_binomial and group.formula.explains(response[0]) and not group.is_binary:
        return Fitted(f"a binomial fit needs a response of 0s and 1s, and `{response[0]}` is not")
    # A mean on a link's scale is not that of the rows.
    cells = None if cell is None or family else cell_numbers(rows, cell)
    options = FitOptions(
        family=family,
        matrices=matrices,
        contrasts=spec.contrasts,
        residuals=spec.residuals,
        counts_seeds=spec.counts_seeds,
        optimum=optimum,
    )
    fitted = fit_model(
        formula,
        table,
        reml=spec.reml,
        tests=spec.tests,
        engine=spec.engine,
        cells=cells,
        options=options,
    )
    if fitted.terms.empty:
        return fitted
    if fitted.means is not None:
        levels = rows[list(cell or ())].set_axis(cells).loc[lambda each: ~each.index.duplicated()]
        fitted = replace(fitted, means=levels.join(fitted.means, how="inner"))
    factors = table.dropna()[fixed_columns(formula)].select_dtypes("category")
    factors = factors.drop(columns=list(matrices), errors="ignore")
    first_levels = {name: factors[name].sort_values().iloc[0] for name in factors}
    warnings = [fitted.warning] if fitted.warning else []
    if group.is_binary and not family:
        warnings.append(_LINEAR_ON_BINARY)
    if lost := len(data) - (fitted.n or len(data)):
        warnings.append(f"{lost} rows lack a value")
    return replace(
        fitted,
        warning="; ".join(warnings),
        reference=describe_references(first_levels),
        has_binary_response=group.is_binary,
    )


def cell_numbers(rows: pd.DataFrame, columns: Sequence[str]) -> pd.Series:
    if not columns:
        return pd.Series(0, rows.index)
    return rows.groupby(list(dict.fromkeys(columns)), sort=False, dropna=False).ngroup()


def determines(rows: pd.DataFrame, these: Sequence[str], those: Sequence[str]) -> bool:
    """Whether rows that agree in these columns also agree in those."""
    return bool(
        cell_numbers(rows, these).nunique() == cell_numbers(rows, [*these, *those]).nunique()
    )

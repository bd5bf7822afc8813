"""The job that makes one table of fits, and the R script that repeats it."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from simreader.core import suggestion, write_bytes
from simreader.core.tables import read_noted_table, write_table
from simreader.stats.formula import Formula
from simreader.stats.groups import Group, fit_group, groups_of, named_columns
from simreader.stats.lme4 import TERM_COLUMNS, Fitted, fixed_columns
from simreader.stats.optima import optimum_key, write_optima
from simreader.stats.script import r_script
from simreader.stats.seeds import pool_seeds
from simreader.stats.specs import FitSpec

_MOST_MEANS = 8  # that a sentence and a small figure can hold

log = logging.getLogger(__name__)


def fit_table(spec: FitSpec) -> None:
    data, notes = read_noted_table(spec.data, spec.labels)
    notes, made, factors = notes or list(spec.notes), list[tuple[Group, Fitted]](), list[str]()
    if lacking := [each for each in named_columns(spec, data) if each not in data]:
        # Only for a downloaded table, which could not be checked ahead.
        reason = f"there is no column '{lacking[0]}'. {suggestion(lacking[0], data.columns)}"
        log.warning("%s: %s", spec.place, reason)
        formula = Formula(spec.formula_for(data.columns) or "")
        made.append((Group(levels={}, rows=data, formula=formula), Fitted(reason)))
    else:
        groups = list(groups_of(spec, data))
        factors = _factors_to_tell_apart(groups) if spec.mean_of else []
        for group in groups:
            cell = factors if group.formula.explains(spec.mean_of) else None
            fitted = fit_group(spec, group, cell)
            _warn(spec.name, group, fitted)
            made.append((group, fitted))
    fits = pd.concat(_coefficients(spec, group, fitted) for group, fitted in made)
    write_table(spec.table_of_single_fits, fits, notes)
    if spec.is_pooled:
        # A fit that failed before its rows were divided has no models to pool.
        write_table(spec.table(), pool_seeds(fits) if "model" in fits else fits, notes)
    if spec.mean_of:
        write_table(spec.table("means"), _means(spec, made), notes)
    if spec.contrasts:
        write_table(
            spec.table("contrasts"), pd.concat(_contrasts(spec, *each) for each in made), notes
        )
    if spec.residuals:
        write_table(spec.table("residuals"), _residuals(made), notes)
    write_bytes(spec.script, r_script(spec, Path(spec.data).name, data, made, notes).encode())
    optima = {
        optimum_key(group.formula, group.rows): fitted.optimum
        for group, fitted in made
        if fitted.optimum
    }
    write_optima(spec.optima, optima)


def pooled_estimates(spec: FitSpec, data: pd.DataFrame) -> pd.DataFrame:
    """Return the main table of a fit by `label` and `model`, without writing anything."""
    groups = groups_of(spec, data)
    return pool_seeds(pd.concat(_coefficients(spec, g, fit_group(spec, g)) for g in groups))


def _coefficients(spec: FitSpec, group: Group, fitted: Fitted) -> pd.DataFrame:
    table = describe(fitted, group.formula, spec.reml, group.levels)
    if spec.chance and fitted.engine == "binom.test":
        table["chance"] = group.rows[spec.chance].mean()
    return table


def _warn(name: str, group: Group, fitted: Fitted) -> None:
    name += f" ({', '.join(map(str, group.levels.values()))})" if group.levels else ""
    if not fitted.converged:
        fate = "could not be fitted" if fitted.terms.empty else "did not converge"
        log.warning("%s %s: %s", name, fate, fitted.message)
    elif fitted.warning:
        log.warning("%s: %s.", name, fitted.warning)


def _factors_to_tell_apart(groups: Sequence[Group]) -> list[str]:
    """The formula's factors, from the first on, for as long as their means are few."""
    chosen: list[str] = []
    for name in dict.fromkeys(c for group in groups for c in fixed_columns(group.formula.text)):
        column = groups[0].rows[name]
        is_number = pd.api.types.is_numeric_dtype(column) and column.dtype != bool
        if is_number or name in groups[0].levels:
            continue
        if sum(len(each.rows[[*chosen, name]].drop_duplicates()) for each in groups) > _MOST_MEANS:
            break
        chosen.append(name)
    return chosen


def _means(spec: FitSpec, made: Sequence[tuple[Group, Fitted]]) -> pd.DataFrame:
    tables = [
        describe(replace(fitted, terms=fitted.means), group.formula, spec.reml, group.levels)
        for group, fitted in made
        if fitted.means is not None and group.formula.explains(spec.mean_of)
    ]
    return pd.concat(tables) if tables else pd.DataFrame(columns=TERM_COLUMNS)


def _contrasts(spec: FitSpec, group: Group, fitted: Fitted) -> pd.DataFrame:
    if (found := fitted.contrasts) is None:
        found = pd.DataFrame({"fault": [fitted.message or "there is no model to take them from"]})
    found = found.reindex(columns=["of", "at", *TERM_COLUMNS, "adjust", "tests", "fault"])
    faults = found.pop("fault").reset_index(drop=True)
    for fault in faults.dropna() if fitted.contrasts is not None else ():
        log.warning("%s: a contrast could not be made: %s.", spec.name, fault)
    terms = replace(fitted, terms=found.reset_index(drop=True))
    table = describe(terms, group.formula, spec.reml, group.levels)
    return table.assign(message=faults.astype(object).fillna(table["message"]))


def _residuals(made: Sequence[tuple[Group, Fitted]]) -> pd.DataFrame:
    """The columns before `fitted` say which fit a row is from."""
    tables = [
        pd.DataFrame({**group.levels, **fitted.residuals})
        for group, fitted in made
        if fitted.residuals is not None
    ]
    return pd.concat(tables) if tables else pd.DataFrame(columns=["fitted"])


def describe(
    fitted: Fitted, formula: Formula, reml: bool, group: dict[str, object]
) -> pd.DataFrame:
    """Return a row for each term, or one row that says why there are none."""
    terms = fitted.terms if len(fitted.terms) else fitted.terms.reindex([0])
    row: dict[str, object] = {
        "n": fitted.n,
        "log_likelihood": fitted.log_likelihood,
        "formula": formula.text,
        "method": _method_label(fitted, formula, reml),
        **_model_columns(fitted, reml),
    }
    rest = ("converged", "singular", "message", "engine", "optimiser", "warning", "reference")
    row |= {name: getattr(fitted, name) for name in rest}
    # A `by` column of the user's can have the name of one of these.
    group = {f"by_{k}" if k in [*terms, *row] else k: each for k, each in group.items()}
    return pd.DataFrame({**group, **terms}, index=terms.index).assign(**row)


def _model_columns(fitted: Fitted, reml: bool) -> dict[str, object]:
    """Return the columns that tell programs what was fitted. They are empty if nothing was."""
    if not fitted.engine:
        return dict.fromkeys(["family", "link", "reml", "binary_response"])
    if fitted.engine == "binom.test":  # whose estimate is the share itself
        family, link = "binomial", "identity"
    else:
        family, link = fitted.options.family or ("gaussian", "identity")
    return {
        "family": family,
        "link": link,
        "reml": reml and fitted.engine in ("lme4", "crossproducts"),
        "binary_response": fitted.has_binary_response,
    }


def _method_label(fitted: Fitted, formula: Formula, reml: bool) -> str:
    """Return the method's name for people to read, such as `ML (gamma, log link)`."""
    if fitted.options.family:
        family, link = fitted.options.family
        return f"ML ({family.replace('_', ' ')}, {link} link)"
    if fitted.engine == "binom.test":
        return "exact binomial test"
    if fitted.engine == "lm" or not formula.has_random_effects:
        return "OLS"
    return "REML" if reml else "ML"

"""Make one table of fits, the tables that go with it, and an R script that repeats it."""

import logging
from dataclasses import replace
from pathlib import Path

import pandas as pd

from simreader.core import suggestion, write_bytes
from simreader.core.tables import read_noted_table, write_table
from simreader.stats.formula import Formula
from simreader.stats.groups import Group, fit_group, named_columns, split_into_groups
from simreader.stats.lme4 import EXACT_TEST, TERM_COLUMNS, Fitted
from simreader.stats.optima import Optima, optimum_key, write_optima
from simreader.stats.random_effects import SIMPLIFIED, simpler_formula
from simreader.stats.script import GroupFits, r_script
from simreader.stats.seeds import pool_seeds
from simreader.stats.specs import LINEAR, FitSpec

log = logging.getLogger(__name__)


def fit_table(spec: FitSpec) -> None:
    """Fit each group of the data, and write all of the spec's outputs."""
    data, notes = read_noted_table(spec.data, spec.labels)
    notes = notes or list(spec.notes)
    fits = fit_all_groups(spec, data)

    coefficients = coefficients_of(spec, fits)
    write_table(spec.table_of_single_fits, coefficients, notes)
    if spec.is_pooled:
        # A fit that failed before its rows were divided has no models to pool.
        pooled = pool_seeds(coefficients) if "model" in coefficients else coefficients
        write_table(spec.table(), pooled, notes)
    if spec.contrasts:
        contrasts = pd.concat(_contrast_table(spec, group, fitted) for group, fitted in fits)
        write_table(spec.table("contrasts"), contrasts, notes)
    if spec.residuals:
        write_table(spec.table("residuals"), _residual_table(fits), notes)

    script = r_script(spec, file=Path(spec.data).name, data=data, fits=fits, notes=notes)
    write_bytes(spec.script, script.encode())
    write_optima(spec.optima, optima_of(fits))


def coefficients_of(spec: FitSpec, fits: GroupFits) -> pd.DataFrame:
    """Return the coefficients of all these fits in one table."""
    return pd.concat(_coefficient_table(spec, group, fitted) for group, fitted in fits)


def optima_of(fits: GroupFits) -> Optima:
    """Return the numbers from which each mixed model among these fits can be rebuilt."""
    return {
        optimum_key(group.formula, group.rows): fitted.optimum
        for group, fitted in fits
        if fitted.optimum
    }


def pooled_estimates(spec: FitSpec, data: pd.DataFrame) -> pd.DataFrame:
    """Return the main table of a fit by `label` and `model`, without writing anything."""
    tables = [
        _coefficient_table(spec, group, fit_group(spec, group))
        for group in split_into_groups(spec, data)
    ]
    return pool_seeds(pd.concat(tables))


def fit_all_groups(spec: FitSpec, data: pd.DataFrame) -> GroupFits:
    """Fit each group of the data, and log those that fail."""
    if missing := [column for column in named_columns(spec, data) if column not in data]:
        # This happens only with a downloaded table, which could not be checked ahead.
        reason = f"there is no column '{missing[0]}'. {suggestion(missing[0], data.columns)}"
        log.warning("%s: %s", spec.place, reason)
        formula = Formula(spec.formula_for(data.columns) or "")
        return [(Group(levels={}, rows=data, formula=formula), Fitted(reason))]
    fits = []
    for group in split_into_groups(spec, data):
        fitted = fit_group(spec, group)
        if spec.groupings and not fitted.converged:
            group, fitted = _fit_with_fewer_slopes(spec, group) or (group, fitted)
        _log_faults(spec.name, group, fitted)
        fits.append((group, fitted))
    return fits


def _fit_with_fewer_slopes(spec: FitSpec, group: Group) -> tuple[Group, Fitted] | None:
    """Take out random slopes until the fit converges, or return None if it never does."""
    while formula := simpler_formula(group.formula):
        group = replace(group, formula=formula)
        fitted = fit_group(spec, group)
        if fitted.converged:
            warning = "; ".join(filter(None, [SIMPLIFIED, fitted.warning]))
            return group, replace(fitted, warning=warning)
    return None


def _log_faults(name: str, group: Group, fitted: Fitted) -> None:
    if group.levels:
        name += f" ({', '.join(map(str, group.levels.values()))})"
    if not fitted.converged:
        fault = "could not be fitted" if fitted.terms.empty else "did not converge"
        log.warning("%s %s: %s", name, fault, fitted.message)
    elif fitted.warning:
        log.warning("%s: %s.", name, fitted.warning)


def _coefficient_table(spec: FitSpec, group: Group, fitted: Fitted) -> pd.DataFrame:
    table = _describe(spec, group, fitted)
    if spec.chance and fitted.engine == EXACT_TEST:
        table["chance"] = group.rows[spec.chance].mean()
    return table


def _contrast_table(spec: FitSpec, group: Group, fitted: Fitted) -> pd.DataFrame:
    """Return one group's contrasts. One that could not be made has the reason as its message."""
    contrasts = fitted.contrasts
    if contrasts is None:
        reason = fitted.message or "there is no model to take them from"
        contrasts = pd.DataFrame({"fault": [reason]})
    elif "fault" in contrasts:
        for fault in contrasts["fault"].dropna():
            log.warning("%s: a contrast could not be made: %s.", spec.name, fault)
    contrasts = contrasts.reindex(columns=["of", "at", *TERM_COLUMNS, "adjust", "tests", "fault"])
    contrasts = contrasts.reset_index(drop=True)
    faults = contrasts.pop("fault")
    table = _describe(spec, group, replace(fitted, terms=contrasts))
    return table.assign(message=faults.astype(object).fillna(table["message"]))


def _residual_table(fits: GroupFits) -> pd.DataFrame:
    """Return all fits' residuals. The columns before `fitted` say which fit a row is from."""
    tables = [
        pd.DataFrame({**group.levels, **fitted.residuals})
        for group, fitted in fits
        if fitted.residuals is not None
    ]
    return pd.concat(tables) if tables else pd.DataFrame(columns=["fitted"])


def _describe(spec: FitSpec, group: Group, fitted: Fitted) -> pd.DataFrame:
    """Return a row for each term, or one row that says why there are none."""
    terms = fitted.terms if len(fitted.terms) else fitted.terms.reindex([0])
    about_fit: dict[str, object] = {
        "n": fitted.n,
        "log_likelihood": fitted.log_likelihood,
        "formula": group.formula.text,
        "method": _method_label(fitted, group.formula, spec.reml),
        **_model_columns(fitted, spec.reml),
        "converged": fitted.converged,
        "singular": fitted.singular,
        "message": fitted.message,
        "engine": fitted.engine,
        "optimiser": fitted.optimiser,
        "warning": fitted.warning,
        "reference": fitted.reference,
    }
    levels = {}
    for column, level in group.levels.items():
        # A user's `by` column can have the name of one of the table's other columns.
        is_taken = column in terms or column in about_fit
        levels[f"by_{column}" if is_taken else column] = level
    return pd.DataFrame({**levels, **terms, **about_fit}, index=terms.index)


def _model_columns(fitted: Fitted, reml: bool) -> dict[str, object]:
    """Return the columns that tell programs what was fitted. They are empty if nothing was."""
    if not fitted.engine:
        return dict.fromkeys(["family", "link", "reml", "binary_response"])
    if fitted.engine == EXACT_TEST:
        family, link = "binomial", "identity"  # The estimate is the share itself.
    else:
        family, link = fitted.options.family or LINEAR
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
    if fitted.engine == EXACT_TEST:
        return "exact binomial test"
    if fitted.engine == "lm" or not formula.has_random_effects:
        return "OLS"
    return "REML" if reml else "ML"

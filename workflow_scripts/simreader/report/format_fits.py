"""Formats a table of coefficients, and says what its units, terms and reference levels are."""

import math
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from simreader.core.prose import counted, listed
from simreader.experiments.base.estimates.terms import unit_of
from simreader.experiments.base.findings import Results
from simreader.experiments.base.tables import TableInfo
from simreader.figures.labels import Look, capitalised
from simreader.report import cells
from simreader.report.shown_tables import Column, ReportTable, RowGroup
from simreader.stats.coding import read_references
from simreader.stats.formula import Formula

# A table with all of these columns is one of fits.
FIT_COLUMNS = frozenset("term n log_likelihood formula method converged singular message".split())

_INTERCEPT = "(Intercept)"
_MOST_LISTED = 4  # formulas, or sets of reference levels


def format_fits(
    path: Path, info: TableInfo, table: pd.DataFrame, notes: list[str], results: Results
) -> ReportTable:
    """Format a table whose columns before `term` tell its fits apart."""
    look = results.look
    names = names_of_fits(table, look)
    marks, legend = cells.marks_of_fits(table)
    terms = _format_terms(table, look)
    first_rows = list(table.index[is_first_of_fit(table)])

    groups = {}
    if len(first_rows) == len(table):
        marked = [f"{name or 'All'}{mark}" for name, mark in zip(names, marks, strict=True)]
        if any(names):
            keys = [Column("For", marked, is_key=True), Column("Term", terms, is_key=True)]
        else:
            keys = [Column("Term", [f"{terms[0]}{marks[0]}"], is_key=True)]
        counts = [cells.format_column(table["n"].astype(float), look)]
    else:
        keys = [Column("Term", terms, is_key=True)]
        counts = []
        for row in first_rows:
            count = table.loc[row, "n"]
            groups[row] = RowGroup(
                heading=f"{names[row] or 'All rows'}{marks[row]}",
                remark=counted(int(count), "row") if pd.notna(count) else "",
            )

    failures = []
    doubts = []
    for row, fit in table.loc[first_rows].iterrows():
        prefix = f"{names[row]}: " if names[row] else ""
        if pd.isna(fit["term"]) or not fit["converged"]:
            failures.append(look.with_names(f"{prefix}{fit['message']}"))
        if pd.notna(fit["warning"]):
            doubts.append(look.with_names(f"{prefix}{fit['warning']}."))

    return ReportTable(
        path=path,
        info=info,
        columns=[*keys, *_statistics(table), *counts],
        notes=notes,
        groups=groups,
        legend=[*_explanations(table.dropna(subset="term"), results), *legend],
        failures=failures,
        doubts=doubts,
    )


def levels_of_fits(table: pd.DataFrame) -> pd.DataFrame:
    """Return the columns of a table of fits that say which fit a row is from."""
    return table.iloc[:, : table.columns.get_loc("term")]


def is_first_of_fit(table: pd.DataFrame) -> pd.Series:
    """Say for each row whether a new fit begins there."""
    levels = levels_of_fits(table).astype(str).fillna("")
    return levels.ne(levels.shift()).any(axis=1) | (table.index == table.index[0])


def names_of_fits(table: pd.DataFrame, look: Look) -> list[str]:
    """Return for each row the name of its fit, which is empty if nothing was fitted apart."""
    levels = levels_of_fits(table).drop(columns="of", errors="ignore")
    return [
        capitalised(look.phrases(dict(zip(levels.columns, row, strict=True))))
        for row in levels.to_numpy(object)
    ]


def _statistics(table: pd.DataFrame) -> Iterator[Column]:
    degrees_of_freedom = table["df"].astype(float)
    yield cells.number_column("Estimate", table["estimate"])
    yield cells.interval_column(table)
    yield cells.number_column("SE", table["se"])
    shown = [f"{number:.1f}" if math.isfinite(number) else "" for number in degrees_of_freedom]
    yield Column(heading="df", cells=shown, is_numeric=True)
    yield cells.number_column(
        "t or z" if degrees_of_freedom.eq(math.inf).any() else "t", table["t"]
    )
    yield cells.p_column("p", table["p"])
    if "chisq_p" in table:
        yield cells.p_column("p of the LRT", table["chisq_p"])


def _format_terms(table: pd.DataFrame, look: Look) -> list[str]:
    terms = []
    for row in table.to_dict("records"):
        if pd.isna(row["term"]):
            terms.append("not fitted")
        elif "adjust" in row:  # This is a table of contrasts, whose terms are bare levels.
            levels = row["term"].split(" - ")
            terms.append(" − ".join(look.name(level, row["of"]) for level in levels))
        else:
            terms.append(format_term(row["term"], Formula(row["formula"]).columns, look))
    return terms


def format_term(term: str, columns: list[str], look: Look) -> str:
    """Return R's `corpusdutch:size` as `corpus[Dutch] × size`, given the formula's columns."""
    parts = []
    for column, level in _parts_of_term(term, columns):
        # A coding's term is a difference between levels.
        name = " − ".join(look.name(side, column) for side in level.split(" - "))
        parts.append(f"{column}[{name}]" if level else column)
    return " × ".join(parts)


def _parts_of_term(term: str, columns: list[str]) -> Iterator[tuple[str, str]]:
    """Yield each predictor of a term with its level, which is empty for a number."""
    # One column's name may be the start of another's, so the longest is tried first.
    longest_first = sorted(columns, key=len, reverse=True)
    for part in term.split(":"):
        column = next((column for column in longest_first if part.startswith(column)), part)
        yield column, part.removeprefix(column)


def _explanations(fitted: pd.DataFrame, results: Results) -> Iterator[str]:
    """Yield what was fitted, in which unit, and how its terms are to be read."""
    if fitted.empty:
        return
    formulas = list(fitted["formula"].unique())
    shown = listed((f"`{formula}`" for formula in formulas[:_MOST_LISTED]), "or")
    yield f"The formula is {shown}{', among others' if len(formulas) > _MOST_LISTED else ''}."
    fits = fitted.drop_duplicates(["formula", "link"])
    units = [
        unit_of(results, fit) or f"units of `{_response_of(fit)}`" for _, fit in fits.iterrows()
    ]
    yield f"Estimates are in {listed(dict.fromkeys(units), 'or')}."
    if "adjust" in fitted:
        families = fitted[["adjust", "tests"]].dropna().drop_duplicates().to_numpy()
        adjustments = [f"{method}, {counted(int(count), 'test')}" for method, count in families]
        yield f"The adjustment of the p-values is: {'; '.join(adjustments)}."
    else:
        yield from _explain_terms(fitted, results.look)
    if "seeds" in fitted and (fitted["seeds"] > 1).any():
        yield "Each model was fitted alone, and an estimate is the mean over a group's seeds."


def _response_of(fit: pd.Series) -> str:
    """Return the left side of the formula in a row of a table of fits."""
    return Formula(fit["formula"]).response


def _explain_terms(fitted: pd.DataFrame, look: Look) -> Iterator[str]:
    terms = set(fitted["term"])
    if terms == {_INTERCEPT}:
        yield "The intercept is the mean."
        return
    references: dict[str, dict[str, None]] = {}
    for cell in fitted["reference"].dropna().unique():
        for column, level in read_references(cell).items():
            references.setdefault(column, {})[look.name(level, column)] = None

    if references:
        levels = [
            f"{listed(list(names)[:_MOST_LISTED], 'or')} for `{column}`"
            for column, names in references.items()
        ]
        yield f"The reference level is {'; '.join(levels)}."
    if _INTERCEPT in terms:
        at_references = "at the reference levels, " if references else ""
        yield f"The intercept is the prediction {at_references}where all numeric predictors are 0."
    if references:
        own_terms = "" if _INTERCEPT in terms else ", unless that has a term of its own"
        yield f"A level in brackets is compared with its reference level{own_terms}."
    if recoded := [f"`{column}`" for column in _factors_in(fitted) if column not in references]:
        yield (
            f"For {listed(recoded)} there is no reference level: the brackets name a contrast, and "
            "the other terms are means over the levels."
        )
    yield "The term of a numeric predictor is its slope."
    if any(":" in term for term in terms):
        yield (
            "× marks an interaction. A term that is part of one holds only where the other "
            "predictors of that interaction are at 0 or at their reference levels."
        )


def _factors_in(fitted: pd.DataFrame) -> list[str]:
    factors = []
    for term, formula in fitted[["term", "formula"]].drop_duplicates().to_numpy():
        parts = _parts_of_term(term, Formula(formula).columns)
        factors += [column for column, level in parts if level]
    return list(dict.fromkeys(factors))

"""Turns the tables that are written for programs into tables that people can read."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from simreader.core.prose import listed
from simreader.core.tables import read_noted_table
from simreader.experiments.base.findings import Results
from simreader.experiments.base.tables import TableInfo, TableRole
from simreader.figures.labels import Look
from simreader.report import cells, widths
from simreader.report.format_estimates import format_estimates
from simreader.report.format_fits import FIT_COLUMNS, format_fits
from simreader.report.shown_tables import Column, ReportTable

_COLUMNS_IN_LABEL = "group model_type corpus architecture size log_size seed".split()
_NUMBERS_THAT_NAME = ("size", "rate")


def format_table(path: Path, info: TableInfo, results: Results) -> list[ReportTable]:
    """Read one of a chapter's tables, and return what the page shows of it."""
    look = results.look
    table, raw_notes = read_noted_table(path, results.labels)
    notes = [look.with_names(note) for note in raw_notes]
    if table.empty:
        return [ReportTable(path=path, info=info, columns=[], notes=notes)]
    if info.role is TableRole.ESTIMATES:
        return list(format_estimates(path, info, table, notes, look))
    table = _without_needless_names(table)
    if FIT_COLUMNS.issubset(table.columns):
        return [format_fits(path, info, table, notes, results)]

    table = table.dropna(axis=1, how="all")
    if info.role is TableRole.MODELS:
        table = table.loc[:, ~table.columns.str.match("test_|model$")]
    if info.role is TableRole.DROPPED:
        table = table.drop(columns="category", errors="ignore")
    columns = list(_columns_of(table, look))
    legend = [info.about] if info.about else []
    if len(table) > 1 and len(widths.parts_of(columns, widths.LATEX_LINE)) > 1:
        columns, remarks = _without_constants(columns)
        legend += remarks
    return [ReportTable(path=path, info=info, columns=columns, notes=notes, legend=legend)]


def _columns_of(table: pd.DataFrame, look: Look) -> Iterator[Column]:
    """Yield a table's columns. Those before the first quantity say what a row is of."""
    has_interval = {"ci_low", "ci_high"} <= set(table)
    is_key = True
    for name in table:
        if pd.api.types.is_numeric_dtype(table[name]) and name not in _NUMBERS_THAT_NAME:
            is_key = False
        if has_interval and name == "ci_low":
            yield cells.interval_column(table)
        elif not (has_interval and name == "ci_high"):
            yield cells.format_column(table[name], look, is_key)


def _without_constants(columns: list[Column]) -> tuple[list[Column], list[str]]:
    """Return the columns that vary, and a sentence that gives the others."""
    varying = [column for column in columns if len(set(column.cells)) > 1]
    if len(varying) in (0, len(columns)):
        return columns, []
    constants = [
        f"“{column.heading}” ({column.cells[0]})" for column in columns if column not in varying
    ]
    return varying, [f"All rows have the same {listed(constants)}."]


def _without_needless_names(table: pd.DataFrame) -> pd.DataFrame:
    """Keep one column that names the models: the label, or the model if a label has several."""
    if not {"label", "model"} <= set(table):
        return table
    has_seeds = table.groupby("label")["model"].nunique().max() > 1
    needless = ["label" if has_seeds else "model"]
    if "group" in table:
        needless += _COLUMNS_IN_LABEL
    return table.drop(columns=needless, errors="ignore")

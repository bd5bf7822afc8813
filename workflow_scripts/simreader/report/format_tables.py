"""Turns the tables that are written for programs into tables that people can read."""

import math
import re
from collections.abc import Iterable
from dataclasses import field
from pathlib import Path

import pandas as pd

from simreader.core import Frozen
from simreader.core.tables import read_noted_table, read_table
from simreader.experiments.base.tables import TableInfo, TableRole
from simreader.figures.numbers import format_number, format_p_value
from simreader.stats.formula import Formula

# A table with all of these columns is shown as a fit.
_FIT_COLUMNS = set("term n log_likelihood formula method converged singular message".split())
_COLUMNS_IN_LABEL = "group model_type corpus architecture size log_size seed".split()


class ReportTable(Frozen):
    """A report's table holds the text that the page and its LaTeX show, and the remarks on it."""

    path: Path
    info: TableInfo
    cells: pd.DataFrame  # of text
    numeric: list[bool]  # for each column, whether it is aligned as numbers are
    notes: list[str]  # on where the data come from
    legend: list[str] = field(default_factory=list)  # of the marks in its cells

    # Only a fit's table has the rest.
    group_columns: int | None = None  # how many of the first columns say which fit a row is from
    formulas: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)  # of fits that failed or did not converge
    doubts: list[str] = field(default_factory=list)  # about fits that were made

    @property
    def title(self) -> str:
        """Return the title that its kind of experiment gave it."""
        return self.info.title

    @property
    def has_one_row_for_each_fit(self) -> bool:
        """Say whether every row names its fit, which only a fit's first row does."""
        names_its_fit = self.cells.iloc[:, : self.group_columns].ne("").any(axis=1)
        return bool(names_its_fit.all())


def format_table(path: Path, info: TableInfo, labels: Iterable[str] = ()) -> ReportTable:
    """Read a table, and format it for the page. `labels` are its further columns of text."""
    table, notes = read_noted_table(path, labels)
    if _FIT_COLUMNS.issubset(table.columns):
        return _format_fits(path, info, _without_needless_names(table), notes)
    if info.role is TableRole.SCORECARD:
        return _format_scorecard(path, info, notes)
    if len(table):
        table = _without_needless_names(table).dropna(axis=1, how="all")
    if info.role is TableRole.MODELS:
        table = table.loc[:, ~table.columns.str.match("test_|model$")]
    if info.role is TableRole.DROPPED:
        table = table.drop(columns="category", errors="ignore")
    cells = pd.DataFrame({name.replace("_", " "): _format_column(table[name]) for name in table})
    numeric = [pd.api.types.is_numeric_dtype(dtype) for dtype in table.dtypes]
    return ReportTable(path=path, info=info, cells=cells, numeric=numeric, notes=notes)


def _format_column(column: pd.Series) -> pd.Series:
    """Return a column as text: as words, percentages, p-values, exact numbers or rounded ones."""
    name = str(column.name)
    if pd.api.types.is_bool_dtype(column) or not pd.api.types.is_numeric_dtype(column):
        return column.astype(object).fillna("").astype(str)
    if re.search("share|unknown", name) and column.dropna().between(0, 1).all():
        return column.map("{:.1%}".format, na_action="ignore").fillna("")
    if re.match("p$|p_(holm|nonlinear)", name):
        return column.map(format_p_value)
    is_whole = (column.dropna() % 1 == 0).all()
    if is_whole or name.endswith("rate"):
        return column.map("{:,.10g}".format, na_action="ignore").fillna("")
    return column.map(format_number)


def _without_needless_names(table: pd.DataFrame) -> pd.DataFrame:
    """Drop the columns that a label repeats, and the model too if no label has several."""
    if not {"label", "model"} <= set(table):
        return table
    needless = []
    if "group" in table:
        needless += _COLUMNS_IN_LABEL
    if table.groupby("label")["model"].nunique().max() == 1:
        needless.append("model")
    return table.drop(columns=needless, errors="ignore")


def _format_fits(path: Path, info: TableInfo, table: pd.DataFrame, notes: list[str]) -> ReportTable:
    """Format a table of coefficients, whose columns before `term` tell its fits apart."""
    group_columns = table.columns[: table.columns.get_loc("term")]
    groups = pd.DataFrame(
        {name: _format_column(table[name]) for name in group_columns}, index=table.index
    )
    fit_names = pd.Series(
        [", ".join(filter(None, levels)) for levels in groups.to_numpy()], index=table.index
    )
    # What holds for a whole fit is shown only in its first row.
    is_first = fit_names != fit_names.shift()
    marks, legend = _marks_and_legend(table)
    statistics = _format_statistics(table)
    cells = groups.where(is_first, "", axis=0).assign(
        term=_format_terms(table) + marks.where(is_first, ""),
        **statistics,
        rows=_format_column(table["n"]).where(is_first, ""),
    )

    has_failed = table["term"].isna() | table["converged"].eq(False)
    failures = []
    doubts = []
    for row in table.index[is_first]:
        prefix = f"{fit_names[row]}: " if fit_names[row] else ""
        if has_failed[row]:
            failures.append(f"{prefix}{table.loc[row, 'message']}")
        if pd.notna(table.loc[row, "warning"]):
            doubts.append(f"{prefix}{table.loc[row, 'warning']}.")

    text_columns = len(group_columns) + 1  # with the term
    number_columns = len(statistics) + 1  # with the count of rows
    return ReportTable(
        path=path,
        info=info,
        cells=cells,
        numeric=[False] * text_columns + [True] * number_columns,
        notes=notes,
        legend=legend,
        group_columns=len(group_columns),
        formulas=list(dict.fromkeys(table["formula"].fillna("") + ", by " + table["method"])),
        failures=failures,
        doubts=doubts,
    )


def _marks_and_legend(table: pd.DataFrame) -> tuple[pd.Series, list[str]]:
    """Return the daggers for each row of a table of fits, and the sentences that explain it."""
    is_singular = table["singular"].eq(True)
    is_unconverged = table["term"].notna() & table["converged"].eq(False)
    marks = is_singular.map({True: " †", False: ""}) + is_unconverged.map({True: " ‡", False: ""})
    legend = []
    if is_singular.any():
        legend.append("† Singular: a variance or correlation is at its limit.")
    if is_unconverged.any():
        legend.append("‡ Not converged.")
    if "seeds" in table and (table["seeds"] > 1).any():
        legend.append(
            "Each model was fitted alone, and an estimate is the mean over a group's seeds."
        )
    return marks, legend


def _format_statistics(table: pd.DataFrame) -> dict[str, pd.Series]:
    """Return the columns of a table of fits that follow the term, by their headings."""
    numbers = table[["estimate", "se", "df", "t", "p", "ci_low", "ci_high"]].astype(float)
    interval = numbers["ci_low"].map(format_number) + " to " + numbers["ci_high"].map(format_number)
    statistic = "t or z" if numbers["df"].eq(math.inf).any() else "t"
    columns = {
        "estimate": numbers["estimate"].map(format_number),
        "95% interval": interval.where(numbers["ci_low"].notna(), ""),
        "SE": numbers["se"].map(format_number),
        "df": numbers["df"].map("{:.1f}".format).replace(["nan", "inf"], ""),
        statistic: numbers["t"].map(format_number),
        "p": numbers["p"].map(format_p_value),
    }
    if "chisq_p" in table:
        columns["p by likelihood ratio"] = table["chisq_p"].astype(float).map(format_p_value)
    if "adjust" in table:
        adjustment = table["adjust"].astype(str) + ", of " + _format_column(table["tests"])
        columns["adjustment"] = adjustment.where(table["adjust"].notna(), "")
    return columns


def _format_terms(table: pd.DataFrame) -> list[str]:
    if "adjust" in table:  # This is a table of contrasts, whose terms are bare levels.
        return list(table["term"].astype(object).fillna("not made").str.replace(" - ", " − "))
    return [_format_term(term, formula) for term, formula in table[["term", "formula"]].to_numpy()]


def _format_term(term: object, formula: object) -> str:
    """Return R's `corpusdutch:size` as `corpus[dutch] × size`."""
    if not isinstance(term, str):
        return "not fitted"
    # One column's name may be the start of another's, so the longest is tried first.
    columns = sorted(Formula(str(formula)).columns, key=len, reverse=True)
    parts = []
    for part in term.split(":"):
        column = next((column for column in columns if part.startswith(column)), part)
        level = part.removeprefix(column)
        parts.append(f"{column}[{level}]" if level else part)
    return " × ".join(parts)


def _format_scorecard(path: Path, info: TableInfo, notes: list[str]) -> ReportTable:
    claims = read_table(path, as_text=True).fillna("")
    changes_with_model = claims["changes_with_model"] == "True"
    finding = claims["found"].replace({"all": "", "none": "no effect"})
    detail = (" (" + claims["detail"] + ")").where(claims["detail"] != "", "")
    mark = changes_with_model.map({True: " *", False: ""})
    cells = pd.DataFrame(
        {
            "claim": claims["claim"],
            "published": claims["published"].where(claims["published"] != "", finding),
            "ours": claims["ours"],
            "verdict": claims["verdict"] + detail + mark,
        }
    )
    legend = []
    if changes_with_model.any():
        legend.append(
            "* The verdict is another under the paper's formula, which lacks (1 | model)."
        )
    numeric = [False] * len(cells.columns)
    return ReportTable(
        path=path, info=info, cells=cells, numeric=numeric, notes=notes, legend=legend
    )

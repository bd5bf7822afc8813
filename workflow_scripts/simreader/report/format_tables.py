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
from simreader.figures.numbers import number, p_value
from simreader.stats.formula import Formula

_MARKS = {"†": "† Singular: a variance or correlation is at its limit.", "‡": "‡ Not converged."}
_FIT = ("n", "log_likelihood", "formula", "method", "converged", "singular", "message")


class ReportTable(Frozen):
    path: Path
    info: TableInfo
    cells: pd.DataFrame  # of text
    numeric: list[bool]  # for each column
    notes: list[str]  # on where the data come from
    formulas: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    legend: list[str] = field(default_factory=list)  # of the marks in its cells
    groups: int | None = None  # in a fit's table, how many first columns say which fit it is
    doubts: list[str] = field(default_factory=list)  # about fits that were made

    @property
    def title(self) -> str:
        """Return the title that its kind of experiment gave it."""
        return self.info.title

    @property
    def has_one_term_each(self) -> bool:
        return bool(self.cells.iloc[:, : self.groups].ne("").any(axis=1).all())


def display(path: Path, info: TableInfo, labels: Iterable[str] = ()) -> ReportTable:
    """Read a table, and format it for the page. `labels` are its further columns of text."""
    table, notes = read_noted_table(path, labels)
    if {"term", *_FIT} <= set(table):
        return _fit(path, info, table, notes)
    if info.role is TableRole.SCORECARD:
        return _scorecard(path, info, notes)
    table = _without_needless_names(table).dropna(axis=1, how="all") if len(table) else table
    if info.role is TableRole.MODELS:
        table = table.loc[:, ~table.columns.str.match("test_|model$")]
    if info.role is TableRole.DROPPED:
        table = table.drop(columns="category", errors="ignore")
    cells = pd.DataFrame({name.replace("_", " "): _texts(table[name]) for name in table})
    numeric = list(map(pd.api.types.is_numeric_dtype, table.dtypes))
    return ReportTable(path=path, info=info, cells=cells, numeric=numeric, notes=notes)


def _texts(column: pd.Series) -> pd.Series:
    if pd.api.types.is_bool_dtype(column) or not pd.api.types.is_numeric_dtype(column):
        return column.astype(object).fillna("").astype(str)
    if re.search("share|unknown", str(column.name)) and column.dropna().between(0, 1).all():
        return column.map("{:.1%}".format, na_action="ignore").fillna("")
    if re.match("p$|p_(holm|nonlinear)", str(column.name)):
        return column.map(p_value)
    if str(column.name).endswith("rate") or (column.dropna() % 1 == 0).all():
        return column.map("{:,.10g}".format, na_action="ignore").fillna("")
    return column.map(number)


def _without_needless_names(table: pd.DataFrame) -> pd.DataFrame:
    """A label stands for its model's other columns, and for the model if it has only one."""
    if not {"label", "model"} <= set(table):
        return table
    needless = []
    if "group" in table:
        needless = ["group", "model_type", "corpus", "architecture", "size", "log_size", "seed"]
    needless += ["model"] * bool(table.groupby("label")["model"].nunique().max() == 1)
    return table.drop(columns=needless, errors="ignore")


def _fit(path: Path, info: TableInfo, table: pd.DataFrame, notes: list[str]) -> ReportTable:
    table = _without_needless_names(table)
    by = table.columns[: table.columns.get_loc("term")]
    groups = pd.DataFrame({name: _texts(table[name]) for name in by}, table.index)
    where = pd.Series([", ".join(filter(None, row)) for row in groups.to_numpy()], table.index)
    estimates = table[["estimate", "se", "df", "t", "p", "ci_low", "ci_high"]].astype(float)
    marks = table["singular"].eq(True).map({True: " †", False: ""})
    marks += (table["term"].notna() & table["converged"].eq(False)).map({True: " ‡", False: ""})
    interval = estimates["ci_low"].map(number) + " to " + estimates["ci_high"].map(number)
    numbers = {
        "estimate": estimates["estimate"].map(number),
        "95% interval": interval.where(estimates["ci_low"].notna(), ""),
        "SE": estimates["se"].map(number),
        "df": estimates["df"].map("{:.1f}".format).replace(["nan", "inf"], ""),
        "t or z" if estimates["df"].eq(math.inf).any() else "t": estimates["t"].map(number),
        "p": estimates["p"].map(p_value),
    }
    if "chisq_p" in table:
        numbers["p by likelihood ratio"] = table["chisq_p"].astype(float).map(p_value)
    is_first = where != where.shift()
    terms = [_term(*row) for row in table[["term", "formula"]].to_numpy()]
    if "adjust" in table:  # of contrasts, whose terms are levels
        terms = list(table["term"].astype(object).fillna("not made").str.replace(" - ", " − "))
        over = table["adjust"].astype(str) + ", of " + _texts(table["tests"])
        numbers["adjustment"] = over.where(table["adjust"].notna(), "")
    cells = groups.where(is_first, "", axis=0).assign(term=terms + marks.where(is_first, ""))
    cells = cells.assign(**numbers, rows=_texts(table["n"]).where(is_first, ""))
    failed = is_first & (table["term"].isna() | table["converged"].eq(False))
    numeric = [False] * (len(by) + 1) + [True] * (len(numbers) + 1)
    formulas = list(dict.fromkeys(table["formula"].fillna("") + ", by " + table["method"]))
    failures = zip(where[failed], table.loc[failed, "message"], strict=True)
    warnings = [f"{place}: {message}" if place else str(message) for place, message in failures]
    legend = [text for mark, text in _MARKS.items() if marks.str.contains(mark).any()]
    if "seeds" in table and (table["seeds"] > 1).any():
        legend.append(
            "Each model was fitted alone, and an estimate is the mean over a group's seeds."
        )
    doubted = zip(where[is_first], table.loc[is_first, "warning"], strict=True)
    doubts = [f"{place}{': ' * bool(place)}{text}." for place, text in doubted if pd.notna(text)]
    return ReportTable(
        path=path,
        info=info,
        cells=cells,
        numeric=numeric,
        notes=notes,
        formulas=formulas,
        warnings=warnings,
        legend=legend,
        groups=len(by),
        doubts=doubts,
    )


def _term(term: object, formula: object) -> str:
    """R's `corpusdutch:size` as `corpus[dutch] × size`."""
    if not isinstance(term, str):
        return "not fitted"
    columns = sorted(Formula(str(formula)).columns, key=len, reverse=True)

    def readable(part: str) -> str:
        column = next((each for each in columns if part.startswith(each)), part)
        return part if column == part else f"{column}[{part.removeprefix(column)}]"

    return " × ".join(map(readable, term.split(":")))


def _scorecard(path: Path, info: TableInfo, notes: list[str]) -> ReportTable:
    text = read_table(path, as_text=True).fillna("")
    changes = text["changes_with_model"] == "True"
    found = text["found"].replace({"all": "", "none": "no effect"})
    detail = (" (" + text["detail"] + ")").replace(" ()", "")
    cells = {
        "claim": text["claim"],
        "published": text["published"].where(text["published"] != "", found),
        "ours": text["ours"],
        "verdict": text["verdict"] + detail + changes.map({True: " *", False: ""}),
    }
    legend = [
        "* The verdict is another under the paper's formula, which lacks (1 | model)."
    ] * bool(changes.any())
    return ReportTable(
        path=path,
        info=info,
        cells=pd.DataFrame(cells),
        numeric=[False] * 4,
        notes=notes,
        legend=legend,
    )

"""Reads a chapter's figures and tables into the section that the page shows."""

import html
import itertools
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from simreader.core import Frozen
from simreader.core.prose import counted
from simreader.core.tables import read_table
from simreader.experiments.base.estimates.columns import ESTIMATES
from simreader.experiments.base.findings import Results
from simreader.experiments.base.tables import TableRole
from simreader.experiments.effect_tables import Category
from simreader.figures.labels import capitalised
from simreader.report.apa import ApaParagraph, apa_paragraphs
from simreader.report.format_tables import format_table
from simreader.report.items import ItemView, item_view
from simreader.report.sharing import SharedChapter, SharedData
from simreader.report.shown_tables import ReportTable
from simreader.report.specs import Chapter


class Numbering:
    """A numbering gives out the numbers of a page's figures and tables, in their order."""

    def __init__(self) -> None:
        self.figures = itertools.count(1)
        self.tables = itertools.count(1)


class Picture(Frozen):
    """A picture is a figure's SVG file, with the words that go under it and those within it.

    If it is an experiment's first, `questions` are those whose estimates it draws.
    """

    path: Path
    number: int
    title: str
    caption: str
    words: str
    questions: frozenset[str]

    @property
    def shows_estimates(self) -> bool:
        """Say whether it draws its experiment's findings."""
        return _shows_estimates(self.path)


class Section(Frozen):
    """A section holds all that the page shows of one chapter, but for findings and methods."""

    name: str
    title: str
    figures: list[Picture]
    withheld_figures: int  # how many name readers
    tables: list[ReportTable]
    apa: list[ApaParagraph]
    data_sets: list[SharedData]  # the tables that its R scripts read
    data_of_fits: dict[Path, str]  # for each table of fits, the name of its own
    item_view: ItemView | None
    warnings: list[str]  # about its tables, for the top of the page

    @property
    def estimates(self) -> ReportTable | None:
        """Return its table of estimates, unless that is empty."""
        tables = (table for table in self.tables if table.info.role is TableRole.ESTIMATES)
        return next((table for table in tables if table.row_count and table.info.is_main), None)

    def files(self) -> Iterator[Path]:
        """Yield all that it offers as downloads."""
        for figure in self.figures:
            yield from (figure.path, figure.path.with_suffix(".pdf"))
        for table in self.tables:
            if table.row_count:
                yield from (table.path, table.path.with_suffix(".tex"))
                if self.has_script(table):
                    yield table.path.with_suffix(".R")
        yield from (data.file for data in self.data_sets if data.file)

    def has_script(self, table: ReportTable) -> bool:
        """Say whether an R script gives one of its tables again."""
        return table.path in self.data_of_fits or (table is self.estimates and bool(self.data_sets))


def read_section(
    shared: SharedChapter, results: Results, numbering: Numbering, most_words: int
) -> Section:
    """Return a chapter's section. Its view of the items has no more than `most_words`."""
    chapter = shared.chapter
    paths = [Path(path) for path in chapter.figures]
    paths.sort(key=lambda path: (not _shows_estimates(path), path.stem != chapter.name))
    tables = [
        replace(table, number=next(numbering.tables)) if table.row_count else table
        for table in _read_tables(chapter, results)
    ]
    apa = []
    if results.has_table(ESTIMATES):
        apa = list(apa_paragraphs(results.table(ESTIMATES), chapter.look))
    warnings = [warning for table in tables for warning in _warnings_about(table)]
    view = item_view(Path(chapter.words), chapter.look, most_words) if chapter.words else None
    return Section(
        name=chapter.name,
        title=chapter.title,
        figures=[_read_picture(path, next(numbering.figures)) for path in paths],
        withheld_figures=len(shared.withheld),
        tables=tables,
        apa=apa,
        data_sets=shared.data_sets,
        data_of_fits=shared.data_of_fits,
        item_view=view,
        warnings=[chapter.look.with_names(warning) for warning in warnings],
    )


def _shows_estimates(figure: Path) -> bool:
    return figure.stem.endswith(f".{ESTIMATES}")


def _read_picture(path: Path, number: int) -> Picture:
    title, caption = path.with_suffix(".txt").read_text("utf-8").split("\n", 1)
    # Matplotlib draws each text as shapes, and puts it in a comment before them.
    words = html.unescape(" ".join(re.findall("<!--(.*?)-->", path.read_text("utf-8"))))
    drawn = read_table(path.with_suffix(".tsv"), as_text=True) if _shows_estimates(path) else {}
    return Picture(
        path=path,
        number=number,
        title=title,
        caption=caption.strip(),
        words=words,
        questions=frozenset(drawn.get("question", ())),
    )


def _read_tables(chapter: Chapter, results: Results) -> list[ReportTable]:
    """Return a chapter's tables: the estimates, the main ones, and last those that qualify them."""
    tables = []
    for table in chapter.tables:
        tables += format_table(Path(table.path), table.info, results)
    # Notes stand in a table's rows, so an empty one takes those of the others.
    notes = list(dict.fromkeys(note for table in tables for note in table.notes))
    tables = [table if table.row_count else replace(table, notes=notes) for table in tables]
    return sorted(
        tables,
        key=lambda table: (
            table.info.role is not TableRole.ESTIMATES,
            table.info.role in (TableRole.AUDIT, TableRole.DROPPED),
            not table.info.is_main,
        ),
    )


def _warnings_about(table: ReportTable) -> Iterator[str]:
    """Yield what a reader must know of a table. The findings have the main fit's own warnings."""
    role = table.info.role
    if not table.row_count:
        return
    if role is TableRole.MODELS:
        if diverged := (read_table(table.path)["status"] == "diverged").sum():
            yield f"{counted(diverged, 'model')} diverged in training."
    elif role is TableRole.DROPPED:
        yield from _omissions(table)
    elif role is TableRole.AUDIT:
        findings = ", ".join(read_table(table.path)["finding"].unique())
        yield f"The stimulus audit found: {findings} (Table {table.number})."
    elif not table.info.is_in_findings:
        if table.failures:
            fits = counted(len(table.failures), "fit")
            yield f"{fits} in “{table.title}” failed or did not converge (Table {table.number})."
        if table.doubts:
            yield f"“{table.title}” (Table {table.number}) may mislead: {table.doubts[0]}"


def _omissions(table: ReportTable) -> Iterator[str]:
    """Yield how many items and models were left out, and each warning about the user's files."""
    # A plugin may write this table itself, without categories.
    rows = read_table(table.path, as_text=True).reindex(columns=["what", "why", "category"])
    scope = f" of {table.info.scope}" if table.info.scope else ""
    for category in (Category.ITEM, Category.MODEL):
        if count := (rows["category"] == category).sum():
            yield f"{counted(count, category)} had to be left out{scope} (Table {table.number})."
    for row in rows[rows["category"] == Category.WARNING].itertuples():
        yield f"{capitalised(row.what)}: {row.why}."

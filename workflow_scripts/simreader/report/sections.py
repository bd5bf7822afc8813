"""Reads a chapter's figures and tables into the section that the page shows."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from markupsafe import Markup

from simreader.core import Frozen
from simreader.core.prose import counted
from simreader.core.tables import read_table
from simreader.experiments.base.estimates.columns import ESTIMATES
from simreader.experiments.base.tables import TableRole
from simreader.experiments.effect_tables import Category
from simreader.figures.labels import capitalised
from simreader.report.apa import apa_sentences
from simreader.report.format_tables import ReportTable, format_table
from simreader.report.items import ItemView, item_view
from simreader.report.sharing import SharedChapter, SharedData
from simreader.report.specs import Chapter
from simreader.scorecard.claims import CONTROL, MAIN


class Picture(Frozen):
    """A picture is a figure's SVG file, with the words that go under it."""

    path: Path
    title: str
    caption: str


class Section(Frozen):
    """A section holds all that the page shows of one chapter, apart from its findings."""

    name: str
    title: str
    figures: list[Picture]
    withheld: list[Path]  # the figures that name readers
    tables: list[ReportTable]
    apa: dict[Path, list[Markup]]  # sentences for a paper, by the table of their estimates
    data: dict[Path, SharedData]  # the rows that the fits were made on, by the same table
    item_view: ItemView | None
    warnings: list[str]  # about its tables, for the top of the page


class Paper(Frozen):
    """A paper has the scorecard's rows from one source, each with the text of its cells."""

    source: str
    scale: list[dict[str, str]]  # the rows that compare its scale and materials with the study's
    claims: list[dict[str, str]]  # all other rows

    @property
    def main_claims(self) -> list[dict[str, str]]:
        """Return the claims of the paper's abstract."""
        return [claim for claim in self.claims if claim["role"] == MAIN]

    @property
    def tally(self) -> Counter[str]:
        """Count the verdicts, without controls and without claims that are made of others."""
        return Counter(
            claim["verdict"]
            for claim in self.claims
            if claim["found"] != "all" and claim["role"] != CONTROL
        )


def read_section(shared: SharedChapter) -> Section:
    """Return a chapter's section, with the main figure and tables first."""
    chapter = shared.chapter
    figures = [_read_picture(Path(path)) for path in chapter.figures]
    figures.sort(
        key=lambda figure: (
            figure.path.stem != f"{chapter.name}.{ESTIMATES}",
            figure.path.stem != chapter.name,
        )
    )
    tables = _read_tables(chapter)

    apa = {}
    for table in tables:
        if table.info.role is TableRole.ESTIMATES:
            estimates = read_table(table.path, labels=chapter.labels)
            apa[table.path] = list(apa_sentences(estimates, chapter.look))
    warnings: list[str] = []
    for table in tables:
        warnings += _warnings_about(table)
    return Section(
        name=chapter.name,
        title=chapter.title,
        figures=figures,
        withheld=shared.withheld,
        tables=tables,
        apa=apa,
        data=shared.data,
        item_view=item_view(Path(chapter.words), chapter.look) if chapter.words else None,
        warnings=warnings,
    )


def read_papers(scorecard: Path) -> list[Paper]:
    """Return the scorecard's rows, grouped by their source."""
    papers = []
    table = read_table(scorecard, as_text=True).fillna("")
    for source, rows in table.groupby("source", sort=False):
        is_scale = rows["found"] == "scale"
        scale = rows[is_scale].to_dict("records")
        claims = rows[~is_scale].to_dict("records")
        papers.append(Paper(source=source, scale=scale, claims=claims))
    return papers


def _read_picture(path: Path) -> Picture:
    title, caption = path.with_suffix(".txt").read_text("utf-8").split("\n", 1)
    return Picture(path=path, title=title, caption=caption.strip())


def _read_tables(chapter: Chapter) -> list[ReportTable]:
    """Return a chapter's tables, with the main ones first and those that qualify them last."""
    tables = [
        format_table(Path(table.path), table.info, chapter.labels) for table in chapter.tables
    ]
    # Notes stand in a table's rows, so an empty one takes those of the others.
    notes = list(dict.fromkeys(note for table in tables for note in table.notes))
    tables = [replace(table, notes=notes) if table.cells.empty else table for table in tables]
    qualifying = (TableRole.AUDIT, TableRole.DROPPED)
    return sorted(tables, key=lambda table: (table.info.role in qualifying, not table.info.is_main))


def _warnings_about(table: ReportTable) -> Iterator[str]:
    """Yield what a reader must know of a table. The findings have the main fit's own warnings."""
    role = table.info.role
    cells = table.cells
    if role is TableRole.MODELS:
        if diverged := (cells["status"] == "diverged").sum():
            yield f"{counted(diverged, 'model')} diverged in training."
    elif role is TableRole.DROPPED and len(cells):
        yield from _omissions(table)
    elif role is TableRole.AUDIT and len(cells):
        yield f"The stimulus audit found: {', '.join(cells['finding'].unique())}."
    elif not table.info.is_in_findings:
        if table.failures:
            fits = counted(len(table.failures), "fit")
            yield f"{fits} in “{table.title}” failed or did not converge."
        if table.doubts:
            yield f"“{table.title}” may mislead: {table.doubts[0]}"


def _omissions(table: ReportTable) -> Iterator[str]:
    """Yield how many items and models were left out, and each warning about the user's files."""
    # A plugin may write this table itself, without categories.
    rows = read_table(table.path, as_text=True).reindex(columns=["what", "why", "category"])
    scope = f" of {table.info.scope}" if table.info.scope else ""
    for category in (Category.ITEM, Category.MODEL):
        if count := (rows["category"] == category).sum():
            yield f"{counted(count, category)} had to be left out{scope}."
    for row in rows[rows["category"] == Category.WARNING].itertuples():
        yield f"{capitalised(row.what)}: {row.why}."

"""What the jobs that sum up a whole study are told."""

from dataclasses import field
from pathlib import Path
from typing import Any, ClassVar

from simreader.core import RESULTS, Frozen
from simreader.core.model_specs import ModelEntry
from simreader.core.specs import InputFile, PlainlyNamedSpec
from simreader.experiments.base.tables import TableInfo
from simreader.figures.labels import Look
from simreader.figures.specs import Figure
from simreader.stats.specs import FitSpec


class Summary(PlainlyNamedSpec):
    step, task = "summary", "simreader.report.summary:summarise"
    tables = ("", "corpora", "curves")

    models: tuple[ModelEntry, ...]


class ChapterTable(Frozen):
    """One of a study's tables, as its kind of experiment describes it."""

    path: str
    info: TableInfo


class Chapter(Frozen):
    name: str
    title: str
    figures: tuple[str, ...]  # their SVG files
    tables: tuple[ChapterTable, ...]  # those that the page shows
    look: Look = Look()
    words: str | None = None  # the table of its sentences' words
    fits: tuple[FitSpec, ...] = ()
    labels: tuple[str, ...] = ()  # its tables' further columns of text
    models: tuple[ModelEntry, ...] = ()


class Report(PlainlyNamedSpec):
    step, task = "report", "simreader.report.page:write_report"
    # An edit of any of these writes it again, as does one of a kind that the study uses.
    shared_code: ClassVar[tuple[str, ...]] = (
        "report/*.py",
        "resources/report/*",
        "scorecard/*.py",
        "experiments/*.py",
        "experiments/base/**/*.py",
        *Figure.shared_code,
    )

    settings: dict[str, Any]  # the study, with its defaults filled in
    groups: tuple[str, ...]  # in the study's order, which the methods follow
    chapters: tuple[Chapter, ...]
    models: tuple[str, ...]
    sources: tuple[str, ...]  # names in the registry
    code: tuple[InputFile, ...]
    plugins: dict[str, str] = field(compare=False)

    @property
    def outputs(self) -> tuple[Path, ...]:
        tables = (Path(table.path) for chapter in self.chapters for table in chapter.tables)
        return (RESULTS / self.study / "report.html", *(t.with_suffix(".tex") for t in tables))

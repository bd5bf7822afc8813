"""The specs of the jobs that sum up a whole study."""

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

# The names of the two chapters that are not experiments. No experiment can have either name.
MODELS_CHAPTER = "models"
SCORECARD_CHAPTER = ""


class Summary(PlainlyNamedSpec):
    """A summary describes a study's models, their corpora and their training in three tables."""

    step = "summary"
    task = "simreader.report.summary:summarise"
    tables = ("", "corpora", "curves")

    models: tuple[ModelEntry, ...]


class ChapterTable(Frozen):
    """A chapter knows each of its tables as the kind of experiment has declared it."""

    path: str
    info: TableInfo


class Chapter(Frozen):
    """A chapter lists the files behind one section of the page, which is usually an experiment."""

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
    """The report's job writes the page, and a LaTeX file for each table that the page shows."""

    step = "report"
    task = "simreader.report.page:write_report"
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
    groups: tuple[str, ...]  # in the study's order, so that a new order rewrites the methods
    chapters: tuple[Chapter, ...]
    models: tuple[str, ...]  # their folders
    sources: tuple[str, ...]  # names in the registry
    code: tuple[InputFile, ...]
    plugins: dict[str, str] = field(compare=False)

    @property
    def study_folder(self) -> Path:
        """Return the study's folder of results."""
        return RESULTS / self.study

    @property
    def page(self) -> Path:
        """Return the path of the HTML file."""
        return self.study_folder / "report.html"

    @property
    def latex_tables(self) -> list[Path]:
        """Return the LaTeX files, each of which lies beside its table."""
        paths = []
        for chapter in self.chapters:
            paths += [Path(table.path).with_suffix(".tex") for table in chapter.tables]
        return paths

    @property
    def outputs(self) -> tuple[Path, ...]:
        """Return the page, and then the LaTeX files."""
        return (self.page, *self.latex_tables)

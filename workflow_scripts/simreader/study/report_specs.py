"""What the jobs that sum up a whole study are told. The rules of `specs.py` hold here too."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from simreader.study.experiment_specs import Figure, Sheet
from simreader.study.specs import RESULTS, Named


@dataclass(frozen=True)
class CurvesFigure(Figure):
    pass


@dataclass(frozen=True)
class Scorecard(Named):
    stage = "scorecard"

    claims: tuple[Sheet, ...]
    tables: tuple[str, ...]  # all that a claim can name
    keys: tuple[str, ...]  # of the jobs that wrote them
    is_generated: bool

    @property
    def files(self) -> tuple[Path, ...]:
        return (self.table(),)


@dataclass(frozen=True)
class Chapter:
    name: str
    title: str
    figures: tuple[str, ...]  # their SVG files
    tables: tuple[str, ...]


@dataclass(frozen=True)
class Report(Named):
    stage = "report"

    settings: dict[str, Any]  # the study, with its defaults filled in
    chapters: tuple[Chapter, ...]
    models: tuple[str, ...]
    sources: tuple[str, ...]  # names in the registry
    keys: tuple[str, ...]

    @property
    def files(self) -> tuple[Path, ...]:
        tables = (Path(table) for chapter in self.chapters for table in chapter.tables)
        return (RESULTS / self.study / "report.html", *(t.with_suffix(".tex") for t in tables))

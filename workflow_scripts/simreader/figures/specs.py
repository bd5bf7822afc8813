"""What the job of a figure is told. The rules of `core/specs.py` hold here too."""

from dataclasses import field
from pathlib import Path
from typing import ClassVar

from simreader.core import RESULTS, Frozen
from simreader.core.specs import InputFile, PlainlyNamedSpec
from simreader.figures.labels import Look
from simreader.stats.specs import FitSpec


class Layout(Frozen):
    """The columns that the study has chosen for a figure."""

    x: str | None = None
    colour: str | None = None
    panels: tuple[str, ...] | None = None
    place: str = field(default="", compare=False)  # in the study file, for messages

    @property
    def columns(self) -> list[str]:
        return [each for each in (self.x, self.colour, *(self.panels or ())) if each]


class Figure(PlainlyNamedSpec):
    """A job that draws one table, and saves the figure in every format."""

    step = "figure"
    driver = "simreader.figures.save:save_figure"
    tables: ClassVar[tuple[str, ...]] = ()
    # An edit of any of these draws it again. A figure may need a fit that the study does not make.
    shared_code: ClassVar[tuple[str, ...]] = (
        "figures/*.py",
        "stats/*.py",
        "stats/R/**/*.R",
        "core/prose.py",
    )

    data: str
    title: str
    version: int = field(default=1, compare=False, kw_only=True)
    code: tuple[InputFile, ...] = field(default=(), kw_only=True)
    measure: str = field(default="surprisal", kw_only=True)  # the one that its effect is made of
    labels: tuple[str, ...] = field(default=(), kw_only=True)
    look: Look = field(default=Look(), kw_only=True)
    layout: Layout = field(default=Layout(), kw_only=True)
    main_fit: FitSpec | None = field(default=None, kw_only=True)  # whose intervals it draws
    optima: str | None = field(default=None, kw_only=True)  # the file that this fit saved

    def file(self, suffix: str) -> Path:
        return RESULTS / self.study / "figures" / f"{self.name}.{suffix}"

    @property
    def outputs(self) -> tuple[Path, ...]:
        return (*map(self.file, ("pdf", "png", "tsv", "svg", "txt")), *super().outputs)

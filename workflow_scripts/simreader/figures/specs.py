"""What the job of a figure is told. The rules of `core/specs.py` hold here too."""

from dataclasses import field
from pathlib import Path
from typing import ClassVar

from simreader.core import RESULTS, Frozen
from simreader.core.specs import InputFile, PlainlyNamedSpec
from simreader.figures.labels import Look
from simreader.stats.specs import FitSpec

_SUFFIXES = ("pdf", "png", "tsv", "svg", "txt")


class Layout(Frozen):
    """A layout holds the columns that the study has chosen for a figure, with None for no choice.

    Attributes:
        x: The column on the horizontal axis.
        colour: The column whose values get a colour each.
        panels: The columns whose values get a panel each.
        place: Where the choice stands in the study file, for messages.
    """

    x: str | None = None
    colour: str | None = None
    panels: tuple[str, ...] | None = None
    place: str = field(default="", compare=False)

    @property
    def columns(self) -> list[str]:
        """Return all the columns that were chosen, which the figure's table must have."""
        choices = [self.x, self.colour, *(self.panels or ())]
        return [column for column in choices if column]


class Figure(PlainlyNamedSpec):
    """A job with such a spec draws one table, and saves the figure in every format.

    A kind whose `draw` needs to know more adds fields in a subclass.

    Attributes:
        data: The path of the table that `draw` is given.
        title: The title above the figure.
        version: The number for figures in the kind's `Versions`.
        code: The source files whose content is hashed.
        measure: The word-level measure that the effect is made of.
        labels: Further columns of the table that hold text.
        look: The study's names for things, and its colours, sizes and font.
        layout: The columns that the study has chosen for the axis, the colours and the panels.
        main_fit: The experiment's main fit, if the layout or the caption goes by it.
        estimates: The path of the table of estimates, if it draws intervals from that.
    """

    step = "figure"
    driver = "simreader.figures.save:save_figure"
    tables: ClassVar[tuple[str, ...]] = ()
    # An edit of any of these draws it again.
    shared_code: ClassVar[tuple[str, ...]] = (
        "figures/*.py",
        "core/prose.py",
    )

    data: str
    title: str
    version: int = field(default=1, compare=False)
    code: tuple[InputFile, ...] = ()
    measure: str = "surprisal"
    labels: tuple[str, ...] = ()
    look: Look = Look()
    layout: Layout = Layout()
    main_fit: FitSpec | None = None
    estimates: str | None = None

    def file(self, suffix: str) -> Path:
        """Return its path in one format, as in `results/demo/figures/cognates.pdf`."""
        return RESULTS / self.study / "figures" / f"{self.name}.{suffix}"

    @property
    def outputs(self) -> tuple[Path, ...]:
        """Return the figure's files, and any tables that a subclass declares."""
        files = tuple(self.file(suffix) for suffix in _SUFFIXES)
        return files + super().outputs

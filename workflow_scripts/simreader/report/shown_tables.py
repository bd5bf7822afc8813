"""A table as people read it, which the page and LaTeX both show."""

from dataclasses import field
from pathlib import Path

from simreader.core import Frozen
from simreader.experiments.base.tables import TableInfo


class Column(Frozen):
    """A column holds text.

    Attributes:
        heading: Its name, in words.
        cells: One for each row.
        is_numeric: Whether its cells are set flush right, and are never wrapped.
        is_key: Whether it says what a row is of, and is repeated if the table must be continued.
    """

    heading: str
    cells: list[str]
    is_numeric: bool = False
    is_key: bool = False


class RowGroup(Frozen):
    """A group's heading stands above some rows of a table, with a remark on them."""

    heading: str
    remark: str = ""


class ReportTable(Frozen):
    """A report's table holds the text that is shown of one file, and the remarks on it.

    Attributes:
        path: The file.
        info: What its kind of experiment has declared of it.
        columns: Its cells.
        notes: Where its data come from.
        groups: The headings between its rows, by the place of the row that follows.
        legend: Sentences that explain it. Code stands between backticks.
        failures: For a table of fits, those that failed or did not converge.
        doubts: For a table of fits, why those that were made may mislead.
        number: Its number on the page. A table without rows has none.
    """

    path: Path
    info: TableInfo
    columns: list[Column]
    notes: list[str]
    groups: dict[int, RowGroup] = field(default_factory=dict)
    legend: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    number: int | None = None

    @property
    def title(self) -> str:
        """Return the title that its kind of experiment gave it."""
        return self.info.title

    @property
    def row_count(self) -> int:
        """Return how many rows it has."""
        return len(self.columns[0].cells) if self.columns else 0

    @property
    def remarks(self) -> list[str]:
        """Return the whole sentences that stand under it."""
        return [f"{remark.rstrip('.')}." for remark in [*self.legend, *self.notes]]

"""Splits the results of Ibex and PCIbex into lines of named cells.

The file has no header. Comments name the columns of the lines below them.
"""

import csv
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from simreader.core import Frozen, SimreaderError
from simreader.core.columns import column_name

type Record = dict[str, str]
type Trial = tuple[str, str]  # a submission, and Ibex's own number for the item

_FIRST_COMMENT = re.compile(
    r'^"?#\s*(Col\. )?1[.:] (Results reception time|Time results were received)', re.MULTILINE
)
_COLUMN_COMMENT = re.compile(r"#\s*(?:Col\. )?(?P<number>\d+)[.:] (?P<name>.*?)\.?")
_TIME_OF_ARRIVAL = re.compile(r'^"?\d[\d. \xa0\u202f]*"?(?P<separator>[,;\t])', re.MULTILINE)
_QUOTED_BY_SPREADSHEET = re.compile(r'"[^"]*(?:""[^"]*)+"')
# With SIMPLE_RESULTS_FILE_COMMENTS, each line has one comment, which leaves out seven columns.
_SIMPLE_COMMENT = "# ...First 7..."
_FIRST_SEVEN = (
    "time_results_were_received",
    "md5_hash_of_participant_s_ip_address",
    "controller_name",
    "item_number",
    "element_number",
    "type",
    "latin_square_group",
)
_TIME_COLUMNS = ("reading_time", "reading_time_to_first_answer")
WAS_CORRECT = column_name("Whether or not answer was correct (NULL if N/A)")
_MAZE_SIDE = column_name("Word on (0=left, 1=right)")


class Line(Frozen):
    """A line holds one word, one answer or one other event of a trial."""

    number: int  # in the file
    submission: str  # the time of its arrival, and the start of the sender's hash
    item_number: str
    cells: Record

    @property
    def trial(self) -> Trial:
        """Return what tells this line's trial from all others."""
        return self.submission, self.item_number

    @property
    def time(self) -> str | None:
        """Return the reading time, or None if the line is not that of a word."""
        return next((self.cells[name] for name in _TIME_COLUMNS if name in self.cells), None)

    @property
    def is_maze(self) -> bool:
        """Say whether the line is that of a choice between two words."""
        return _MAZE_SIDE in self.cells


def is_ibex(text: str) -> bool:
    """Say whether a comment near the start names the first column as Ibex does."""
    start = text[:10_000]
    return bool(_FIRST_COMMENT.search(start)) or _SIMPLE_COMMENT in start


class _Layouts:
    """The names of the columns, as the comments so far give them.

    Where lines come in groups, each line of a group has its own layout, and they take turns.
    """

    def __init__(self) -> None:
        self._layouts: list[list[str]] = [[]]
        self._lines_read = 0

    def read_comment(self, comment: str) -> None:
        if comment.startswith(_SIMPLE_COMMENT):
            names = re.split(r"(?: --)? \[\d+\] ", comment)[1:]
            self._layouts = [[*_FIRST_SEVEN, *map(column_name, names)]]
        elif "below this comment" in comment:
            self._layouts = [] if "groups of" in comment else [[]]
            self._lines_read = 0
        elif re.fullmatch(r"#\s*Line \d+:", comment):
            self._layouts.append([])
        elif (column := _COLUMN_COMMENT.fullmatch(comment)) and self._layouts:
            # A comment replaces its own column and those after it.
            earlier = self._layouts[-1][: int(column["number"]) - 1]
            # Ibex calls its seventh column `Group`, which in formulas means a group of readers.
            is_seventh = int(column["number"]) == len(_FIRST_SEVEN)
            name = _FIRST_SEVEN[-1] if is_seventh else column_name(column["name"])
            self._layouts[-1] = [*earlier, name]

    def next_layout(self) -> list[str]:
        names = self._layouts[self._lines_read % len(self._layouts)]
        self._lines_read += 1
        return names


def parse_lines(path: Path, text: str) -> Iterator[Line]:
    """Yield each line that is no comment, with its cells under the names of their columns."""
    layouts = _Layouts()
    # Ibex writes commas, but a spreadsheet may have saved the file with its own separator.
    first_cell = _TIME_OF_ARRIVAL.search(text)
    separator = first_cell["separator"] if first_cell else ","
    for number, line in enumerate(text.split("\n"), 1):
        bare = line.strip('",;\t ')  # Spreadsheets pad and quote comments.
        if bare == "#" or bare.startswith("# "):
            layouts.read_comment(bare)
            continue
        if not bare:
            continue
        names = layouts.next_layout()
        cells = _split_line(line, len(names), separator)
        if _could_shift_time(names, cells) or WAS_CORRECT in names[len(cells) :]:
            raise SimreaderError(
                f"{path}, row {number}: the comments above name {len(names)} columns, and "
                f"this row has {len(cells)} between commas. Use the file as Ibex wrote it, "
                "and take the commas out of values that you logged."
            )
        if len(cells) >= 4:
            cells = [unquote(cell).strip() for cell in cells]
            arrival, sender, _controller, item_number = cells[:4]
            yield Line(
                number=number,
                submission=f"{arrival}-{sender[:8]}",
                item_number=item_number.removesuffix(".0"),
                cells=_name_cells(names, cells),
            )


def _could_shift_time(names: list[str], cells: list[str]) -> bool:
    """Say whether a line lacks its time, or a comma may have moved another number in its place."""
    if set(names).isdisjoint(_TIME_COLUMNS):
        return False
    return not set(names[len(cells) :]).isdisjoint(_TIME_COLUMNS) or any(cells[len(names) :])


def _split_line(line: str, column_count: int, separator: str) -> list[str]:
    """Split a line. Ibex escapes commas and quotes nothing, but a spreadsheet may have saved it."""
    cells = line.split(separator)
    if line.startswith('"') or any(cells[column_count:]):
        return next(csv.reader([line], delimiter=separator))
    return [
        cell[1:-1].replace('""', '"') if _QUOTED_BY_SPREADSHEET.fullmatch(cell) else cell
        for cell in cells
    ]


def _name_cells(names: list[str], cells: list[str]) -> Record:
    """Name a line's cells. A logged column under one of Ibex's own names becomes `own_…`.

    PCIbex's own columns come before those that a study logs, and a controller's after them.
    """
    record: Record = {}
    of_controller = ["reading_time", "answer"]
    if _MAZE_SIDE in names:
        of_controller += ["correct", "alternative"]
    for name, cell in zip(names, cells, strict=False):
        if name not in record:
            record[name] = cell
        elif name in of_controller:
            record[f"own_{name}"] = record[name]
            record[name] = cell
        else:
            record[f"own_{name}"] = cell
    return record

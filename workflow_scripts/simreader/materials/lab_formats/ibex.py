"""Reads the results of self-paced reading as Ibex and PCIbex write them.

The file has no header. Comments name the columns of the lines below them, and a trial has a line
for each word, and further lines for its questions.
"""

import csv
import logging
import re
from collections import defaultdict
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
_QUOTED_BY_SPREADSHEET = re.compile(r'"[^"]*(?:""[^"]*)+"')
_WAS_CORRECT = column_name("Whether or not answer was correct (NULL if N/A)")
_RESPONSES = ("PressedKey", "Key", "Choice", "Selection", "Selected")  # PCIbex's `Parameter`
_MARK = re.compile(r"(?P<right>true|1(\.0+)?(e\+0+)?)|false|0(\.0+)?(e\+0+)?", re.IGNORECASE)
# Our columns for the word that was shown, and what each program calls them
_IBEX_COLUMNS = {"position": "word_number", "rt": "reading_time"}
_PCIBEX_COLUMNS = {"position": "parameter", "word": "value", "rt": "reading_time"}
# Our columns that a study may log itself, and the columns to take them from, in order of preference
_LABEL_COLUMNS = {
    "item": ("item", "latin_square_group", "group"),
    "condition": ("condition", "label", "type"),
}

log = logging.getLogger(__name__)


class _Line(Frozen):
    number: int  # in the file
    submission: str  # the time of its arrival, and the start of the sender's hash
    item_number: str
    cells: Record

    @property
    def trial(self) -> Trial:
        return self.submission, self.item_number

    @property
    def is_timed(self) -> bool:
        return "reading_time" in self.cells


def is_ibex(text: str) -> bool:
    """Say whether a comment near the start names the first column as Ibex does."""
    return bool(_FIRST_COMMENT.search(text[:10_000]))


def read_ibex(path: Path, text: str) -> dict[int, Record]:
    """Return a record for each reading time, with the answers of its trial."""
    lines = _drop_repeated_submissions(path, list(_parse_lines(path, text)))
    timed_lines = [line for line in lines if line.is_timed]
    if not timed_lines:
        raise SimreaderError(f"{path} holds results of Ibex, but none with a 'Reading time'.")

    responses = _last_responses(lines)
    records = {}
    order_by_submission: dict[str, dict[Trial, int]] = defaultdict(dict)
    for line in timed_lines:
        order = order_by_submission[line.submission]
        order.setdefault(line.trial, len(order) + 1)
        record = _add_our_columns(line.cells)
        # What the study has logged under these names comes first.
        record.setdefault("reader", line.submission)
        record.setdefault("trial", str(order[line.trial]))
        if line.trial in responses:
            record.setdefault("response", responses[line.trial])
        records[line.number] = record

    _rename_logged_right_answers(list(records.values()))
    marks = _marks(lines)
    for line in timed_lines:
        if line.trial in marks:
            records[line.number]["correct"] = marks[line.trial]
    return records


def _add_our_columns(cells: Record) -> Record:
    """Add our columns to a line's. One that the study logged under such a name becomes `own_…`."""
    word_columns = _PCIBEX_COLUMNS if "pennelementtype" in cells else _IBEX_COLUMNS
    record = dict(cells)
    for column, source in word_columns.items():
        if source in cells:
            if column in cells:
                record[f"own_{column}"] = cells[column]
            record[column] = cells[source]
    for column, sources in _LABEL_COLUMNS.items():
        if present := [source for source in sources if source in cells]:
            record[column] = cells[present[0]]
    return record


def _marks(lines: list[_Line]) -> dict[Trial, str]:
    """Return 1 for each trial whose answers were all marked right, and 0 if one was wrong."""
    marks: dict[Trial, str] = {}
    for line in lines:
        mark = _MARK.fullmatch(_typed_mark(line.cells))
        if mark and mark["right"]:
            marks.setdefault(line.trial, "1")
        elif mark:
            marks[line.trial] = "0"
    return marks


def _typed_mark(cells: Record) -> str:
    """Return the mark of Ibex's Question, or of a variable of PCIbex's that is called `correct`."""
    is_variable = cells.get("pennelementtype") == "Var" and cells.get("parameter") == "Final"
    if is_variable and cells.get("pennelementname", "").casefold() == "correct":
        return cells["value"]
    return cells.get(_WAS_CORRECT, "")


def _last_responses(lines: list[_Line]) -> dict[Trial, str]:
    """Return each trial's last answer. A press of the space bar is none."""
    responses = {}
    for line in lines:
        if _WAS_CORRECT in line.cells:
            responses[line.trial] = line.cells.get("answer", "")
        elif line.cells.get("parameter") in _RESPONSES and line.cells.get("value"):
            responses[line.trial] = line.cells["value"]
    return responses


def _rename_logged_right_answers(records: list[Record]) -> None:
    """Rename a logged `correct` that holds the right answer, such as `yes`, and not a mark."""
    logged = {record.get("correct", "").casefold() for record in records} - {"", "null"}
    responses = {record.get("response", "").casefold() for record in records}
    are_marks = all(_MARK.fullmatch(text) for text in logged)
    if logged & responses and not are_marks:
        for record in records:
            record.setdefault("correct_answer", record.pop("correct", ""))


def _drop_repeated_submissions(path: Path, lines: list[_Line]) -> list[_Line]:
    """Keep the first of the submissions that have the same times.

    Ibex offers to send results again when a reply is lost, and stamps each arrival anew.
    """
    timed_by_submission: dict[str, list[_Line]] = defaultdict(list)
    for line in lines:
        if line.is_timed:
            timed_by_submission[line.submission].append(line)
    first_rows: dict[tuple[tuple[str, ...], ...], int] = {}
    repeated = set()
    for submission, timed_lines in timed_by_submission.items():
        # The first two cells are the time of arrival and the sender.
        content = tuple(tuple(line.cells.values())[2:] for line in timed_lines)
        row = timed_lines[0].number
        if content in first_rows:
            repeated.add(submission)
            message = "%s: the times from row %d on were sent before, at row %d, and count once."
            log.warning(message, path, row, first_rows[content])
        else:
            first_rows[content] = row
    return [line for line in lines if line.submission not in repeated]


class _Layouts:
    """The names of the columns, as the comments so far give them.

    Where lines come in groups, each line of a group has its own layout, and they take turns.
    """

    def __init__(self) -> None:
        self._layouts: list[list[str]] = [[]]
        self._lines_read = 0

    def read_comment(self, comment: str) -> None:
        if "below this comment" in comment:
            self._layouts = [] if "groups of" in comment else [[]]
            self._lines_read = 0
        elif re.fullmatch(r"#\s*Line \d+:", comment):
            self._layouts.append([])
        elif (column := _COLUMN_COMMENT.fullmatch(comment)) and self._layouts:
            # A comment replaces its own column and those after it.
            earlier = self._layouts[-1][: int(column["number"]) - 1]
            self._layouts[-1] = [*earlier, column_name(column["name"])]

    def next_layout(self) -> list[str]:
        names = self._layouts[self._lines_read % len(self._layouts)]
        self._lines_read += 1
        return names


def _parse_lines(path: Path, text: str) -> Iterator[_Line]:
    layouts = _Layouts()
    for number, line in enumerate(text.split("\n"), 1):
        bare = line.strip('", ')  # Spreadsheets pad and quote comments.
        if bare == "#" or bare.startswith("# "):
            layouts.read_comment(bare)
            continue
        if not bare:
            continue
        names = layouts.next_layout()
        cells = _split_line(line, len(names))
        if _could_shift_time(names, cells):
            raise SimreaderError(
                f"{path}, row {number}: the comments above name {len(names)} columns, and "
                f"this row has {len(cells)} between commas. Use the file as Ibex wrote it, "
                "and take the commas out of values that you logged."
            )
        if len(cells) >= 4:
            cells = [unquote(cell).strip() for cell in cells]
            arrival, sender, _controller, item_number = cells[:4]
            yield _Line(
                number=number,
                submission=f"{arrival}-{sender[:8]}",
                item_number=item_number,
                cells=_name_cells(names, cells),
            )


def _could_shift_time(names: list[str], cells: list[str]) -> bool:
    """Say whether a line lacks its time, or a comma may have moved another number in its place."""
    if "reading_time" not in names:
        return False
    return "reading_time" in names[len(cells) :] or any(cells[len(names) :])


def _split_line(line: str, column_count: int) -> list[str]:
    """Split a line. Ibex escapes commas and quotes nothing, but a spreadsheet may have saved it."""
    cells = line.split(",")
    if line.startswith('"') or any(cells[column_count:]):
        return next(csv.reader([line]))
    return [
        cell[1:-1].replace('""', '"') if _QUOTED_BY_SPREADSHEET.fullmatch(cell) else cell
        for cell in cells
    ]


def _name_cells(names: list[str], cells: list[str]) -> Record:
    """Name a line's cells. A logged column under one of Ibex's own names becomes `own_…`.

    PCIbex's own columns come before those that a study logs, and a controller's after them.
    """
    record: Record = {}
    for name, cell in zip(names, cells, strict=False):
        if name not in record:
            record[name] = cell
        elif name in ("reading_time", "answer"):
            record[f"own_{name}"] = record[name]
            record[name] = cell
        else:
            record[f"own_{name}"] = cell
    return record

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
from simreader.core.formula import column_name

type Record = dict[str, str]

_COLUMN_COMMENT = re.compile(r"#\s*(?:Col\. )?(\d+)[.:] (.*?)\.?")
_QUOTED_BY_SPREADSHEET = re.compile(r'"[^"]*(?:""[^"]*)+"')
_WAS_CORRECT = column_name("Whether or not answer was correct (NULL if N/A)")
_RESPONSES = ("PressedKey", "Key", "Choice", "Selection", "Selected")  # PCIbex's `Parameter`
_MARK = re.compile(r"(?P<right>true|1(\.0+)?(e\+0+)?)|false|0(\.0+)?(e\+0+)?", re.IGNORECASE)
# Our columns that a study may log itself, and where else they are taken from
_LOGGED_OR_IBEXS = {
    "item": ("item", "latin_square_group", "group"),
    "condition": ("condition", "label", "type"),
}

log = logging.getLogger(__name__)


class Line(Frozen):
    number: int  # in the file
    submission: str  # the time of its arrival, and the start of the sender's hash
    trial: str  # Ibex's own number for the item
    cells: Record


def is_ibex(text: str) -> bool:
    first = r'^"?#\s*(Col\. )?1[.:] (Results reception time|Time results were received)'
    return bool(re.search(first, text[:10_000], re.MULTILINE))


def ibex_rows(path: Path, text: str) -> Iterator[tuple[int, list[str]]]:
    """Yield a header, and a row for each reading time, with the answers of its trial."""
    lines = _without_repeated_submissions(path, list(_lines(path, text)))
    responses, correct = _responses(lines), _correctness(lines)
    records: dict[int, Record] = {}
    trials = defaultdict[str, dict[str, int]](dict)
    for line in lines:
        if "reading_time" not in line.cells:
            continue
        record = records[line.number] = _under_our_names(line.cells)
        order = trials[line.submission].setdefault(line.trial, len(trials[line.submission]) + 1)
        record.setdefault("reader", line.submission)
        record.setdefault("trial", str(order))
        if (response := responses.get((line.submission, line.trial))) is not None:
            record.setdefault("response", response)
    if not records:
        raise SimreaderError(f"{path} holds results of Ibex, but none with a 'Reading time'.")
    _set_right_answers_apart(list(records.values()))
    for line in lines:
        if line.number in records and (line.submission, line.trial) in correct:
            records[line.number]["correct"] = correct[line.submission, line.trial]
    header = list(dict.fromkeys(name for record in records.values() for name in record))
    yield 0, header
    for number, record in records.items():
        yield number, [record.get(name, "") for name in header]


def _under_our_names(cells: Record) -> Record:
    """Add our columns to a line's. One that the study logged under such a name becomes `own_…`."""
    if "pennelementtype" in cells:
        shown = {"position": "parameter", "word": "value", "rt": "reading_time"}
    else:
        shown = {"position": "word_number", "word": "word", "rt": "reading_time"}
    record = dict(cells)
    for ours, theirs in shown.items():
        if theirs in cells and ours != theirs:
            if ours in cells:
                record[f"own_{ours}"] = cells[ours]
            record[ours] = cells[theirs]
    for ours, candidates in _LOGGED_OR_IBEXS.items():
        if given := [cells[name] for name in candidates if name in cells]:
            record[ours] = given[0]
    return record


def _correctness(lines: list[Line]) -> dict[tuple[str, str], str]:
    """Return 1 for each trial whose answers were all marked right, and 0 if one was wrong.

    Ibex's Question marks them, and so does a variable of PCIbex's that is called `correct`.
    """
    trials: dict[tuple[str, str], str] = {}
    for line in lines:
        cells, trial = line.cells, (line.submission, line.trial)
        mark = cells.get(_WAS_CORRECT, "")
        is_variable = cells.get("pennelementtype") == "Var" and cells.get("parameter") == "Final"
        if is_variable and cells.get("pennelementname", "").casefold() == "correct":
            mark = cells["value"]
        if marked := _MARK.fullmatch(mark):
            trials[trial] = trials.get(trial, "1") if marked["right"] else "0"
    return trials


def _responses(lines: list[Line]) -> dict[tuple[str, str], str]:
    """Return each trial's last answer. A press of the space bar is none."""
    trials = {}
    for line in lines:
        cells = line.cells
        if _WAS_CORRECT in cells:
            trials[line.submission, line.trial] = cells.get("answer", "")
        elif cells.get("parameter") in _RESPONSES and cells.get("value"):
            trials[line.submission, line.trial] = cells["value"]
    return trials


def _set_right_answers_apart(records: list[Record]) -> None:
    """Rename a logged `correct` that holds the right answer, such as `yes`, and not a mark."""
    logged = {record.get("correct", "").casefold() for record in records} - {"", "null"}
    responses = {record.get("response", "").casefold() for record in records}
    if logged & responses and not all(map(_MARK.fullmatch, logged)):
        for record in records:
            record.setdefault("correct_answer", record.pop("correct", ""))


def _without_repeated_submissions(path: Path, lines: list[Line]) -> list[Line]:
    """Ibex offers to send results again when a reply is lost, and stamps each arrival anew."""
    submissions = defaultdict[str, list[Line]](list)
    for line in lines:
        if "reading_time" in line.cells:
            submissions[line.submission].append(line)
    firsts: dict[tuple[tuple[str, ...], ...], Line] = {}
    repeated = set()
    for submission, timed in submissions.items():
        content = tuple(tuple(line.cells.values())[2:] for line in timed)
        if (first := firsts.setdefault(content, timed[0])) is not timed[0]:
            repeated.add(submission)
            message = "%s: the times from row %d on were sent before, at row %d, and count once."
            log.warning(message, path, timed[0].number, first.number)
    return [line for line in lines if line.submission not in repeated]


def _lines(path: Path, text: str) -> Iterator[Line]:
    """Comments name the columns of the lines below them, or of every second line and so on."""
    layouts, turn = [list[str]()], 0
    for number, line in enumerate(text.split("\n"), 1):
        if (bare := line.strip('", '))[:2] in ("#", "# "):  # spreadsheets pad and quote comments
            if "below this comment" in bare:
                layouts, turn = [] if "groups of" in bare else [[]], 0
            elif re.fullmatch(r"#\s*Line \d+:", bare):
                layouts.append([])
            elif (column := _COLUMN_COMMENT.fullmatch(bare)) and layouts:
                layouts[-1] = [*layouts[-1][: int(column[1]) - 1], column_name(column[2])]
        elif bare:
            names, turn = layouts[turn % len(layouts)], turn + 1
            cells = _cells(line, len(names))
            # A comma in a logged value would move another number into the place of the time.
            is_short = "reading_time" in names[len(cells) :]
            if "reading_time" in names and (is_short or any(cells[len(names) :])):
                raise SimreaderError(
                    f"{path}, row {number}: the comments above name {len(names)} columns, and "
                    f"this row has {len(cells)} between commas. Use the file as Ibex wrote it, "
                    "and take the commas out of values that you logged."
                )
            if len(cells) >= 4:
                cells = [unquote(cell).strip() for cell in cells]
                yield Line(number, f"{cells[0]}-{cells[1][:8]}", cells[3], _named(names, cells))


def _cells(line: str, count: int) -> list[str]:
    """Split a line. Ibex escapes commas and quotes nothing, but a spreadsheet may have saved it."""
    cells = line.split(",")
    if line.startswith('"') or any(cells[count:]):
        return next(csv.reader([line]))
    return [
        cell[1:-1].replace('""', '"') if _QUOTED_BY_SPREADSHEET.fullmatch(cell) else cell
        for cell in cells
    ]


def _named(names: list[str], cells: list[str]) -> Record:
    """Name a line's cells. A logged column under one of Ibex's own names becomes `own_…`.

    PCIbex's own columns come before those that a study logs, and a controller's after them.
    """
    record: Record = {}
    for name, cell in zip(names, cells, strict=False):
        if name not in record:
            record[name] = cell
        elif name in ("reading_time", "answer"):
            record[f"own_{name}"], record[name] = record[name], cell
        else:
            record[f"own_{name}"] = cell
    return record

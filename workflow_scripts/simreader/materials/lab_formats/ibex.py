"""Reads self-paced reading and the Maze task from the results of Ibex and PCIbex.

A trial has a line for each word, and further lines for its questions.
"""

import logging
import re
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

from simreader.core import SimreaderError
from simreader.core.specs import TableSpec
from simreader.materials.lab_formats.ibex_lines import WAS_CORRECT, Line, Record, Trial, parse_lines
from simreader.materials.tables.user_table import UserTable, is_filled

OWN_COLUMNS = (
    r".*(results|md5).*|controller_name|order_number_of_item|item_number"
    r"|(inner_)?element_number|type|label|latin_square_group|pennelement.*|eventtime|comments|newline"
    r"|original_(item|condition)"
)

_RESPONSES = ("PressedKey", "Key", "Choice", "Selection", "Selected")  # PCIbex's `Parameter`
_MARK = re.compile(r"(?P<right>true|1(\.0+)?(e\+0+)?)|false|0(\.0+)?(e\+0+)?", re.IGNORECASE)
# Our columns for the word that was shown, and what each program calls them
_IBEX_COLUMNS = {"position": "word_number"}
_PCIBEX_COLUMNS = {"position": "parameter", "word": "value"}
_UNSET = ("", "NULL", "undefined")
_NO_REAL_CHOICE = "x-x-x"  # what the Maze task shows beside a sentence's first word

log = logging.getLogger(__name__)


def read_ibex(path: Path, text: str) -> dict[int, Record]:
    """Return a record for each reading time, with the answers of its trial."""
    lines = _drop_repeated_submissions(path, list(parse_lines(path, text)))
    timed_lines = [line for line in lines if line.time is not None]
    if not timed_lines:
        raise SimreaderError(f"{path} holds results of Ibex, but none with a 'Reading time'.")

    responses = _last_responses(lines)
    records = {}
    order_by_submission: dict[str, dict[Trial, int]] = defaultdict(dict)
    for line in timed_lines:
        order = order_by_submission[line.submission]
        order.setdefault(line.trial, len(order) + 1)
        record = _add_our_columns(line)
        # What the study has logged under these names comes first.
        record.setdefault("reader", line.submission)
        record.setdefault("trial", str(order[line.trial]))
        if line.trial in responses:
            record.setdefault("response", responses[line.trial])
        records[line.number] = record

    _rename_logged_right_answers(list(records.values()))
    marks = _marks(lines)
    if not marks and not any(record.get("correct_answer") for record in records.values()):
        marks = _marks_of_mazes(timed_lines)
    for line in timed_lines:
        if line.trial in marks:
            records[line.number]["correct"] = marks[line.trial]
    # A space at the end of a sentence makes Ibex time one more, empty word.
    return {number: record for number, record in records.items() if record.get("word") != ""}


def has_ibex_columns(columns: set[str]) -> bool:
    """Say whether these are the columns that `read_ibex` gives."""
    return {"controller_name", "latin_square_group", "position"} <= columns


def fill_unlogged_cells(table: UserTable, sheet: TableSpec) -> UserTable:
    """Fill in what a study logs for its items, and not for its practice trials or fillers."""
    cells = table.cells.copy()
    for column in ("item", "condition"):
        if f"original_{column}" in cells:
            is_logged = is_filled(cells[column])
            cells[column] = cells[column].where(is_logged, cells[f"original_{column}"])

    # The first two columns are the time of arrival and the sender.
    submissions = [cells[column] for column in cells.filter(regex="^(results_|time_results|md5_)")]
    if not submissions:
        return replace(table, cells=cells)
    for column in cells.columns.difference(["correct", "response", "correct_answer"]):
        logged = cells[column].where(is_filled(cells[column]))
        if logged.notna().all() or (logged.nunique() < 2 and column != "reader"):
            continue
        by_submission = logged.groupby(submissions)
        # What differs between submissions and never within one describes the reader.
        if by_submission.nunique().max() == 1:
            cells[column] = by_submission.transform("first").fillna(cells[column])
    return replace(table, cells=cells)


def number_through_trials(table: UserTable, sheet: TableSpec) -> UserTable:
    """Count on through a trial that has several sentences, each of which Ibex counts from 1."""
    cells = table.cells
    key = [column for column in ("reader", "trial", "item", "condition") if column in cells]
    if "position" not in cells or not cells.duplicated([*key, "position"]).any():
        return table
    by_trial = cells.groupby(key)
    restarts = by_trial["position"].transform("nunique") < by_trial["position"].transform("size")
    # Two submissions under one logged name are no long trial, and are refused later.
    arrival = cells.filter(regex="^(results_|time_results)")
    for column in arrival:
        restarts &= by_trial[column].transform("nunique") == 1
    positions = cells["position"].mask(restarts, (by_trial.cumcount() + 1).astype(str))
    return replace(table, cells=cells.assign(position=positions))


def _add_our_columns(line: Line) -> Record:
    """Add our columns to a line's. One that the study logged under such a name becomes `own_…`."""
    cells = line.cells
    sources = _PCIBEX_COLUMNS if "pennelementtype" in cells else _IBEX_COLUMNS
    shown = {column: cells[source] for column, source in sources.items() if source in cells}
    shown["rt"] = line.time or ""
    record = dict(cells)
    for column, cell in shown.items():
        if column in cells:
            record[f"own_{column}"] = cells[column]
        record[column] = cell
    # Fillers and practice trials seldom have a group, and differ only by Ibex's own number.
    record["item"] = _first_set(cells, "item", "latin_square_group") or f"n{line.item_number}"
    record["condition"] = _first_set(cells, "condition", "label", "type")
    if line.is_maze:
        _adapt_maze_record(record)
    return record


def _first_set(cells: Record, *columns: str) -> str:
    return next((cells[name] for name in columns if cells.get(name, "") not in _UNSET), "")


def _adapt_maze_record(record: Record) -> None:
    """Count the Maze task's words from 1, and keep only the times of right, real choices."""
    if record.get("position", "").isdecimal():
        record["position"] = str(int(record["position"]) + 1)
    record["choice_correct"] = "1" if record.pop("correct", "") == "yes" else "0"
    if "own_correct" in record:
        record["correct"] = record.pop("own_correct")
    if record["choice_correct"] == "0" or record.get("alternative") == _NO_REAL_CHOICE:
        record["rt"] = ""


def _marks_of_mazes(lines: list[Line]) -> dict[Trial, str]:
    """Return 1 for each maze that was gone through without a mistake, and 0 for any other."""
    mistakes: Counter[Trial] = Counter()
    for line in lines:
        if line.is_maze:
            mistakes[line.trial] += line.cells.get("correct") != "yes"
    return {trial: "0" if count else "1" for trial, count in mistakes.items()}


def _marks(lines: list[Line]) -> dict[Trial, str]:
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
    return cells.get(WAS_CORRECT, "")


def _last_responses(lines: list[Line]) -> dict[Trial, str]:
    """Return each trial's last answer. A press of the space bar is none."""
    responses = {}
    for line in lines:
        if WAS_CORRECT in line.cells:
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


def _drop_repeated_submissions(path: Path, lines: list[Line]) -> list[Line]:
    """Keep the first of the submissions that have the same times.

    Ibex offers to send results again when a reply is lost, and stamps each arrival anew.
    """
    timed_by_submission: dict[str, list[Line]] = defaultdict(list)
    for line in lines:
        if line.time is not None:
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

"""Reads the results of self-paced reading as Linger writes them, without a header."""

import re
from collections import defaultdict
from pathlib import Path

from simreader.core import SimreaderError
from simreader.core.specs import TableSpec
from simreader.materials.tables.user_table import UserTable

type Record = dict[str, str]
type Trial = tuple[str, ...]

_COLUMNS = ("reader", "experiment", "item", "condition", "position", "word", "tag", "rt")
_TRIAL = r"(?P<reader>\S+) (?P<experiment>\S+) (?P<item>\S+) (?P<condition>\S+)"
# The task "stop making sense" adds a ninth column.
_WORD_LINE = re.compile(
    rf"{_TRIAL} (?P<position>\d+) (?P<word>\S+) (?P<tag>\S+) (?P<rt>-?\d+)( (?P<makes_sense>\S+))?",
    re.ASCII,
)
# ? is a question to answer with yes, no or typed text, ! one with choices, and % a rating.
_ANSWER_LINE = re.compile(
    rf"{_TRIAL} (?P<kind>[?!%])\S* (?P<answer>\{{.*\}}|\S+) (?P<mark>\S+) \S+", re.ASCII
)
_NOT_ITEMS = ("filler", "practice")  # Linger's names for these "experiments"


def is_linger(text: str) -> bool:
    """Say whether the first line that is no comment is that of a word, as Linger writes it."""
    lines = _lines(text[:10_000])
    return bool(lines) and _WORD_LINE.fullmatch(lines[min(lines)]) is not None


def read_linger(path: Path, text: str) -> dict[int, Record]:
    """Return a record for each word, with its trial's order and whether its answers were right."""
    words = {}
    marks: dict[Trial, str] = {}
    responses: dict[Trial, str] = {}
    for number, line in _lines(text).items():
        if word := _WORD_LINE.fullmatch(line):
            words[number] = {name: cell for name, cell in word.groupdict().items() if cell}
        elif answer := _ANSWER_LINE.fullmatch(line):
            trial = _trial_of(answer.groupdict())
            responses[trial] = answer["answer"].strip("{ }")
            # Linger marks every typed answer as right.
            is_typed = answer["kind"] == "?" and answer["answer"].startswith("{")
            if answer["mark"] in ("0", "1") and not is_typed:
                # One wrong answer makes the trial wrong.
                marks[trial] = min(marks.get(trial, "1"), answer["mark"])
        else:
            raise SimreaderError(
                f"{path}, row {number}: a line of Linger's has {', '.join(_COLUMNS)}."
            )

    records = {}
    order_by_reader: dict[str, dict[Trial, int]] = defaultdict(dict)
    for number, cells in words.items():
        trial = _trial_of(cells)
        order = order_by_reader[cells["reader"]]
        order.setdefault(trial, len(order) + 1)
        records[number] = label_item(cells) | {
            "position": str(int(cells["position"]) + 1),  # Linger counts words from 0.
            "word": shown_text(cells["word"]),
            "trial": str(order[trial]),
            "correct": marks.get(trial, ""),
            "response": responses.get(trial, ""),
        }
    return records


def label_item(cells: Record) -> Record:
    """Give a filler or a practice trial a condition, and an item that no other experiment has."""
    experiment = cells["experiment"]
    if experiment not in _NOT_ITEMS:
        return cells
    condition = experiment if cells["condition"] == "-" else cells["condition"]
    return cells | {"item": f"{experiment}-{cells['item']}", "condition": condition}


def shown_text(block: str) -> str:
    """Return words that Linger showed together, which its files join with underscores."""
    return " ".join(block.replace("_", " ").split()) or block


def has_linger_columns(columns: set[str]) -> bool:
    """Say whether these are the columns that `read_linger` gives."""
    return columns.issuperset(_COLUMNS)


def refuse_mixed_experiments(table: UserTable, sheet: TableSpec) -> UserTable:
    """Refuse experiments that were run together, and whose items have the same numbers."""
    if {"item", "experiment"} <= set(table.cells):
        table.refuse(
            table.cells.drop_duplicates(["item", "experiment"]).duplicated("item"),
            "item {item} of '{experiment}' has the number of an item of another experiment. Pick "
            "one with `where: {{experiment: {experiment}}}`, or keep all with "
            "`item: [experiment, item]`.",
        )
    return table


def _lines(text: str) -> dict[int, str]:
    """Return the lines by their numbers, with single spaces. Comments describe the reader."""
    lines = {}
    for number, line in enumerate(text.split("\n"), 1):
        line = re.sub(r"[ \t]+", " ", line).strip(" ")
        if line and not line.startswith("#"):
            lines[number] = line
    return lines


def _trial_of(cells: Record) -> Trial:
    return cells["reader"], cells["experiment"], cells["item"], cells["condition"]

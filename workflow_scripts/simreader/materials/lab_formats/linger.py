"""Reads the results of self-paced reading as Linger writes them, without a header."""

import re
from collections import defaultdict
from pathlib import Path

from simreader.core import SimreaderError

type Record = dict[str, str]
type Trial = tuple[str, ...]

_COLUMNS = ("reader", "experiment", "item", "condition", "position", "word", "tag", "rt")
_FIRST_LINE = re.compile(r"\s*\S+ \S+ \S+ \S+ 0 \S+ \S+ \d+ *$", re.MULTILINE)
# A question's line follows its trial. It has this as its position, and 1 or 0 as its tag.
_QUESTION = "?"


def is_linger(text: str) -> bool:
    """Say whether the first line is that of a sentence's first word, as Linger writes it."""
    return bool(_FIRST_LINE.match(text))


def read_linger(path: Path, text: str) -> dict[int, Record]:
    """Return a record for each word, with its trial's order and whether its answers were right."""
    lines = _parse_lines(path, text)
    marks: dict[Trial, str] = {}
    for line in lines.values():
        if line["position"] == _QUESTION:
            # One wrong answer makes the trial wrong.
            marks[_trial_of(line)] = min(marks.get(_trial_of(line), "1"), line["tag"])

    records = {}
    order_by_reader: dict[str, dict[Trial, int]] = defaultdict(dict)
    for number, line in lines.items():
        if line["position"] == _QUESTION:
            continue
        trial = _trial_of(line)
        order = order_by_reader[line["reader"]]
        order.setdefault(trial, len(order) + 1)
        records[number] = line | {
            "position": str(int(line["position"]) + 1),  # Linger counts words from 0.
            "trial": str(order[trial]),
            "correct": marks.get(trial, ""),
        }
    return records


def _parse_lines(path: Path, text: str) -> dict[int, Record]:
    lines = {}
    for number, line in enumerate(text.split("\n"), 1):
        cells = line.split()
        if not cells:
            continue
        record = dict(zip(_COLUMNS, cells, strict=False))
        if len(cells) != len(_COLUMNS) or not re.fullmatch(r"\d+|\?", record["position"]):
            raise SimreaderError(
                f"{path}, row {number}: a line of Linger's has {', '.join(_COLUMNS)}."
            )
        lines[number] = record
    return lines


def _trial_of(line: Record) -> Trial:
    return line["reader"], line["experiment"], line["item"], line["condition"]

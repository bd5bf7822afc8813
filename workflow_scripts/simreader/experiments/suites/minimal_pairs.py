"""Minimal pairs, as BLiMP's lines of JSON, as a table, or as plain lines of text."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import batched
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from simreader.core import SimreaderError
from simreader.core.specs import InputFile
from simreader.experiments import TableSpec
from simreader.materials.tables.sheets import read_sheet

from .predictions import Prediction
from .suite import Item, Suite, add_item

# Each pair has its number in the file, and BLiMP's keys: these two, and maybe `UID` and `pairID`.
type NumberedPairs = Iterable[tuple[int, dict[str, Any]]]
GOOD = "sentence_good"
BAD = "sentence_bad"

_GOOD_IS_LESS_SURPRISING = "(*;%good%) < (*;%bad%)"
_MARKED_LINE = re.compile(r"(true|false)\t(.+)", re.IGNORECASE)


def suites_of_pairs(pairs: NumberedPairs, file_name: str) -> list[Suite]:
    """Return a suite for each `UID`. Pairs without one make a suite named after the file."""
    items_by_suite: dict[str, dict[str, Item]] = {}
    for number, pair in pairs:
        item = {"good": {1: pair[GOOD]}, "bad": {1: pair[BAD]}}
        suite_name = pair.get("UID", Path(file_name).stem)
        items = items_by_suite.setdefault(suite_name, {})
        add_item(items, pair.get("pairID", number), item)
    if not items_by_suite:
        raise ValueError("it has no items")
    predictions = [Prediction(_GOOD_IS_LESS_SURPRISING)]
    return [
        Suite(name=name, items=items, predictions=predictions, is_raw=True)
        for name, items in items_by_suite.items()
    ]


def read_json_pairs(text: str) -> NumberedPairs:
    """Yield the pair on each line, numbered by its line."""
    # `splitlines` would also break at separators that JSON allows within a string.
    for number, line in enumerate(text.split("\n"), start=1):
        if not line.strip():
            continue
        try:
            pair = json.loads(line)
        except ValueError as error:
            raise ValueError(f"line {number} is not a pair of sentences") from error
        yield number, pair


def read_table_pairs(text: str, file_name: str) -> NumberedPairs:
    """Return the pair in each row of a table, numbered by its row."""
    # Tables are read from disk, and this one may have come out of an archive.
    with TemporaryDirectory() as folder:
        copy = Path(folder, "pairs.txt")
        copy.write_bytes(text.encode())
        try:
            table = read_sheet(TableSpec(file=InputFile(identity="", path=str(copy))), [GOOD, BAD])
        except SimreaderError as error:
            raise SimreaderError(str(error).replace(str(copy), file_name)) from error
    # The names of a table's columns are read in lower case.
    cells = table.cells.rename(columns={"uid": "UID", "pairid": "pairID"})
    return cells.to_dict("index").items()


def read_plain_pairs(text: str, first_line: str | None) -> NumberedPairs:
    """Yield a pair for every two lines, which begin with True and False or have a stated order."""
    lines = list(_numbered_lines(text))
    is_marked = any(_MARKED_LINE.match(line.strip()) for _, line in lines)
    if lines and not is_marked and not first_line:
        raise ValueError(
            "its lines do not say which sentence of a pair is the grammatical one. Give the "
            "experiment `first_line: grammatical` or `first_line: ungrammatical`."
        )
    order = (GOOD, BAD) if first_line == "grammatical" else (BAD, GOOD)
    for pair_number, numbered_lines in enumerate(batched(lines, 2), start=1):
        pair_lines = [line for _, line in numbered_lines]
        pair = _marked_pair(pair_lines) if is_marked else dict(zip(order, pair_lines, strict=False))
        if len(pair) != 2:
            line_number, _ = numbered_lines[0]
            raise ValueError(
                f"line {line_number} does not begin a pair of a good and a bad sentence"
            )
        yield pair_number, pair


def _numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield each line that is not blank, with its number in the file."""
    for number, line in enumerate(text.splitlines(), start=1):
        if line.strip():
            yield number, line


def _marked_pair(lines: list[str]) -> dict[str, str]:
    """Return the sentences of those lines that begin with True or False, under BLiMP's keys."""
    pair = {}
    for line in lines:
        if match := _MARKED_LINE.match(line.strip()):
            mark, sentence = match.groups()
            pair[GOOD if mark.lower() == "true" else BAD] = sentence
    return pair

"""The results of self-paced reading, as Ibex, PCIbex and Linger write them. They have no header."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from simreader.core import SimreaderError
from simreader.core.formula import column_name

type Record = dict[str, str]

_IBEX_COLUMN = re.compile(r"#\s*(?:Col\. )?(\d+)[.:] (.*?)\.?")
# Each of ours, and what Ibex, early PCIbex and PCIbex call it
_IBEX_NAMES = {
    "position": ("word_number", "parameter"),
    "word": ("word", "value"),
    "rt": ("reading_time",),
    "item": ("item", "latin_square_group", "group"),
    "condition": ("condition", "label", "type"),
}
_LINGER = ["reader", "experiment", "item", "condition", "position", "word", "tag", "rt"]
_LINGER_LINE = re.compile(r"\s*\S+ \S+ \S+ \S+ 0 \S+ \S+ \d+ *$", re.MULTILINE)


def is_ibex(text: str) -> bool:
    first = r'^"?#\s*(Col\. )?1[.:] (Results reception time|Time results were received)'
    return bool(re.search(first, text[:10_000], re.MULTILINE))


def ibex_rows(path: Path, text: str) -> Iterator[tuple[int, list[str]]]:
    """The lines that have a reading time. A reader is one submission of results."""
    records: dict[int, Record] = {}
    trials = defaultdict[str, dict[str, int]](dict)
    for number, names, cells in _ibex_lines(path, text):
        if "reading_time" not in names:
            continue
        record = dict(zip(names, cells, strict=False))
        record.setdefault("reader", reader := f"{cells[0]}-{cells[1][:8]}")
        order = trials[reader].setdefault(cells[3], len(trials[reader]) + 1)
        record.setdefault("trial", str(order))
        for ours, theirs in _IBEX_NAMES.items():
            if (name := next((each for each in theirs if each in record), None)) is not None:
                record[ours] = record[name]
        records[number] = record
    if not records:
        raise SimreaderError(f"{path} holds results of Ibex, but none with a 'Reading time'.")
    header = list(dict.fromkeys(name for record in records.values() for name in record))
    yield 0, header
    yield from ((n, [each.get(name, "") for name in header]) for n, each in records.items())


def _ibex_lines(path: Path, text: str) -> Iterator[tuple[int, list[str], list[str]]]:
    """Comments name the columns of the lines below them, or of every second line and so on."""
    layouts, turn = [list[str]()], 0
    for number, line in enumerate(text.split("\n"), 1):
        if (bare := line.strip('", '))[:2] in ("#", "# "):  # spreadsheets pad and quote comments
            if "below this comment" in bare:
                layouts, turn = [] if "groups of" in bare else [[]], 0
            elif re.fullmatch(r"#\s*Line \d+:", bare):
                layouts.append([])
            elif (column := _IBEX_COLUMN.fullmatch(bare)) and layouts:
                layouts[-1] = [*layouts[-1][: int(column[1]) - 1], column_name(column[2])]
        elif bare:
            names, turn = layouts[turn % len(layouts)], turn + 1
            cells = next(csv.reader([line])) if ',"' in line and '",' in line else line.split(",")
            # A comma in a logged value would move another number into the place of the time.
            is_short = "reading_time" in names[len(cells) :]
            if "reading_time" in names and (is_short or any(cells[len(names) :])):
                raise SimreaderError(
                    f"{path}, row {number}: the comments above name {len(names)} columns, and "
                    f"this row has {len(cells)} between commas. Use the file as Ibex wrote it, "
                    "and take the commas out of values that you logged."
                )
            yield number, names, [unquote(cell).strip() for cell in cells]


def is_linger(text: str) -> bool:
    return bool(_LINGER_LINE.match(text))


def linger_rows(path: Path, text: str) -> Iterator[tuple[int, list[str]]]:
    """Linger counts words from 0. A question's line follows its trial, with `?` as its position."""
    rows: list[tuple[int, list[str]]] = []
    trials, answers = defaultdict[str, dict[str, int]](dict), dict[str, str]()
    for number, cells in enumerate(map(str.split, text.split("\n")), 1):
        if cells and (len(cells) != len(_LINGER) or not re.fullmatch(r"\d+|\?", cells[4])):
            raise SimreaderError(
                f"{path}, row {number}: a line of Linger's has {', '.join(_LINGER)}."
            )
        trial = " ".join(cells[:4])
        if cells and cells[4] == "?":
            answers[trial] = min(answers.get(trial, "1"), cells[6])
        elif cells:
            order = trials[cells[0]].setdefault(trial, len(trials[cells[0]]) + 1)
            rows.append((number, [*cells[:4], str(int(cells[4]) + 1), *cells[5:], str(order)]))
    yield 0, [*_LINGER, "trial", "correct"]
    yield from ((n, [*cells, answers.get(" ".join(cells[:4]), "")]) for n, cells in rows)

"""Reads the results of self-paced reading as Linger writes them, without a header."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from simreader.core import SimreaderError

_LINGER = ["reader", "experiment", "item", "condition", "position", "word", "tag", "rt"]
_LINGER_LINE = re.compile(r"\s*\S+ \S+ \S+ \S+ 0 \S+ \S+ \d+ *$", re.MULTILINE)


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

"""The rows of text that every kind of table file is read as."""

import re
from collections.abc import Iterator

from simreader.core import SimreaderError

type Rows = Iterator[tuple[int, list[str]]]  # each row's number in the file, and its cells


class Misquoted(list[str]):
    """Cells whose quotes do not pair up, and which may have lost some or swallowed rows."""


def check_row(place: str, cells: list[str], *, overflows: bool) -> None:
    """Refuse a row whose quotes do not pair up, or that has cells beyond the header's names."""
    if isinstance(cells, Misquoted):
        raise SimreaderError(
            f"{place}: a cell opens with a quote that does not close at its end. "
            'Put the whole cell in quotes, and write each quote inside it as "".'
        )
    if overflows:
        raise SimreaderError(
            f"{place}: there are more cells than the header has names. A cell that holds the "
            "separator must be in quotes, and every column needs a name."
        )


def cell_text(value: object) -> str:
    """Return the value of a cell in a workbook or an R file as a user would type it."""
    if not isinstance(value, float):
        return str(value).strip()
    if value.is_integer():
        return f"{value:.0f}"
    # A fourth decimal shows that the point is no thousands separator.
    return re.sub(r"\.\d{3}$", r"\g<0>0", str(value))

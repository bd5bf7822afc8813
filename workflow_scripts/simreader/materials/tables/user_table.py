"""A user's table in memory: cells of text, each of which can be traced to its row in a file."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Self

import pandas as pd

from simreader.core import Frozen, SimreaderError, suggestion

MISSING = ("", "na", "nan", "n/a", "#n/a", "null", "#null!", ".", "-")  # in a column of numbers

_ASCII = str.maketrans("０１２３４５６７８９．，＋－−", "0123456789.,+--")
_SPACED = re.compile(r"[+-]?[1-9]\d{0,2}(?:\s\d{3})+(?:[.,]\d+)?")
_NUMBER = r"[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d+)?"


class UserTable(Frozen):
    name: str
    cells: pd.DataFrame  # text, under our column names, indexed by row number in the file
    origin: Callable[[int], str] | None = None  # a row's place, if that is not its index

    def place(self, row: int) -> str:
        return self.origin(row) if self.origin else f"{self.name}, row {row}"

    def error(self, row: int, message: str) -> SimreaderError:
        return SimreaderError(f"{self.place(row)}: {message}")

    def require(self, *columns: str) -> None:
        for name in (each for each in columns if each not in self.cells):
            advice = suggestion(name, self.cells.columns)
            raise SimreaderError(f"{self.name} has no column `{name}`. {advice}")

    def stacked(self, parts: list[pd.DataFrame]) -> Self:
        """Several rows for each of these, one from each part that has it."""
        count = len(parts)
        cells = pd.concat(each.set_axis(each.index * count + n) for n, each in enumerate(parts))
        return replace(self, cells=cells.sort_index(), origin=lambda row: self.place(row // count))

    def refuse(self, faulty: pd.Series, message: str) -> None:
        """Raise for the first faulty row, if any. `message` can name its cells, as in {item}."""
        if faulty.any():
            row = faulty.idxmax()
            raise self.error(row, message.format_map(self.cells.loc[row].to_dict()))

    def values(self, column: str) -> pd.Series:
        """One of the user's own columns: numbers if that is all it holds, and else text."""
        distinct = _as_typed_plainly(pd.Series(self.cells[column].unique(), dtype=str))
        distinct = distinct[~distinct.isin(MISSING)]
        if len(distinct) and distinct.str.fullmatch(_NUMBER).all():
            return self.numbers(column)
        return self.cells[column].replace(["", "#NULL!"], None)

    def own_columns(self, ours: Iterable[str]) -> pd.DataFrame:
        names = self.cells.columns.difference(list(ours), sort=False)
        return pd.DataFrame({name: self.values(name) for name in names}, index=self.cells.index)

    def whole_numbers(self, column: str) -> pd.Series:
        numbers = self.numbers(column)
        self.refuse(numbers % 1 != 0, f"`{column}` is '{{{column}}}', which is not a whole number.")
        return numbers.astype(int)

    def numbers(self, column: str) -> pd.Series:
        """A column with decimal points or decimal commas. Refuses what could be read two ways."""
        text = _as_typed_plainly(self.cells[column])
        text = text[~text.isin(MISSING)]
        cell = f"`{column}` is '{{{column}}}'"
        self.refuse(~text.str.fullmatch(_NUMBER), f"{cell}, which is not a plain number.")
        commas, points = (text.str.contains(mark, regex=False) for mark in ",.")
        if commas.any() and points.any():
            rarer = min(commas, points, key=pd.Series.sum)
            self.refuse(rarer, f"{cell}, but other rows have another decimal mark.")
        marked = commas | points
        grouped = text[marked].str.fullmatch(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
        if grouped.all() and (commas.any() or text[~marked].str.fullmatch(r"\d{3}").any()):
            self.refuse(
                marked,
                f"{cell}, whose mark could stand for decimals or for thousands. Save the numbers "
                "with decimal points and no thousands separator, or as .xlsx.",
            )
        return text.str.replace(",", ".").astype(float).reindex(self.cells.index)


def _as_typed_plainly(cells: pd.Series) -> pd.Series:
    """In lower case, with ASCII digits and signs, and without spaces between thousands."""

    def plain(cell: str) -> str:
        cell = cell.lower().translate(_ASCII)
        return "".join(cell.split()) if _SPACED.fullmatch(cell) else cell

    return cells.map({cell: plain(cell) for cell in cells.unique()}).astype(str)

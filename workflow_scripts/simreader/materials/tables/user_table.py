"""Holds a user's table as cells of text, each of which can be traced to its row in a file."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Self

import pandas as pd

from simreader.core import Frozen, SimreaderError, suggestion

MISSING = ("", "na", "nan", "n/a", "#n/a", "null", "#null!", ".", "-")  # in a column of numbers
_NO_VALUE = ("", "NA", "NULL", "null", "None", "undefined", "UNDEFINED")  # in any column

_TO_ASCII = str.maketrans("０１２３４５６７８９．，＋－−", "0123456789.,+--")
_NUMBER = r"[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d+)?"
_SPACED_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}(?:\s\d{3})+(?:[.,]\d+)?")
_POSSIBLE_THOUSANDS = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"


class UserTable(Frozen):
    """A table that a user brought, whose errors name the file and row that they are about."""

    name: str  # for messages
    cells: pd.DataFrame  # text, under our column names, indexed by row number in the file
    origin: Callable[[int], str] | None = None  # a row's place, if that is not its index
    warnings: tuple[tuple[str, str], ...] = ()  # what the user should know of, and why
    unusable: tuple[tuple[str, str], ...] = ()  # conditions of items that were left out, and why

    def place(self, row: int) -> str:
        """Return the file and row that this label of the index stands for."""
        return self.origin(row) if self.origin else f"{self.name}, row {row}"

    def error(self, row: int, message: str) -> SimreaderError:
        """Return an error that starts with a row's place."""
        return SimreaderError(f"{self.place(row)}: {message}")

    def require(self, *columns: str) -> None:
        """Refuse the table if it lacks one of these columns."""
        if lacking := [column for column in columns if column not in self.cells]:
            advice = suggestion(lacking[0], self.cells.columns)
            raise SimreaderError(f"{self.name} has no column `{lacking[0]}`. {advice}")

    def refuse(self, faulty: pd.Series, message: str) -> None:
        """Raise for the first faulty row, if any. `message` can name its cells, as in {item}."""
        if faulty.any():
            row = faulty.idxmax()
            raise self.error(row, message.format_map(self.cells.loc[row].to_dict()))

    def interleave(self, parts: list[pd.DataFrame]) -> Self:
        """Return a table in which each row gives way to those of the parts that share its index."""
        count = len(parts)
        renumbered = [part.set_axis(part.index * count + n) for n, part in enumerate(parts)]
        cells = pd.concat(renumbered).sort_index()
        return replace(self, cells=cells, origin=lambda row: self.place(row // count))

    def repeat_rows(self, counts: list[int]) -> Self:
        """Return a table in which each row stands as often as its count says."""
        sources = self.cells.index.repeat(counts)
        cells = self.cells.loc[sources].reset_index(drop=True)
        return replace(self, cells=cells, origin=lambda row: self.place(sources[row]))

    def with_warning(self, what: str, why: str) -> Self:
        """Return the table with one more thing that the user should know of."""
        return replace(self, warnings=(*self.warnings, (what, why)))

    def values(self, column: str) -> pd.Series:
        """Return a column as numbers if that is all it holds, and else as text."""
        distinct = _normalise_numerals(pd.Series(self.cells[column].unique(), dtype=str))
        distinct = distinct[~distinct.isin(MISSING)]
        if not distinct.empty and distinct.str.fullmatch(_NUMBER).all():
            return self.numbers(column)
        return self.cells[column].replace(["", "#NULL!"], None)

    def extra_columns(self, known: Iterable[str]) -> pd.DataFrame:
        """Return the columns that the user has beside the known ones, each as numbers or text."""
        names = self.cells.columns.difference(list(known), sort=False)
        return pd.DataFrame({name: self.values(name) for name in names}, index=self.cells.index)

    def whole_numbers(self, column: str) -> pd.Series:
        """Return a column as integers. Refuse a fraction or an empty cell."""
        numbers = self.numbers(column)
        self.refuse(numbers % 1 != 0, f"{_quote_cell(column)}, which is not a whole number.")
        return numbers.astype(int)

    def numbers(self, column: str) -> pd.Series:
        """Return a column that has decimal points or commas. Refuse what could be read two ways."""
        text = _normalise_numerals(self.cells[column])
        text = text[~text.isin(MISSING)]
        is_number = text.str.fullmatch(_NUMBER)
        self.refuse(~is_number, f"{_quote_cell(column)}, which is not a plain number.")
        self._refuse_ambiguous_marks(column, text)
        return text.str.replace(",", ".").astype(float).reindex(self.cells.index)

    def _refuse_ambiguous_marks(self, column: str, text: pd.Series) -> None:
        has_comma = text.str.contains(",", regex=False)
        has_point = text.str.contains(".", regex=False)
        if has_comma.any() and has_point.any():
            has_rarer_mark = has_comma if has_comma.sum() <= has_point.sum() else has_point
            message = f"{_quote_cell(column)}, but other rows have another decimal mark."
            self.refuse(has_rarer_mark, message)

        has_mark = has_comma | has_point
        could_be_thousands = text[has_mark].str.fullmatch(_POSSIBLE_THOUSANDS).all()
        # A point is taken for decimals, unless numbers such as 350 stand beside 1.234.
        has_hundreds = text[~has_mark].str.fullmatch(r"\d{3}").any()
        if could_be_thousands and (has_comma.any() or has_hundreds):
            self.refuse(
                has_mark,
                f"{_quote_cell(column)}, whose mark could stand for decimals or for thousands. "
                "Save the numbers with decimal points and no thousands separator, or as .xlsx.",
            )


def without_decimal_zero(labels: pd.Series) -> pd.Series:
    """Return labels with 1 for the 1.0 that pandas writes."""
    return labels.str.replace(r"^(\d+)\.0$", r"\1", regex=True)


def is_filled(cells: pd.Series) -> pd.Series:
    """Mark the cells that are not empty, and hold no program's word for a missing value."""
    return ~cells.isin(_NO_VALUE)


def add_columns(cells: pd.DataFrame, **columns: object) -> pd.DataFrame:
    """Add columns. One that they would replace stays, as `original_item` for instance."""
    new_names = {name: f"original_{name}" for name in columns if name in cells}
    cells = cells.drop(columns=list(new_names.values()), errors="ignore")
    return cells.rename(columns=new_names).assign(**columns)


def _quote_cell(column: str) -> str:
    """Return the start of a message for `refuse`, which fills in the faulty cell."""
    return f"`{column}` is '{{{column}}}'"


def _normalise_numerals(cells: pd.Series) -> pd.Series:
    """Return cells in lower case, with ASCII digits and signs, and no spaces between thousands."""
    normalised = {}
    for cell in cells.unique():
        text = cell.lower().translate(_TO_ASCII)
        normalised[cell] = "".join(text.split()) if _SPACED_THOUSANDS.fullmatch(text) else text
    return cells.map(normalised).astype(str)

"""A user's table as it came, and the names of the columns that hold what a model should read."""

import re
from collections.abc import Iterable, Sequence
from typing import Self

import pandas as pd

from simreader.core import Frozen, SimreaderError, suggestion
from simreader.core.columns import column_name

_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][+-]?[0-9]{1,2})?")


class Layout(Frozen):
    """A layout names a table's columns by their headings. Each has a default if it is left out."""

    sentences: tuple[str, ...] = ()  # several, if each condition has a column of its own
    parts: tuple[str, ...] = ()  # the columns into which each sentence is cut up
    targets: tuple[str, ...] = ()  # one, or one for each column of sentences, or some of the parts
    context: str | None = None
    keep_brackets: bool = False  # whether brackets are text, and mark nothing

    @property
    def headings(self) -> list[str]:
        """Return all the headings that the user has named."""
        context = [self.context] if self.context else []
        return [*self.sentences, *self.parts, *self.targets, *context]


class Sheet(Frozen):
    """A table with its own headings and values, whose rows can be traced to where they stood."""

    table: pd.DataFrame
    name: str  # for messages
    row_numbers: Sequence[int]
    row_word: str = "row"  # what a message calls a row
    is_plain: bool = False  # whether it was a list of sentences, and no table
    separator: str | None = None  # if it was a text file, all of whose cells are therefore text
    decimal_mark: str = "."  # of a text file
    tab: str | None = None  # its name in a workbook

    @classmethod
    def of_frame(cls, table: pd.DataFrame) -> Self:
        """Wrap a data frame. Messages count its rows from 1, whatever its index is."""
        return cls(table=table, name="The table", row_numbers=range(1, len(table) + 1))

    @classmethod
    def of_sentences(cls, sentences: Iterable[str]) -> Self:
        """Wrap a list of sentences, and refuse anything else in it."""
        sentences = list(sentences)
        for number, sentence in enumerate(sentences, 1):
            if not isinstance(sentence, str):
                raise SimreaderError(f"Sentence {number} is {sentence!r}, which is not text.")
        return cls(
            table=pd.DataFrame({"sentence": sentences}, dtype=object),
            name="",
            row_numbers=range(1, len(sentences) + 1),
            row_word="Sentence",
            is_plain=True,
        )

    def place(self, row: int) -> str:
        """Return where the row at this position, from 0, stood."""
        place = f"{self.row_word} {self.row_numbers[row]}"
        return f"{self.name}, {place}" if self.name else place

    def has(self, heading: str) -> bool:
        """Say whether there is a column with this heading."""
        return bool(positions_of(heading, self.table.columns))

    def column(self, heading: str) -> pd.Series:
        """Return the one column that has this heading, in any case."""
        positions = positions_of(heading, self.table.columns)
        if not positions:
            raise no_such_column(self.name or "A list of sentences", heading, self.table.columns)
        if len(positions) > 1:
            raise SimreaderError(f"{self.name}: two columns are called '{heading}'.")
        return self.table.iloc[:, positions[0]]

    def typed_table(self) -> pd.DataFrame:
        """Return the table, in which a text file's columns of plain numbers have become numbers."""
        table = self.table.copy()
        if self.separator is not None:
            for position in range(table.shape[1]):
                table.isetitem(position, self._as_numbers(table.iloc[:, position]))
        return table

    def _as_numbers(self, cells: pd.Series) -> pd.Series:
        """Return a column as numbers, unless that would lose something, as of `007` or `1.10`."""
        numbers: dict[str, float] = {}
        for cell in set(cells) - {"", "NA"}:
            text = cell.replace(self.decimal_mark, ".")
            could_be_thousands = self.decimal_mark == "," and "." in cell
            if could_be_thousands or not _PLAIN_NUMBER.fullmatch(text):
                return cells
            numbers[cell] = int(text) if text.lstrip("-").isdigit() else float(text)
        if len(set(numbers.values())) < len(numbers) or not numbers:
            return cells
        return cells.map(numbers)


def positions_of(heading: str, headings: Iterable[object]) -> list[int]:
    """Return where a heading stands. If it is not there as typed, case and punctuation may vary."""
    texts = [str(other) for other in headings]
    as_typed = [position for position, text in enumerate(texts) if text == heading]
    if as_typed or not column_name(heading):
        return as_typed
    name = column_name(heading)
    return [position for position, text in enumerate(texts) if column_name(text) == name]


def no_such_column(name: str, heading: str, headings: Iterable[object]) -> SimreaderError:
    """Return the error for a table that lacks a column."""
    known = [str(other)[:40] for other in headings if other not in ("", None)]
    message = f"{name} has no column `{heading}`. {suggestion(heading, known)}"
    if heading == "sentence":
        message += " Name the column of sentences with --sentence, or in Python with `sentence`."
    return SimreaderError(message)

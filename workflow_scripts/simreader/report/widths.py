"""Fits a table into a line, by wrapping its text and continuing it below if it is still too wide.

Widths are counted in digits, and are upper bounds for the usual fonts.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from simreader.report.shown_tables import Column

LATEX_LINE = 76  # `\footnotesize` has a little more in the class `article`, at any of its sizes.
PAGE_LINE = 96  # on A4, and on a wide screen

_GAP = 1.45  # between two columns
_NARROWEST_NAME = 12  # Text is not wrapped into less,
_NARROWEST_PROSE = 20  # nor are sentences into less than this.
_PROSE_FROM = 70
_LONGEST_WORD = 16  # characters. A longer word can be broken.
_PIECE = re.compile(r"[^_/:,.-]{1,10}[_/:,.-]?|.")
_WIDTHS = {
    **dict.fromkeys("0123456789acegosz", 1.0),
    **dict.fromkeys(" iljf.,:;'[]!", 0.7),
    **dict.fromkeys("tr()-", 0.8),
    **dict.fromkeys("bdhknpquvxy†‡§", 1.12),
    **dict.fromkeys("MW…—∞", 2.1),
}


def width_of(text: str) -> float:
    """Return the width of a text on one line."""
    return sum(_WIDTHS.get(character) or _width_of_other(character) for character in text)


def _width_of_other(character: str) -> float:
    if unicodedata.east_asian_width(character) in ("W", "F"):
        return 2.1
    return 1.7


def pieces_of(word: str) -> list[str]:
    """Return the pieces between which a line may be broken. Most words are one piece."""
    return _PIECE.findall(word) if len(word) > _LONGEST_WORD else [word]


def _widest_piece(text: str) -> float:
    return max((width_of(piece) for word in text.split() for piece in pieces_of(word)), default=0)


def unwrapped_width(column: Column) -> float:
    """Return the width of a column whose cells have one line each. Its heading may wrap."""
    return max([_widest_piece(column.heading), *map(width_of, set(column.cells))])


def _least_width(column: Column) -> float:
    unwrapped = unwrapped_width(column)
    if column.is_numeric:
        return unwrapped
    widest_piece = max(map(_widest_piece, {column.heading, *column.cells}))
    if unwrapped > _PROSE_FROM:
        return max(widest_piece, _NARROWEST_PROSE)
    return min(unwrapped, max(widest_piece, _NARROWEST_NAME if column.is_key else 0))


def _room_left(columns: Sequence[Column], line: float) -> float:
    return line - sum(map(_least_width, columns)) - _GAP * (len(columns) - 1)


def parts_of(columns: Sequence[Column], line: float) -> list[list[Column]]:
    """Divide a table's columns into parts that fit the line, each of which repeats the keys."""
    if _room_left(columns, line) >= 0:
        return [list(columns)]
    keys: list[Column] = []
    for column in columns:
        # The keys must leave room for something else.
        if not column.is_key or _room_left([*keys, column], line * 2 / 3) < 0:
            break
        keys.append(column)
    parts = [list(keys)]
    for column in columns[len(keys) :]:
        if _room_left([*parts[-1], column], line) >= 0:
            parts[-1].append(column)
        elif _room_left([*keys, column], line) >= 0:
            parts.append([*keys, column])
        else:
            parts.append([column])
    return parts


def widths_of(columns: Sequence[Column], line: float) -> list[float]:
    """Share out a line among the columns of one part. Those that wrap get the room that is left."""
    least = [_least_width(column) for column in columns]
    wishes = [unwrapped_width(column) - width for column, width in zip(columns, least, strict=True)]
    # Small wishes are met first, so that a short column does not wrap beside a long one.
    room = max(0, _room_left(columns, line))
    widths = list(least)
    order = sorted(range(len(columns)), key=lambda place: wishes[place])
    for position, place in enumerate(order):
        granted = min(wishes[place], room / (len(order) - position))
        widths[place] += granted
        room -= granted
    return widths


def wrapped(text: str, width: float) -> Iterator[str]:
    """Yield the lines of a text, none of which is wider than `width` unless one piece is."""
    line = ""
    for word in text.split():
        for position, piece in enumerate(pieces_of(word)):
            longer = f"{line} {piece}" if line and position == 0 else line + piece
            if line and width_of(longer) > width:
                yield line
                longer = piece
            line = longer
    yield line

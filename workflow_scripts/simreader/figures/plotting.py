"""Panels, axes, legends and points with their intervals, and the tables behind them."""

import math
import textwrap
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D

from simreader.core.prose import as_text
from simreader.figures.theme import current_look

# A kind's `draw` returns the canvas, the table of what it shows, and the caption. It returns None
# if there is nothing to show.
type Drawing = tuple[Canvas, pd.DataFrame, str] | None

_PAGE_WIDTH = 7.0  # in inches
_SLANTED_LINE = 48  # characters. A second line would run into the next name, so few names get one.
_LEGEND_LINE = 20  # the same, in a legend


def panels(
    rows: int, columns: int, height: float = 1.7, width: float | None = None, **sharing: Any
) -> tuple[Canvas, Any]:
    """Return a canvas and its grid of axes, which has two dimensions even if there is one panel.

    Args:
        rows: The number of rows of panels.
        columns: The number of columns.
        height: The height of one row, in inches.
        width: The width of the canvas in inches. By default it grows with the columns, up to a
            page's width.
        **sharing: Options of Matplotlib's `subplots`, such as `sharey`.
    """
    width = width or min(_PAGE_WIDTH, 1.8 + 2.6 * columns)
    canvas = Canvas(figsize=(width, 1.1 + height * rows), layout="constrained")
    return canvas, canvas.subplots(rows, columns, squeeze=False, **sharing)


def wrapped_panels(count: int, across: int = 2, **sharing: Any) -> tuple[Canvas, list[Any]]:
    """Return a canvas and a list of `count` axes, with `across` in a row. See `panels`."""
    canvas, grid = panels(rows=math.ceil(count / across), columns=min(count, across), **sharing)
    for unused in grid.flat[count:]:
        unused.set_axis_off()
    return canvas, list(grid.flat[:count])


def offsets(labels: Collection[str]) -> dict[str, float]:
    """Return a small shift for each label, which keeps their points at one tick apart."""
    middle = (len(labels) - 1) / 2
    return {label: (index - middle) * 0.5 / len(labels) for index, label in enumerate(labels)}


def plain_log_ticks(axis: Any) -> None:
    """Label a log axis with plain numbers, since Matplotlib's mathematical text is switched off."""
    axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
    axis.set_minor_locator(ticker.NullLocator())


def size_axis(axes: Any, sizes: Iterable[int]) -> None:
    """Make the horizontal axis logarithmic, with a tick at each of the models' sizes."""
    ticks = sorted(set(sizes))
    axes.set_xscale("log", base=2)
    axes.set_xticks(ticks, [str(size) for size in ticks])
    axes.minorticks_off()


def name_ticks(axes: Any, values: Sequence[object], column: str, room: int = 40) -> None:
    """Put the names of a column's values at 0, 1, 2 and so on along the horizontal axis.

    `room` is how many characters fit along the axis. Names that do not fit are slanted.
    """
    names = [current_look().name(value, column) for value in values]
    slots = max(1, len(names))
    line_length = room // slots
    longest_word = max((len(word) for word in " ".join(names).split()), default=0)
    slant = {}
    if longest_word > line_length:
        slant = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
        line_length = _SLANTED_LINE
    wrapped = [textwrap.fill(name, line_length, break_long_words=False) for name in names]
    axes.set_xticks(range(len(names)), wrapped, **slant)
    axes.set_xlim(-0.5, slots - 0.5)


def draw_bars(axes: Any, places: Any, points: pd.DataFrame, column: str, **look: Any) -> None:
    """Draw points with error bars, which need not be centred on them.

    Args:
        axes: The panel to draw in.
        places: Each point's position on the horizontal axis.
        points: A row for each point, with its interval in `ci_low` and `ci_high`.
        column: The column with the points' heights.
        **look: Options of Matplotlib's `plot`, which must include `color`. With `ls="-"`, a line
            joins the points.
    """
    low = points["ci_low"].to_numpy(float)
    high = points["ci_high"].to_numpy(float)
    axes.errorbar(
        places,
        (low + high) / 2,
        yerr=(high - low) / 2,
        fmt="none",
        ecolor=look["color"],
        elinewidth=0.9,
        capsize=2,
    )
    look.setdefault("ls", "")
    axes.plot(places, points[column].to_numpy(float), **look)


def draw_band(axes: Any, line: pd.DataFrame, along: str, look: dict[str, Any]) -> None:
    """Draw a line with its interval as a band, or as a bar if only one point has an interval.

    Args:
        axes: The panel to draw in.
        line: A row for each point, with the columns `effect`, `ci_low` and `ci_high`.
        along: The column for the horizontal axis.
        look: One of the styles from `line_styles`.
    """
    line = line.sort_values(along)
    places = line[along].to_numpy(float)
    low = line["ci_low"].to_numpy(float)
    high = line["ci_high"].to_numpy(float)
    if np.isfinite(low).sum() < 2:
        joined = {"ls": "-"} | look
        draw_bars(axes, places, line, "effect", **joined)
    else:
        axes.fill_between(places, low, high, color=look["color"], alpha=0.15, linewidth=0)
        axes.plot(places, line["effect"].to_numpy(float), **look)


def add_legend(canvas: Canvas, styles: dict[Any, dict[str, Any]], column: str = "") -> None:
    """Put a legend beside the panels, for the `line_styles` of the values of a column."""
    handles = [Line2D([], [], **style) for style in styles.values()]
    # Matplotlib leaves out a name that begins with an underscore, so the names are set afterwards.
    placeholders = ["name" for _ in handles]
    legend = canvas.legend(handles, placeholders, loc="outside right center")
    for text, value in zip(legend.get_texts(), styles, strict=True):
        text.set_text(textwrap.fill(current_look().phrase(value, column), _LEGEND_LINE))


def ordered(table: pd.DataFrame) -> pd.DataFrame:
    """Move the rows with the values of the study's `order` to the top, for a figure to follow."""
    order = {column: values for column, values in current_look().order if column in table}
    if not order:
        return table

    def ranks(column: pd.Series) -> pd.Series:
        rank_of = {value: rank for rank, value in enumerate(order[str(column.name)])}
        return column.map(lambda value: rank_of.get(as_text(value).casefold(), len(rank_of)))

    return table.sort_values(list(order), key=ranks, kind="stable")


def summarised(table: pd.DataFrame, cell: list[str], **columns: tuple[str, str]) -> pd.DataFrame:
    """Return a row for each combination of the columns in `cell`, in the table's order.

    `columns` are pandas's named aggregations, as in `effect=("surprisal", "mean")`.
    """
    return table.groupby(cell, sort=False).agg(**columns).reset_index()


def side_by_side(
    table: pd.DataFrame, rows: list[str], across: str, values: list[str]
) -> pd.DataFrame:
    """Return a wide table, with its rows and columns in the order of the long one.

    Args:
        table: The long table.
        rows: The columns that identify a row of the wide table.
        across: The column for each of whose levels the `values` are repeated.
        values: The columns to repeat, whose names then begin with the level.
    """
    blocks = [
        of_level.set_index(rows)[values].add_prefix(f"{level} ")
        for level, of_level in table.groupby(across, sort=False)
    ]
    if not blocks:
        return table[rows]
    # Without the copy, pandas warns that a table of many blocks is fragmented.
    return pd.concat(blocks, axis=1, sort=False).copy().reset_index()

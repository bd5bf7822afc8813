"""Panels, axes, legends and points with their intervals, and the tables behind them."""

import textwrap
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D

from simreader.figures.labels import as_text
from simreader.figures.theme import current_look

type Drawing = tuple[Canvas, pd.DataFrame, str] | None  # with what it shows, and its caption


def ordered(table: pd.DataFrame) -> pd.DataFrame:
    """With the values that the study puts first, first. Figures follow their table's order."""
    order = {column: values for column, values in current_look().order if column in table}

    def places(column: pd.Series) -> pd.Series:
        first = {value: place for place, value in enumerate(order[str(column.name)])}
        return column.map(lambda value: first.get(as_text(value).casefold(), len(first)))

    return table.sort_values(list(order), key=places, kind="stable") if order else table


def panels(
    rows: int, columns: int, height: float = 1.7, width: float | None = None, **sharing: Any
) -> tuple[Canvas, Any]:
    """A grid of axes, one or two columns of a page wide."""
    size = (width or min(7.0, 1.8 + 2.6 * columns), 1.1 + height * rows)
    canvas = Canvas(figsize=size, layout="constrained")
    return canvas, canvas.subplots(rows, columns, squeeze=False, **sharing)


def wrapped_panels(count: int, across: int = 2, **sharing: Any) -> tuple[Canvas, list[Any]]:
    canvas, grid = panels(-(-count // across), min(count, across), **sharing)
    for unused in grid.flat[count:]:
        unused.set_axis_off()
    return canvas, list(grid.flat[:count])


def offsets(labels: Collection[str]) -> dict[str, float]:
    """Small shifts that keep several labels' points at one place apart."""
    return {
        label: (n - (len(labels) - 1) / 2) * 0.5 / len(labels) for n, label in enumerate(labels)
    }


def plain_log_ticks(axis: Any) -> None:
    """Matplotlib's own are mathematical text, which is switched off."""
    axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
    axis.set_minor_locator(ticker.NullLocator())


def size_axis(axes: Any, sizes: Iterable[int]) -> None:
    ticks = sorted(set(sizes))
    axes.set_xscale("log", base=2)
    axes.set_xticks(ticks, [str(size) for size in ticks])
    axes.minorticks_off()


def name_ticks(axes: Any, values: Sequence[object], column: str, room: int = 40) -> None:
    """A tick for each value, from 0 on. `room` is how many characters fit along the axis."""
    names = [current_look().name(each, column) for each in values]
    width = room // max(1, len(names))
    longest = max((len(word) for name in names for word in name.split()), default=0)
    slanted = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if longest > width else {}
    names = [
        textwrap.fill(name, 28 if slanted else width, break_long_words=False) for name in names
    ]
    axes.set_xticks(range(len(names)), names, **slanted)
    axes.set_xlim(-0.5, max(1, len(names)) - 0.5)


def draw_bars(axes: Any, places: Any, points: pd.DataFrame, column: str, **look: Any) -> None:
    """Points with their intervals, which need not be centred on them."""
    low, high = points[["ci_low", "ci_high"]].to_numpy(float).T
    bars = {"fmt": "none", "ecolor": look["color"], "elinewidth": 0.9, "capsize": 2}
    axes.errorbar(places, (low + high) / 2, (high - low) / 2, **bars)
    axes.plot(places, points[column].to_numpy(float), **{"ls": ""} | look)


def draw_band(axes: Any, line: pd.DataFrame, along: str, look: dict[str, Any]) -> None:
    """`effect` with its interval as a band, or as a bar if there is one point."""
    line = line.sort_values(along)
    place, low, high = line[[along, "ci_low", "ci_high"]].to_numpy(float).T
    if np.isfinite(low).sum() < 2:
        return draw_bars(axes, place, line, "effect", **{"ls": "-"} | look)
    axes.fill_between(place, low, high, color=look["color"], alpha=0.15, lw=0)
    axes.plot(place, line["effect"].to_numpy(float), **look)
    return None


def add_legend(canvas: Canvas, styles: dict[Any, dict[str, Any]], column: str = "") -> None:
    handles = [Line2D([], [], **style) for style in styles.values()]
    names = [textwrap.fill(current_look().phrase(each, column), 20) for each in styles]
    legend = canvas.legend(handles, ["name"] * len(names), loc="outside right center")
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(name)  # given at first, one that begins with _ would be left out


def summarised(table: pd.DataFrame, cell: list[str], **columns: tuple[str, str]) -> pd.DataFrame:
    """A row for each cell, in the table's order."""
    return table.groupby(cell, sort=False).agg(**columns).reset_index()


def side_by_side(
    table: pd.DataFrame, rows: list[str], across: str, values: list[str]
) -> pd.DataFrame:
    """A set of `values` columns for each level of `across`, in the table's own order."""
    parts = [
        part.set_index(rows)[values].add_prefix(f"{level} ")
        for level, part in table.groupby(across, sort=False)
    ]
    return pd.concat(parts, axis=1, sort=False).copy().reset_index() if parts else table[rows]

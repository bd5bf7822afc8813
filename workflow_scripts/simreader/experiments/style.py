"""What all figures share: their panels, colours, names and intervals."""

import textwrap
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from itertools import cycle
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D

from simreader.core.prose import counted, listed
from simreader.experiments.base.specs import Figure
from simreader.figures.labels import Look, as_text
from simreader.models.architectures import TRAINABLE
from simreader.stats.intervals import intervals
from simreader.stats.specs import Fit

type Drawing = tuple[Canvas, pd.DataFrame, str] | None  # with what it shows, and its caption

# Okabe and Ito's colours, with markers so that lines stay apart in grey print too
_COLOURS = ["#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
_MARKERS = "os^Dv<>PX"
GUIDE = "guide"  # marks a line that is no data
ZERO = {"color": "0.55", "linewidth": 0.6, "linestyle": (0, (4, 3)), "gid": GUIDE}  # no effect
_LOOK = ContextVar[Look]("look")

matplotlib.rcParams.update(
    {
        "text.parse_math": False,  # a user's $x$ is text
        "axes.titlesize": "medium",
        "figure.titlesize": "large",
        "figure.labelsize": "medium",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.linewidth": 0.6,
        "lines.linewidth": 1.2,
        "lines.markersize": 3.5,
        "legend.frameon": False,
        "pdf.fonttype": 42,  # journals refuse Type 3 fonts
        "svg.hashsalt": "simreader",  # or each run would name the shapes anew
        "savefig.dpi": 300,
    }
)


@contextmanager
def using(look: Look) -> Iterator[None]:
    """Let this module's functions follow a study's settings, also in a plugin's figure."""
    token = _LOOK.set(look)
    try:
        yield
    finally:
        _LOOK.reset(token)


def _look() -> Look:
    return _LOOK.get(Look())


def ordered(table: pd.DataFrame) -> pd.DataFrame:
    """With the values that the study puts first, first. Figures follow their table's order."""
    order = {column: values for column, values in _look().order if column in table}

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
    names = [_look().name(each, column) for each in values]
    width = room // max(1, len(names))
    longest = max((len(word) for name in names for word in name.split()), default=0)
    slanted = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if longest > width else {}
    names = [
        textwrap.fill(name, 28 if slanted else width, break_long_words=False) for name in names
    ]
    axes.set_xticks(range(len(names)), names, **slanted)
    axes.set_xlim(-0.5, max(1, len(names)) - 0.5)


def with_intervals(
    spec: Figure, means: pd.DataFrame, rows: pd.DataFrame, cell: Sequence[str], **spare: Any
) -> tuple[pd.DataFrame, str]:
    """Add the fit's estimate and interval to each cell's row. Returns words for the caption too.

    `spare` has the fields of the fit to make if the main one does not tell the cells apart. Its
    `mean_of` is the column that is drawn.
    """
    plain = Fit(spec.study, spec.name, (), spec.data, None, (), (), (), True, "")
    fit = replace(plain, labels=spec.labels, **spare)
    found = intervals(rows, cell, str(fit.mean_of), spec.main_fit, fit)
    source = "the main fit"
    if found.formulas:
        apart = f" for each {listed(found.apart)}" if found.apart else ""
        source = f"a fit made for this figure{apart} ({listed(found.formulas, 'or')})"
    unsound = (
        f", and are left out for {counted(found.unsound, 'fit')} that failed or did not converge"
    )
    words = f"95% intervals from {source}{unsound * bool(found.unsound)}"
    return means.merge(found.table, "left", list(cell)), words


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


def line_styles(labels: Iterable[Any]) -> dict[Any, dict[str, Any]]:
    """The usual architectures have the same look in every figure."""
    labels, own = list(labels), dict(_look().colours)
    order = dict.fromkeys([*(TRAINABLE if set(labels) & set(TRAINABLE) else ()), *labels])
    looks = dict(zip(order, zip(cycle(_COLOURS), cycle(_MARKERS)), strict=False))
    return {
        each: {"color": own.get(as_text(each).casefold(), looks[each][0]), "marker": looks[each][1]}
        for each in labels
    }


def add_legend(canvas: Canvas, styles: dict[Any, dict[str, Any]], column: str = "") -> None:
    handles = [Line2D([], [], **style) for style in styles.values()]
    names = [textwrap.fill(_look().phrase(each, column), 20) for each in styles]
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

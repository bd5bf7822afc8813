"""Tidies the panels of any figure before it is saved, so that no kind's `draw` has to."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure as Canvas

from simreader.figures import theme

# These hold at the default size of the font, and the widths are in inches.
_AXIS_WIDTH = 0.6
_LEGEND_WIDTH = 1.0
_CHARACTERS_PER_INCH = 15
_SHORTEST_LINE = 10

_MOST_VECTOR_POINTS = 3000  # of a figure. Each takes about 150 bytes in an SVG.


def hide_empty_panels(canvas: Canvas) -> None:
    """Hide the panels without data, unless all are so, and pass their labels on to neighbours."""
    panels = {}
    for axes in canvas.axes:
        if cell := axes.get_subplotspec():
            panels[cell.rowspan.start, cell.colspan.start] = axes
    empty = [position for position, axes in panels.items() if not _has_data(axes)]
    kept = {position: panels[position] for position in sorted(panels) if position not in empty}
    if not kept:
        return
    for row, column in empty:
        hidden = panels[row, column]
        hidden.set_visible(False)
        _pass_labels_on(hidden, row, column, kept)


def _has_data(axes: Any) -> bool:
    if axes.patches or axes.images or axes.texts:
        return True
    point_sets = [line.get_xydata() for line in axes.lines if line.get_gid() != theme.GUIDE]
    for collection in axes.collections:
        if isinstance(collection, PathCollection):
            # A scatter plot has its marker's path even if it has no points.
            point_sets.append(np.ma.filled(collection.get_offsets(), np.nan))
        elif collection.get_paths():
            return True
    return any(np.isfinite(points).all(axis=1).any() for points in point_sets)


def _pass_labels_on(hidden: Any, row: int, column: int, kept: dict[tuple[int, int], Any]) -> None:
    """Give a hidden panel's title and axis labels to the nearest panels that have none."""
    above = []
    below = []
    to_the_right = []
    for (other_row, other_column), axes in kept.items():
        if other_column == column and other_row < row:
            above.append(axes)
        elif other_column == column and other_row > row:
            below.append(axes)
        elif other_row == row and other_column > column:
            to_the_right.append(axes)

    if above:
        nearest = above[-1]
        nearest.tick_params(labelbottom=True)
        nearest.set_xlabel(nearest.get_xlabel() or hidden.get_xlabel())
    if below:
        nearest = below[0]
        nearest.set_title(nearest.get_title() or hidden.get_title())
    if to_the_right:
        nearest = to_the_right[0]
        nearest.tick_params(labelleft=True)
        nearest.set_ylabel(nearest.get_ylabel() or hidden.get_ylabel())


def wrap_titles(canvas: Canvas, scale: float) -> None:
    """Wrap the panels' titles, which hold users' names and could run into their neighbours.

    `scale` is the size of the font over the default size.
    """
    margins = _AXIS_WIDTH + _LEGEND_WIDTH if canvas.legends else _AXIS_WIDTH
    room = canvas.get_figwidth() - margins * scale
    for axes in canvas.axes:
        cell = axes.get_subplotspec()
        columns = cell.get_gridspec().ncols if cell else 1
        line_length = max(_SHORTEST_LINE, int(_CHARACTERS_PER_INCH * room / columns / scale))
        lines = [textwrap.fill(line, line_length) for line in axes.get_title().splitlines()]
        axes.title.set_text("\n".join(lines))


def rasterise_clouds(canvas: Canvas) -> None:
    """Have points saved as pixels if a figure has thousands of them. The rest stays shapes."""
    counts: dict[Any, int] = {}
    for axes in canvas.axes:
        for line in axes.lines:
            if line.get_marker() not in ("None", "none", "", " "):
                counts[line] = len(line.get_xydata())  # type: ignore[arg-type]
        for collection in axes.collections:
            if isinstance(collection, PathCollection):
                counts[collection] = len(collection.get_offsets())  # type: ignore[arg-type]
    if sum(counts.values()) > _MOST_VECTOR_POINTS:
        for points in counts:
            points.set_rasterized(True)

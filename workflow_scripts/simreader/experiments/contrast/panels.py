"""All of a contrast's figures lay out their panels and draw their points with these functions."""

import textwrap
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd
from matplotlib.figure import Figure as Canvas

from simreader.core import Frozen, SimreaderError
from simreader.core.prose import listed
from simreader.experiments import style
from simreader.figures.units import effect_name, measure_name, measure_unit
from simreader.stats.groups import determines

from .specs import ContrastFigure

_MOST_PANELS = 36
_MOST_STACKS = 4  # side by side
_CHARACTERS_PER_INCH = 14
_MARGIN_INCHES = 1.5

type Styles = dict[Any, dict[str, Any]]  # matplotlib's settings for each value of a column


class Panel(Frozen):
    """A panel shows those rows of a table that share their values in some columns."""

    levels: dict[str, Any]  # the shared values, by column
    rows: pd.DataFrame


def varying_columns(table: pd.DataFrame, names: Sequence[str]) -> list[str]:
    """Return those of the named columns that the table has, with more than one value."""
    return [name for name in names if name in table and table[name].nunique() > 1]


def split_into_panels(table: pd.DataFrame, columns: Sequence[str]) -> list[Panel]:
    """Return a panel for each combination of these columns, or one for all if there are none."""
    if not columns:
        return [Panel(levels={}, rows=table)]
    return [
        Panel(levels=dict(zip(columns, levels, strict=True)), rows=rows)
        for levels, rows in table.groupby(list(columns), sort=False)
    ]


def room_for_ticks(canvas: Canvas, panels_across: int) -> int:
    """Return about how many characters fit along one panel's horizontal axis."""
    return int(_CHARACTERS_PER_INCH * (canvas.get_figwidth() - _MARGIN_INCHES) / panels_across)


def draw_panels(
    spec: ContrastFigure,
    table: pd.DataFrame,
    *,
    by: Sequence[str],
    draw_panel: Callable[[Any, pd.DataFrame, int], None],
    x_label: str,
    named_ticks: int = 0,
) -> Canvas:
    """Return a canvas with a panel for each combination of the columns `by`.

    `draw_panel` is called with a panel's axes, its rows and its `room_for_ticks`. `named_ticks` is
    the number of names along each horizontal axis, since many names need wider panels.
    """
    panels = split_into_panels(table, by)
    if len(panels) > _MOST_PANELS and spec.layout.panels:
        raise SimreaderError(
            f"{spec.layout.place}: {listed(by)} would make {len(panels)} panels, and a figure "
            f"can have {_MOST_PANELS}. Name fewer columns in `panels`."
        )
    stacks = _stack_panels(panels, named_ticks)
    row_count = max(len(stack) for stack in stacks)
    canvas, grid = style.panels(
        row_count,
        len(stacks),
        height=2.0 if row_count == 1 else 1.5,
        width=7.0 if named_ticks > 4 else None,
        sharex=True,
        sharey=True,
    )
    room = room_for_ticks(canvas, len(stacks))
    for axes_of_stack, stack in zip(grid.T, stacks, strict=True):
        # A short stack leaves its lowest axes empty.
        for axes, panel in zip(axes_of_stack, stack, strict=False):
            axes.axhline(0, **style.ZERO)
            draw_panel(axes, panel.rows, room)
            axes.set_title(spec.look.phrases(panel.levels, between="\n"))
        axes_of_stack[-1].set_xlabel(x_label)
    return canvas


def _stack_panels(panels: list[Panel], named_ticks: int) -> list[list[Panel]]:
    """Arrange panels in stacks, which stand side by side.

    The panels of a stack differ only in their last column. If that gives a single stack, or too
    many, the panels fill the grid row by row instead.
    """
    stacks = defaultdict(list)
    for panel in panels:
        all_but_last = tuple(panel.levels.values())[:-1]
        stacks[all_but_last].append(panel)
    if 1 < len(stacks) <= _MOST_STACKS:
        return list(stacks.values())
    across = 2 if len(panels) == 4 or named_ticks > 3 else 3
    return [panels[first::across] for first in range(min(across, len(panels)))]


def draw_at_levels(
    axes: Any,
    means: pd.DataFrame,
    *,
    x: str,
    levels: list[Any],
    colour: str,
    styles: Styles,
    room: int,
) -> None:
    """Draw each `effect` with its interval, over a named tick for each level of the column `x`."""
    # Points need shifting only if several colours share a tick.
    offsets = {} if determines(means, [x], [colour]) else style.offsets(styles)
    for name, points in means.groupby(colour, sort=False):
        places = points[x].map(levels.index) + offsets.get(name, 0)
        style.draw_bars(axes, places.to_numpy(float), points, "effect", **styles[name])
    style.name_ticks(axes, levels, x, room)


def label_effect_axis(canvas: Canvas, spec: ContrastFigure) -> None:
    """Label the vertical axis with the study's label for `effect`, or else the effect and unit."""
    label = f"{effect_name(spec.effect)} ({measure_unit(spec.measure)})"
    if spec.measure != "surprisal":
        label = f"{measure_name(spec.measure)}, {label}"
    label = dict(spec.look.labels).get("effect", label)
    canvas.supylabel(textwrap.fill(label, 40))

"""The figure of snapshots sets the effect against the number of tokens that a model had read."""

from itertools import cycle
from typing import Any

import pandas as pd

from simreader.experiments import style

from .means import summarise_effects
from .panels import Styles, draw_panels, label_effect_axis, varying_columns
from .points import OF_SNAPSHOTS, cell_of_snapshots
from .specs import ContrastFigure

_DASHES = ("-", "--", ":", "-.")  # from the largest size to the smallest


def draw(spec: ContrastFigure, effects: pd.DataFrame) -> style.Drawing:
    """Draw the effect over training, with a line for each architecture and size."""
    cell = cell_of_snapshots(effects)
    # The seeds of a group have read slightly different amounts at the same snapshot.
    mean_tokens = effects.groupby(cell)["tokens"].transform("mean")
    effects = effects.assign(tokens=mean_tokens.round().astype(int))
    raw_means = summarise_effects(effects, [*cell, "tokens", "epoch", "phase"])
    means, intervals_source = style.with_intervals(spec, raw_means, OF_SNAPSHOTS, cell)
    points = means.assign(line=_name_lines(spec, means), millions=means["tokens"] / 1e6)
    styles = _style_lines(points)

    def draw_panel(axes: Any, rows: pd.DataFrame, room: int) -> None:
        for name, line in rows.groupby("line", sort=False):
            style.draw_band(axes, line, "millions", styles[name])
        _shade_even_phases(axes, rows)

    canvas = draw_panels(
        spec,
        points,
        by=varying_columns(points, ["language", "region", "corpus"]),
        draw_panel=draw_panel,
        x_label="Tokens read (millions)",
    )
    canvas.axes[0].set_xlim(left=0)
    label_effect_axis(canvas, spec)
    style.add_legend(canvas, styles)
    caption = (
        "The effect in snapshots taken during training. Points are means over items and seeds. "
        f"Bands are {intervals_source}."
    )
    if means["phase"].max() > 1:
        caption += " In grey stretches the model reads the second text of its corpus's order."
    return canvas, means, caption


def _name_lines(spec: ContrastFigure, means: pd.DataFrame) -> pd.Series:
    """Return each row's name in the legend: its architecture, and its size if sizes differ."""
    names = means["architecture"].map(lambda name: spec.look.name(name, "architecture"))
    if means["size"].nunique() > 1:
        return names + " " + means["size"].astype(str)
    return names


def _style_lines(points: pd.DataFrame) -> Styles:
    """Give each line its architecture's colour and its size's dashes."""
    colours = style.line_styles(points["architecture"].unique())
    sizes = sorted(set(points["size"]), reverse=True)
    dashes = dict(zip(sizes, cycle(_DASHES)))
    styles = {}
    for line, architecture, size in points[["line", "architecture", "size"]].to_numpy():
        styles[line] = colours[architecture] | {"ls": dashes[size], "ms": 2}
    return styles


def _shade_even_phases(axes: Any, points: pd.DataFrame) -> None:
    """Put a grey ground under every second text of a corpus that is read in order."""
    ends = points.groupby(["epoch", "phase"])["millions"].max()
    starts = ends.shift()
    phases = ends.index.get_level_values("phase")
    for phase, start, end in zip(phases, starts, ends, strict=True):
        if phase % 2 == 0:
            axes.axvspan(start, end, color="0.93", lw=0, zorder=0)

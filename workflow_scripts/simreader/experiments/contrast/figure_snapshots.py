"""A contrast's effect in snapshots, against the number of tokens that the model had read."""

from itertools import cycle
from typing import Any

import pandas as pd

from simreader.experiments import style

from . import figure
from .plan import SNAPSHOT_COLUMNS, ContrastFigure


def draw(spec: ContrastFigure, effects: pd.DataFrame) -> style.Drawing:
    means = figure.summarise_effects(effects, ["size", *SNAPSHOT_COLUMNS])
    sizes = " " + means["size"].astype(str) if means["size"].nunique() > 1 else ""
    shown = means.assign(line=means["architecture"] + sizes, millions=means["tokens"] / 1e6)
    colours = style.line_styles(shown["architecture"].unique())
    dashes = dict(zip(sorted(set(shown["size"]), reverse=True), cycle(["-", "--", ":", "-."])))
    styles = {
        line: colours[architecture] | {"ls": dashes[size], "ms": 2}
        for line, architecture, size in shown[["line", "architecture", "size"]].to_numpy()
    }

    def draw_panel(axes: Any, panel: pd.DataFrame) -> None:
        for name, line in panel.groupby("line", sort=False):
            style.draw_band(axes, line, "millions", styles[name])
        ends = panel.groupby(["epoch", "phase"])["millions"].max()
        for (_, phase), start, end in zip(ends.index, ends.shift(), ends, strict=True):
            if phase % 2 == 0:
                axes.axvspan(start, end, color="0.93", lw=0, zorder=0)

    canvas = figure.corpus_panels(figure.by_items(shown), draw_panel, "Tokens read (millions)")
    canvas.axes[0].set_xlim(left=0)
    figure.label_effect(canvas, spec)
    style.add_legend(canvas, styles)
    caption = f"The effect in snapshots taken during training. {figure.MEANS}"
    if means["phase"].max() > 1:
        caption += " In grey stretches the model reads the second text of its corpus's order."
    return canvas, means, caption

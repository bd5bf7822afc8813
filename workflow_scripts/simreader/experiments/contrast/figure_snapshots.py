"""A contrast's effect in snapshots, against the number of tokens that the model had read."""

from itertools import cycle
from typing import Any

import pandas as pd

from simreader.experiments import style

from . import figure
from .specs import ContrastFigure


def formula(rows: pd.DataFrame, _: object) -> str:
    """Items and models each keep a part of their effect from one snapshot to the next."""
    if rows["model"].nunique() == 1 or rows["item"].nunique() == 1:
        several = rows["item"].nunique() > 1
        return f"effect ~ 0 + factor(snapshot) + (1 | {'item' if several else 'model'})"
    return "effect ~ 0 + factor(snapshot) + (1 | item) + (1 | item:snapshot) + (1 | model:snapshot)"


def draw(spec: ContrastFigure, effects: pd.DataFrame) -> style.Drawing:
    # Seeds that draw their own text have read slightly different amounts at the same step.
    effects["snapshot"] = effects.groupby("model")["tokens"].rank(method="dense").astype(int)
    lines = [name for name in figure.DESIGN if name in effects]
    effects["tokens"] = effects.groupby([*lines, "snapshot"])["tokens"].transform("mean").round()
    cell = [*lines, "tokens", "epoch", "phase"]
    means = figure.summarise_effects(effects.astype({"tokens": int}), cell)
    spare = {"default": f"{__name__}:formula", "by": tuple(lines), "mean_of": "effect"}
    means, source = style.with_intervals(
        spec, means, effects.astype({"tokens": int}), cell, **spare
    )
    sizes = " " + means["size"].astype(str) if means["size"].nunique() > 1 else ""
    names = means["architecture"].map(lambda each: spec.look.name(each, "architecture"))
    shown = means.assign(line=names + sizes, millions=means["tokens"] / 1e6)
    colours = style.line_styles(shown["architecture"].unique())
    dashes = dict(zip(sorted(set(shown["size"]), reverse=True), cycle(["-", "--", ":", "-."])))
    styles = {
        line: colours[architecture] | {"ls": dashes[size], "ms": 2}
        for line, architecture, size in shown[["line", "architecture", "size"]].to_numpy()
    }

    def draw_panel(axes: Any, panel: pd.DataFrame, _: int) -> None:
        for name, line in panel.groupby("line", sort=False):
            style.draw_band(axes, line, "millions", styles[name])
        ends = panel.groupby(["epoch", "phase"])["millions"].max()
        for (_, phase), start, end in zip(ends.index, ends.shift(), ends, strict=True):
            if phase % 2 == 0:
                axes.axvspan(start, end, color="0.93", lw=0, zorder=0)

    panels = figure.varying(shown, "language", "region", "corpus")
    canvas = figure.facets(spec, shown, panels, draw_panel, "Tokens read (millions)")
    canvas.axes[0].set_xlim(left=0)
    figure.label_effect(canvas, spec)
    style.add_legend(canvas, styles)
    caption = (
        "The effect in snapshots taken during training. Points are means over items and seeds. "
        f"Bands are {source}."
    )
    if means["phase"].max() > 1:
        caption += " In grey stretches the model reads the second text of its corpus's order."
    return canvas, means, caption

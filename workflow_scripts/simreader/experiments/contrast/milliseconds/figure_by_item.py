"""The figure by item sets each item's predicted effect in milliseconds against people's effect."""

from itertools import product

import pandas as pd

from simreader.experiments import style
from simreader.figures.units import effect_name

from ..panels import varying_columns
from .specs import MillisecondFigure
from .summary import cell_columns


def draw(spec: MillisecondFigure, effects: pd.DataFrame) -> style.Drawing:
    """Draw a scatter plot of the items for each model and region."""
    cell = cell_columns(spec.by, effects)
    points = style.summarised(
        effects,
        ["label", *cell, "item"],
        predicted=("effect", "mean"),
        observed=("observed", "first"),
    ).dropna()
    if points.empty:
        return None

    colour_columns = varying_columns(points, [name for name in cell if name != "region"])
    legend_names = [
        spec.look.phrases(dict(zip(colour_columns, values, strict=True)))
        for values in points[colour_columns].to_numpy()
    ]
    named_points = points.assign(legend_name=legend_names)
    styles = style.line_styles(dict.fromkeys(legend_names))

    labels = points["label"].unique()
    regions = points["region"].unique()
    canvas, grid = style.panels(len(labels), len(regions), height=1.6, sharex="row", sharey=True)
    for axes, (label, region) in zip(grid.flat, product(labels, regions), strict=True):
        axes.axhline(0, **style.ZERO)
        axes.axvline(0, **style.ZERO)
        in_panel = (points["label"] == label) & (points["region"] == region)
        for name, items in named_points[in_panel].groupby("legend_name", sort=False):
            axes.plot(items["predicted"], items["observed"], ls="", ms=2.5, **styles[name])
        levels = {"label": label}
        if len(regions) > 1:
            levels["region"] = region
        axes.set_title(spec.look.phrases(levels))
    canvas.supxlabel("Predicted effect (ms)")
    canvas.supylabel("People's effect (ms)")
    if colour_columns:
        style.add_legend(canvas, styles)
    caption = (
        f"A point is one item's {effect_name(spec.effect)}. Predictions are means over seeds, "
        f"by the fit of “{spec.conversion}”. The two axes have scales of their own."
    )
    return canvas, points, caption

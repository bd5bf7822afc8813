"""Each item's predicted effect in milliseconds, against the one that people show."""

from itertools import product

import pandas as pd

from simreader.experiments import style
from simreader.figures.units import effect_name

from ..figure import varying
from .observed import cell_columns
from .plan import MillisecondFigure


def draw(spec: MillisecondFigure, effects: pd.DataFrame) -> style.Drawing:
    cell = cell_columns(spec.by, effects)
    columns = {"predicted": ("effect", "mean"), "observed": ("observed", "first")}
    points = style.summarised(effects, ["label", *cell, "item"], **columns).dropna()
    if points.empty:
        return None
    kinds = varying(points, *(name for name in cell if name != "region"))
    names = [
        spec.look.phrases(dict(zip(kinds, row, strict=True))) for row in points[kinds].to_numpy()
    ]
    shown, styles = points.assign(kind=names), style.line_styles(dict.fromkeys(names))
    labels, regions = points["label"].unique(), points["region"].unique()
    canvas, grid = style.panels(len(labels), len(regions), 1.6, sharex="row", sharey=True)
    for axes, (label, region) in zip(grid.flat, product(labels, regions), strict=True):
        axes.axhline(0, **style.ZERO)
        axes.axvline(0, **style.ZERO)
        own = shown[(shown["label"] == label) & (shown["region"] == region)]
        for kind, each in own.groupby("kind", sort=False):
            axes.plot(each["predicted"], each["observed"], ls="", ms=2.5, **styles[kind])
        levels = {"label": label} | ({"region": region} if len(regions) > 1 else {})
        axes.set_title(spec.look.phrases(levels))
    canvas.supxlabel("Predicted effect (ms)")
    canvas.supylabel("People's effect (ms)")
    if kinds:
        style.add_legend(canvas, styles)
    caption = (
        f"A point is one item's {effect_name(spec.effect)}. Predictions are means over seeds, "
        f"by the fit of “{spec.conversion}”. The two axes have scales of their own."
    )
    return canvas, points, caption

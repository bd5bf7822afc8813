"""Reading time as a smooth function of surprisal."""

import pandas as pd

from simreader.experiments import style

from .comparison.figure import panels_by
from .specs import ComparisonFigure


def draw(spec: ComparisonFigure, curves: pd.DataFrame) -> style.Drawing:
    styles = {k: v | {"marker": ""} for k, v in style.line_styles(curves["label"].unique()).items()}
    canvas, panels = panels_by(spec, curves, sharex=True)
    for axes, panel in panels:
        for label, line in panel.groupby("label", sort=False):
            style.draw_band(axes, line.assign(effect=line["estimate"]), "surprisal", styles[label])
        unit = panel["unit"].iloc[0]
        axes.set_ylabel(f"Reading time ({unit})" if unit.endswith("ms") else unit)
    canvas.supxlabel("Surprisal (bits)")
    style.add_legend(canvas, styles, "label")
    caption = (
        "Smooths by mgcv of each word's mean over readers, with the other predictors at their "
        "means, up to the 99th percentile of surprisal, which is averaged over seeds. Bands are "
        "95% intervals, which allow for the main fit's random intercepts for words."
    )
    return canvas, curves, caption

"""The figure of reading time as a smooth function of surprisal."""

import pandas as pd

from simreader.experiments import style

from .panels import make_panels
from .specs import TIME_UNITS, PanelledFigure

_CAPTION = (
    "Smooths by mgcv of each word's mean over readers, with the other predictors at their "
    "means, up to the 99th percentile of surprisal, which is averaged over seeds. Bands are "
    "95% intervals, which allow for the main fit's random intercepts for words."
)


def draw(spec: PanelledFigure, curves: pd.DataFrame) -> style.Drawing:
    """Draw each model's curve with its interval, in a panel for each measure and group."""
    marked_styles = style.line_styles(curves["label"].unique())
    styles = {label: line_style | {"marker": ""} for label, line_style in marked_styles.items()}
    canvas, panels = make_panels(spec, curves, sharex=True)
    for axes, rows in panels:
        for label, curve in rows.groupby("label", sort=False):
            style.draw_band(
                axes, curve.assign(effect=curve["estimate"]), "surprisal", styles[label]
            )
        unit = rows["unit"].iloc[0]
        axes.set_ylabel(f"Reading time ({unit})" if unit in TIME_UNITS else unit)
    canvas.supxlabel("Surprisal (bits)")
    style.add_legend(canvas, styles, "label")
    return canvas, curves, _CAPTION

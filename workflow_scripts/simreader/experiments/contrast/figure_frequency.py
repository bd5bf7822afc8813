"""A contrast's effect against the difference in its words' training frequency."""

from typing import Any

import numpy as np
import pandas as pd

from simreader.experiments import style
from simreader.figures.units import effect_name

from .figure import facets, label_effect, varying
from .specs import ContrastFigure

_CAPTION = (
    "Each point is an item, averaged over sizes and seeds, and lines are least-squares fits. "
    "Frequency is log2 of the training count in all languages together."
)
_LINE = " A reader that went by that count alone would lie on the dotted line."


def draw(spec: ContrastFigure, effects: pd.DataFrame) -> style.Drawing:
    cell = [n for n in ("language", "region", "corpus", "architecture", "item") if n in effects]
    items = effects.groupby(cell, sort=False)[["frequency", "effect"]].mean().dropna().reset_index()
    if items.empty:
        return None
    styles = style.line_styles(items["architecture"].unique())

    def draw_panel(axes: Any, panel: pd.DataFrame, _: int) -> None:
        ends = np.array([items["frequency"].min(), items["frequency"].max()])
        if spec.measure == "surprisal":
            axes.plot(ends, -ends, color="0.2", lw=0.8, ls=":")
        for architecture, points in panel.groupby("architecture", sort=False):
            frequency, effect = points[["frequency", "effect"]].to_numpy().T
            axes.plot(frequency, effect, ls="", ms=2, alpha=0.5, mew=0, **styles[architecture])
            if np.ptp(frequency) > 0:
                span = [frequency.min(), frequency.max()]
                trend = np.polyval(np.polyfit(frequency, effect, 1), span)
                axes.plot(span, trend, color=styles[architecture]["color"])

    panels = varying(items, "language", "region", "corpus")
    canvas = facets(spec, items, panels, draw_panel, f"Frequency, {effect_name(spec.effect)}")
    label_effect(canvas, spec)
    style.add_legend(canvas, styles, "architecture")
    return canvas, items, _CAPTION + _LINE * (spec.measure == "surprisal")

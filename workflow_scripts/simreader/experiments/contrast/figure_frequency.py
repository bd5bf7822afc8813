"""The frequency figure sets each item's effect against its difference in training frequency."""

from typing import Any

import numpy as np
import pandas as pd

from simreader.experiments import style
from simreader.figures.units import effect_name

from .panels import draw_panels, label_effect_axis, varying_columns
from .specs import ContrastFigure

_PANEL_COLUMNS = ("language", "region", "corpus")


def draw(spec: ContrastFigure, effects: pd.DataFrame) -> style.Drawing:
    """Draw a point for each item and a least-squares line, in a colour for each architecture."""
    cell = [name for name in (*_PANEL_COLUMNS, "architecture", "item") if name in effects]
    item_means = effects.groupby(cell, sort=False)[["frequency", "effect"]].mean()
    items = item_means.dropna().reset_index()
    if items.empty:
        return None
    styles = style.line_styles(items["architecture"].unique())
    # For a reader that goes by counts alone, surprisal falls by one bit as the count doubles.
    has_unigram_line = spec.measure == "surprisal"

    def draw_panel(axes: Any, rows: pd.DataFrame, room: int) -> None:
        if has_unigram_line:
            ends = np.array([items["frequency"].min(), items["frequency"].max()])
            axes.plot(ends, -ends, color="0.2", lw=0.8, ls=":")
        for architecture, points in rows.groupby("architecture", sort=False):
            _draw_points_and_trend(axes, points, styles[architecture])

    canvas = draw_panels(
        spec,
        items,
        by=varying_columns(items, _PANEL_COLUMNS),
        draw_panel=draw_panel,
        x_label=f"Frequency, {effect_name(spec.effect)}",
    )
    label_effect_axis(canvas, spec)
    style.add_legend(canvas, styles, "architecture")
    caption = (
        "Each point is an item, averaged over sizes and seeds, and lines are least-squares fits. "
        "Frequency is log2 of the training count in all languages together."
    )
    if has_unigram_line:
        caption += " A reader that went by that count alone would lie on the dotted line."
    return canvas, items, caption


def _draw_points_and_trend(axes: Any, points: pd.DataFrame, line_style: dict[str, Any]) -> None:
    frequency = points["frequency"].to_numpy()
    effect = points["effect"].to_numpy()
    axes.plot(frequency, effect, ls="", ms=2, alpha=0.5, mew=0, **line_style)
    if frequency.max() > frequency.min():
        ends = [frequency.min(), frequency.max()]
        coefficients = np.polyfit(frequency, effect, deg=1)
        axes.plot(ends, np.polyval(coefficients, ends), color=line_style["color"])

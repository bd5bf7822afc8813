"""Draws the sweep: each model's perplexity at each rate, with the chosen rate marked."""

from typing import Any

import pandas as pd

from simreader.experiments import Figure, style

_CAPTION = (
    "Perplexity while adapting to a text apart from the test, over that with fixed weights, with "
    "a line for each model. A ring marks the chosen rate."
)
_CEILING = 1.5  # Without one, a rate that diverges would flatten all the others.


def draw(spec: Figure, table: pd.DataFrame) -> style.Drawing:
    """Draw a line for each model, of its perplexity relative to that with fixed weights."""
    # A rate of 0 has no place on a log axis, and is the line at 1.
    shown = table[table["rate"] > 0]
    styles = style.line_styles(table["label"].unique())
    canvas, grid = style.panels(1, 1)
    axes = grid[0, 0]
    axes.axhline(1, **style.ZERO)
    for (label, _model), sweep in shown.groupby(["label", "model"], sort=False):
        _draw_sweep(axes, sweep, styles[label])

    rates = shown["rate"].unique()
    axes.set(xscale="log", xlabel="Rate of adaptation", ylabel="Perplexity, adaptive over fixed")
    axes.set_xticks(rates, [f"{rate:g}" for rate in rates])
    axes.minorticks_off()
    style.add_legend(canvas, styles, "label")

    caption = _CAPTION
    if (shown["ratio"] > _CEILING).any():
        caption += f" An open triangle stands for a value above {_CEILING:g}."
    return canvas, table, caption


def _draw_sweep(axes: Any, sweep: pd.DataFrame, line_style: dict[str, Any]) -> None:
    rates = sweep["rate"]
    heights = sweep["ratio"].clip(upper=_CEILING)
    is_clipped = sweep["ratio"] > _CEILING
    is_chosen = sweep["chosen"]
    hollow = {"color": line_style["color"], "linestyle": "", "markerfacecolor": "none"}
    axes.plot(rates, heights, markevery=list(~is_clipped), **line_style)
    axes.plot(rates[is_clipped], heights[is_clipped], marker="^", markersize=5, **hollow)
    axes.plot(rates[is_chosen], heights[is_chosen], marker="o", markersize=8, **hollow)

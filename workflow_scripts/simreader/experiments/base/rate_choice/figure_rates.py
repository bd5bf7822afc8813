"""The sweep: each model's perplexity at each rate, with the chosen rate marked."""

import pandas as pd

from simreader.experiments import Figure, style

_CAPTION = (
    "Perplexity while adapting to a text apart from the test, over that with fixed weights, with "
    "a line for each model. A ring marks the chosen rate."
)
_CEILING = 1.5  # a rate that diverges would flatten all others


def draw(spec: Figure, table: pd.DataFrame) -> style.Drawing:
    shown, styles = table[table["rate"] > 0], style.line_styles(table["label"].unique())
    canvas, grid = style.panels(1, 1)
    axes = grid[0, 0]
    axes.axhline(1, **style.ZERO)
    for (label, _), rows in shown.groupby(["label", "model"], sort=False):
        look, is_off = styles[label], rows["ratio"] > _CEILING
        heights = rows["ratio"].clip(upper=_CEILING)
        axes.plot(rows["rate"], heights, markevery=list(~is_off), **look)
        hollow = {"color": look["color"], "ls": "", "mfc": "none"}
        axes.plot(rows["rate"][is_off], heights[is_off], marker="^", ms=5, **hollow)
        axes.plot(rows["rate"][rows["chosen"]], heights[rows["chosen"]], marker="o", ms=8, **hollow)
    rates = shown["rate"].unique()
    axes.set(xscale="log", xlabel="Rate of adaptation", ylabel="Perplexity, adaptive over fixed")
    axes.set_xticks(rates, [f"{rate:g}" for rate in rates])
    axes.minorticks_off()
    style.add_legend(canvas, styles, "label")
    off = f" An open triangle stands for a value above {_CEILING:g}."
    return canvas, table, _CAPTION + off * bool((shown["ratio"] > _CEILING).any())

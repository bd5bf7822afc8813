"""The figure of perplexities with and without adaptation."""

from typing import Any

import numpy as np
import pandas as pd

from simreader.experiments import Figure, style

_STATISTICS = ["perplexity", "perplexity_known_to_all", "share_unknown"]
_BAR_WIDTH = 0.36


def draw(spec: Figure, table: pd.DataFrame) -> style.Drawing:
    """Draw each model's perplexity on all texts and on each genre, as means over its seeds."""
    by_reading = table.groupby(["label", "texts", "reading"], sort=False)
    means = by_reading[_STATISTICS].mean().reset_index()
    styles = style.line_styles(means["reading"].unique())
    colours = {reading: line_style["color"] for reading, line_style in styles.items()}
    # Higher perplexities than this tell of divergence, and would flatten all other bars.
    ceiling = 10 * means["perplexity"].min()

    by_label = means.groupby("label", sort=False)
    canvas, panels = style.wrapped_panels(by_label.ngroups, sharey=True)
    for axes, (label, rows) in zip(panels, by_label, strict=True):
        _draw_bars(axes, rows, colours, ceiling)
        share_unknown = rows["share_unknown"].iloc[0]
        axes.set_title(f"{spec.look.name(label, 'label')} ({share_unknown:.0%} of words unknown)")
        axes.margins(y=0.1)
    canvas.supylabel("Perplexity")
    legend = {reading: {"color": colour, "lw": 6} for reading, colour in colours.items()}
    style.add_legend(canvas, legend)

    caption = "Perplexity with fixed weights"
    if len(colours) > 1:
        caption += ", and while adapting through all texts or one genre"
    caption += ". An unknown word counts as one token, <unk>."
    wide_table = style.side_by_side(means, ["texts", "reading"], "label", _STATISTICS)
    return canvas, wide_table, caption


def _draw_bars(axes: Any, rows: pd.DataFrame, colours: dict[str, Any], ceiling: float) -> None:
    texts = list(rows["texts"].unique())
    offsets = [-0.19, 0.19] if len(colours) > 1 else [0]
    by_reading = rows.groupby("reading", sort=False)["perplexity"]
    for offset, (reading, perplexities) in zip(offsets, by_reading, strict=True):
        heights = perplexities.fillna(np.inf).clip(upper=ceiling)
        bars = axes.bar(np.arange(len(texts)) + offset, heights, _BAR_WIDTH, color=colours[reading])
        numbers = [f"{perplexity:.4g}" for perplexity in perplexities]
        axes.bar_label(bars, numbers, fontsize="x-small")
    style.name_ticks(axes, texts, "texts")

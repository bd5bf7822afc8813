"""Perplexities with and without adaptation."""

import numpy as np
import pandas as pd

from simreader.experiments import Figure, style


def draw(spec: Figure, table: pd.DataFrame) -> style.Drawing:
    measures = ["perplexity", "perplexity_known_to_all", "share_unknown"]
    means = table.groupby(["label", "texts", "reading"], sort=False)[measures].mean().reset_index()
    labels, styles = list(means["label"].unique()), style.line_styles(means["reading"].unique())
    canvas, panels = style.wrapped_panels(len(labels), sharey=True)
    for axes, (label, rows) in zip(panels, means.groupby("label", sort=False), strict=True):
        texts = list(rows["texts"].unique())
        for offset, (reading, bars) in zip(
            (-0.19, 0.19) if len(styles) > 1 else (0,),
            rows.groupby("reading", sort=False),
            strict=True,
        ):
            # Higher perplexities than this tell of divergence, and would flatten all other bars.
            heights = bars["perplexity"].fillna(np.inf).clip(upper=10 * means["perplexity"].min())
            drawn = axes.bar(
                np.arange(len(texts)) + offset, heights, 0.36, color=styles[reading]["color"]
            )
            axes.bar_label(
                drawn, [f"{each:.4g}" for each in bars["perplexity"]], fontsize="x-small"
            )
        style.name_ticks(axes, texts, "texts")
        unknown = f"{rows['share_unknown'].iloc[0]:.0%} of words unknown"
        axes.set_title(f"{spec.look.name(label, 'label')} ({unknown})")
        axes.margins(y=0.1)
    canvas.supylabel("Perplexity")
    style.add_legend(
        canvas, {key: {"color": look["color"], "lw": 6} for key, look in styles.items()}
    )
    adapting = ", and while adapting through all texts or one genre" * (len(styles) > 1)
    caption = (
        f"Perplexity with fixed weights{adapting}. An unknown word counts as one token, <unk>."
    )
    wide = style.side_by_side(means, ["texts", "reading"], "label", measures)
    return canvas, wide, caption

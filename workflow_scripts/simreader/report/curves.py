"""Draws the training curves: each model's perplexity after each epoch, by corpus."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from simreader.figures import plotting, theme
from simreader.figures.specs import Figure

_CAPTION = (
    "Validation perplexity after each epoch, with a line for each model and darker lines for "
    "larger layers. A ring marks the epoch whose weights were kept. Corpora differ in their "
    "vocabularies, so compare only within a panel."
)
_RING: dict[str, Any] = {"marker": "o", "ms": 5.5, "mfc": "none"}


def draw(spec: Figure, curves: pd.DataFrame) -> plotting.Drawing:
    """Draw a panel for each corpus, or nothing if no model has a finite perplexity."""
    epochs = curves[np.isfinite(curves["valid_perplexity"].astype(float))].copy()
    if epochs.empty:
        return None
    styles = theme.line_styles(epochs["architecture"].unique())
    size_rank = epochs.groupby("corpus")["size"].rank(method="dense")
    highest_rank = size_rank.groupby(epochs["corpus"]).transform("max")
    epochs["shade"] = 0.1 + 0.9 * size_rank / highest_rank

    corpus_count = epochs["corpus"].nunique()
    across = 2 if corpus_count < 5 else 3
    canvas, panels = plotting.wrapped_panels(corpus_count, across=across, height=1.4)
    for axes, (corpus, rows) in zip(panels, epochs.groupby("corpus", sort=False), strict=True):
        for _, curve in rows.drop_duplicates(["model", "epoch"]).groupby("model", sort=False):
            style = styles[curve["architecture"].iloc[0]] | {"alpha": curve["shade"].iloc[0]}
            _draw_curve(axes, curve, style)
        axes.set(title=spec.look.name(corpus, "corpus"), xlabel="Epoch")
        axes.locator_params(axis="x", integer=True, min_n_ticks=1)
    canvas.supylabel("Validation perplexity")
    plotting.add_legend(canvas, styles, "architecture")
    return canvas, curves, _CAPTION


def _draw_curve(axes: Axes, curve: pd.DataFrame, style: dict[str, Any]) -> None:
    epochs = curve["epoch"].to_numpy(float)
    perplexities = curve["valid_perplexity"].to_numpy(float)
    axes.plot(epochs, perplexities, lw=0.9, ms=2, **style)
    keeps_last_epoch = "kept_epoch" in curve and curve["kept_epoch"].notna().any()
    kept = -1 if keeps_last_epoch else perplexities.argmin()
    axes.plot(epochs[kept], perplexities[kept], **(style | _RING))

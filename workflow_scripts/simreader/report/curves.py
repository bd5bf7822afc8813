"""Training curves: each model's perplexities after each epoch, by corpus."""

import numpy as np
import pandas as pd

from simreader.figures import plotting, theme
from simreader.figures.specs import Figure

_CAPTION = (
    "Validation perplexity after each epoch, with a line for each model and darker lines for "
    "larger layers. A ring marks the epoch whose weights were kept. Corpora differ in their "
    "vocabularies, so compare only within a panel."
)


def draw(spec: Figure, curves: pd.DataFrame) -> plotting.Drawing:
    shown = curves[np.isfinite(curves["valid_perplexity"].astype(float))].copy()
    if shown.empty:
        return None
    styles = theme.line_styles(shown["architecture"].unique())
    sizes = shown.groupby("corpus")["size"].rank(method="dense")
    shown["shade"] = 0.1 + 0.9 * sizes / sizes.groupby(shown["corpus"]).transform("max")
    count = shown["corpus"].nunique()
    canvas, panels = plotting.wrapped_panels(count, across=2 if count < 5 else 3, height=1.4)
    for axes, (corpus, rows) in zip(panels, shown.groupby("corpus", sort=False), strict=True):
        for _, curve in rows.drop_duplicates(["model", "epoch"]).groupby("model", sort=False):
            look = styles[curve["architecture"].iloc[0]] | {"alpha": curve["shade"].iloc[0]}
            epochs, perplexities = curve[["epoch", "valid_perplexity"]].to_numpy(float).T
            axes.plot(epochs, perplexities, lw=0.9, ms=2, **look)
            is_last = "kept_epoch" in curve and curve["kept_epoch"].notna().any()
            kept = -1 if is_last else perplexities.argmin()
            ring = look | {"marker": "o", "ms": 5.5, "mfc": "none"}
            axes.plot(epochs[kept], perplexities[kept], **ring)
        axes.set(title=spec.look.name(corpus, "corpus"), xlabel="Epoch")
        axes.locator_params(axis="x", integer=True, min_n_ticks=1)
    canvas.supylabel("Validation perplexity")
    plotting.add_legend(canvas, styles, "architecture")
    return canvas, curves, _CAPTION

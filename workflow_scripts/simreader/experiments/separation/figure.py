"""The figure of two languages' separation, by layer size and against the models' effects."""

import textwrap
from typing import Any

import pandas as pd

from simreader.experiments import style

from .plan import SeparationFigure

_CAPTION = (
    "Separation is the distance between the two languages' mean states in the last layer, in units "
    "of the spread within a language. Each point is a model. Dashed lines compare only states that "
    "follow the same spelling."
)
_CAPTION_OF_EFFECTS = (
    " Lower rows: each model's mean effect in bits, with larger points for larger layers."
)


def draw(spec: SeparationFigure, table: pd.DataFrame) -> style.Drawing:
    """Draw a column for each corpus, with separation at the top and a row for each effect below."""
    corpora = table["corpus"].unique()
    styles = style.line_styles(table["architecture"].unique())
    marker_areas = 10 * table["size"].rank(method="dense")
    canvas, grid = style.panels(
        1 + len(spec.related), len(corpora), height=1.5, sharex="row", sharey="row"
    )
    for (top_panel, *effect_panels), corpus in zip(grid.T, corpora, strict=True):
        of_corpus = table[table["corpus"] == corpus]
        for architecture, models in of_corpus.groupby("architecture", sort=False):
            _draw_separation_by_size(top_panel, models, styles[architecture])
            for axes, related in zip(effect_panels, spec.related, strict=True):
                axes.scatter(
                    models["separation"],
                    models[related.column],
                    s=marker_areas[models.index],
                    alpha=0.75,
                    lw=0,
                    **styles[architecture],
                )
        style.size_axis(top_panel, table["size"])
        top_panel.set(title=spec.look.name(corpus, "corpus"), xlabel="Layer size")
        for axes in effect_panels:
            axes.axhline(0, **style.ZERO)
            axes.set_xlabel("Separation")

    grid[0, 0].set_ylim(bottom=0)
    row_titles = ["Separation", *(related.title for related in spec.related)]
    for axes, title in zip(grid[:, 0], row_titles, strict=True):
        axes.set_ylabel(textwrap.fill(title, width=22))
    style.add_legend(canvas, styles, "architecture")
    caption = _CAPTION
    if spec.related:
        caption += _CAPTION_OF_EFFECTS
    return canvas, table, caption


def _draw_separation_by_size(axes: Any, models: pd.DataFrame, line_style: dict[str, Any]) -> None:
    """Draw a point for each model of one architecture, and lines through the means by size."""
    means = models.groupby("size")[["separation", "same_word"]].mean()
    axes.plot(models["size"], models["separation"], ls="", **line_style)
    axes.plot(means["separation"], color=line_style["color"])
    axes.plot(means["same_word"], ls="--", lw=0.9, mfc="none", **line_style)

"""How far apart two languages' hidden states lie, by layer size, and against models' effects."""

import textwrap

import pandas as pd

from simreader.experiments import style

from .plan import SeparationFigure

_CAPTION = (
    "Separation is the distance between the two languages' mean states in the last layer, in units "
    "of the spread within a language. Each point is a model. Dashed lines compare only states that "
    "follow the same spelling."
)
_RELATED = " Lower rows: each model's mean effect in bits, with larger points for larger layers."


def draw(spec: SeparationFigure, table: pd.DataFrame) -> style.Drawing:
    corpora, styles = table["corpus"].unique(), style.line_styles(table["architecture"].unique())
    canvas, grid = style.panels(
        1 + len(spec.related), len(corpora), height=1.5, sharex="row", sharey="row"
    )
    areas = 10 * table["size"].rank(method="dense")
    for (top, *lower), corpus in zip(grid.T, corpora, strict=True):
        for name, models in table[table["corpus"] == corpus].groupby("architecture", sort=False):
            look, means = styles[name], models.groupby("size")[["separation", "same_word"]].mean()
            top.plot(models["size"], models["separation"], ls="", **look)
            top.plot(means["separation"], color=look["color"])
            top.plot(means["same_word"], ls="--", lw=0.9, mfc="none", **look)
            for axes, related in zip(lower, spec.related, strict=True):
                points = models["separation"], models[related.column], areas[models.index]
                axes.scatter(*points, alpha=0.75, lw=0, **look)
        style.size_axis(top, table["size"])
        top.set(title=spec.look.name(corpus, "corpus"), xlabel="Layer size")
        for axes in lower:
            axes.axhline(0, **style.ZERO)
            axes.set_xlabel("Separation")
    grid[0, 0].set_ylim(bottom=0)
    titles = ["Separation", *(related.title for related in spec.related)]
    for axes, title in zip(grid[:, 0], titles, strict=True):
        axes.set_ylabel(textwrap.fill(title, 22))
    style.add_legend(canvas, styles, "architecture")
    return canvas, table, _CAPTION + _RELATED * bool(spec.related)

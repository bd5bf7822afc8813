"""A contrast's figure: the effect against layer size, by architecture, corpus and language."""

import textwrap
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure as Canvas

from simreader.report import style
from simreader.study.experiment_specs import ContrastFigure
from simreader.tables import read_noted_table

_CAPTION = "Means over items, after averaging over seeds, ± one standard error over items."


def summarise_effects(effects: pd.DataFrame) -> pd.DataFrame:
    cell = [
        each for each in ("language", "region", "corpus", "architecture", "size") if each in effects
    ]
    by_item = effects.groupby([*cell, "item"], sort=False)["effect"].agg(
        effect="mean", seeds="size"
    )
    return (
        by_item.groupby(cell, sort=False)
        .agg(
            effect=("effect", "mean"),
            se=("effect", "sem"),
            items=("effect", "size"),
            seeds=("seeds", "max"),
        )
        .reset_index()
    )


def draw_contrast(spec: ContrastFigure) -> None:
    effects, notes = read_noted_table(Path(spec.data))
    means = summarise_effects(effects)
    if means.empty:
        return style.save_empty(spec, means, notes)
    styles = style.line_styles(means["architecture"].unique())
    names = {"language": "{} items", "region": "region {}"}
    varying = [name for name in names if name in means and means[name].nunique() > 1]
    titles = [
        ", ".join(map(str.format, map(names.__getitem__, varying), row))
        for row in means[varying].to_numpy()
    ]
    columns = list(means.groupby(pd.Series(titles), sort=False))
    draw = _against_size if means.groupby("corpus")["size"].nunique().max() > 1 else _against_corpus
    canvas = draw(columns, styles)
    canvas.supylabel(textwrap.fill(f"{spec.effect.replace(' - ', ' − ')} (bits)", 45))
    style.add_legend(canvas, styles)
    return style.save(spec, canvas, means, _CAPTION, notes)


def _against_size(columns: list[tuple[str, pd.DataFrame]], styles: dict[str, Any]) -> Canvas:
    rows = max(means["corpus"].nunique() for _, means in columns)
    sizes = sorted({size for _, means in columns for size in means["size"]})
    canvas, grid = style.panels(rows, len(columns), sharex=True, sharey=True)
    for column, (title, means) in zip(grid.T, columns, strict=True):
        corpora = list(means.groupby("corpus", sort=False))
        for axes, (corpus, panel) in zip(column, corpora, strict=False):
            axes.axhline(0, **style.ZERO)
            for architecture, line in panel.groupby("architecture", sort=False):
                size, effect, se = line.sort_values("size")[["size", "effect", "se"]].to_numpy().T
                look = styles[architecture]
                if len(size) == 1:
                    axes.errorbar(size, effect, se, capsize=2, **look)
                axes.plot(size, effect, **look)
                axes.fill_between(
                    size, effect - se, effect + se, color=look["color"], alpha=0.18, lw=0
                )
            models = f"{corpus[:1].upper()}{corpus[1:]} models"
            axes.set_title(f"{models}, {title}" if title else models)
            axes.set_xscale("log", base=2)
            axes.set_xticks(sizes, [str(size) for size in sizes])
            axes.minorticks_off()
        for unused in column[len(corpora) :]:
            unused.set_axis_off()
        column[len(corpora) - 1].set_xlabel("Layer size")
        column[len(corpora) - 1].tick_params(labelbottom=True)
    return canvas


def _against_corpus(columns: list[tuple[str, pd.DataFrame]], styles: dict[str, Any]) -> Canvas:
    """With one size there is no line to draw."""
    canvas, grid = style.panels(1, len(columns), height=1.9, sharey=True)
    offsets = style.offsets(styles)
    for axes, (title, means) in zip(grid[0], columns, strict=True):
        corpora = list(means["corpus"].unique())
        axes.axhline(0, **style.ZERO)
        for architecture, points in means.groupby("architecture", sort=False):
            places = points["corpus"].map(corpora.index) + offsets[architecture]
            axes.errorbar(
                places, points["effect"], points["se"], ls="", capsize=2, **styles[architecture]
            )
        axes.set_xticks(range(len(corpora)), corpora, rotation=30 if len(corpora) > 3 else 0)
        axes.set(xlim=(-0.5, len(corpora) - 0.5), xlabel="Training corpus")
        axes.set_title(title)
    return canvas

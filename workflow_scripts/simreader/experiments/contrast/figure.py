"""A contrast's figure: the effect against layer size, by architecture, corpus and language."""

import textwrap
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd
from matplotlib.figure import Figure as Canvas

from simreader.experiments import style
from simreader.experiments.wording import effect_name, measure_name, unit_of

from .plan import ContrastFigure

type Columns = list[tuple[str, pd.DataFrame]]  # each column of panels, with its title

MEANS = "Means over items, after averaging over seeds, ± one standard error over items."
_MOST_ROWS = 4  # of panels


def summarise_effects(effects: pd.DataFrame, within: Sequence[str] = ("size",)) -> pd.DataFrame:
    cell = [n for n in ("language", "region", "corpus", "architecture", *within) if n in effects]
    by_item = effects.groupby([*cell, "item"], sort=False)["effect"].agg(
        effect="mean", seeds="size"
    )
    columns = {"se": ("effect", "sem"), "items": ("effect", "size"), "seeds": ("seeds", "max")}
    return style.summarised(by_item, cell, effect=("effect", "mean"), **columns)


def by_items(table: pd.DataFrame) -> Columns:
    """One part for each language and region."""
    names = {"language": "{} items", "region": "region {}"}
    varying = [name for name in names if name in table and table[name].nunique() > 1]
    titles = [
        ", ".join(map(str.format, map(names.__getitem__, varying), row))
        for row in table[varying].to_numpy()
    ]
    return list(table.groupby(pd.Series(titles, table.index), sort=False))


def label_effect(canvas: Canvas, spec: ContrastFigure) -> None:
    measure = "" if spec.measure == "surprisal" else f"{measure_name(spec.measure)}, "
    canvas.supylabel(
        textwrap.fill(f"{measure}{effect_name(spec.effect)} ({unit_of(spec.measure)})", 45)
    )


def draw(spec: ContrastFigure, effects: pd.DataFrame) -> style.Drawing:
    means = summarise_effects(effects)
    styles, sizes = style.line_styles(means["architecture"].unique()), means["size"]

    def against_size(axes: Any, panel: pd.DataFrame) -> None:
        for architecture, line in panel.groupby("architecture", sort=False):
            style.draw_band(axes, line, "size", styles[architecture])
        style.size_axis(axes, sizes)

    columns = by_items(means)
    if means.groupby("corpus")["size"].nunique().max() > 1:
        canvas = corpus_panels(columns, against_size, "Layer size")
    else:  # there is no line to draw
        width = 7.0 if means["corpus"].nunique() > 4 else None
        canvas, grid = style.panels(1, len(columns), height=1.9, width=width, sharey=True)
        for axes, (title, panel) in zip(grid[0], columns, strict=True):
            against_corpus(axes, panel, styles)
            axes.set_title(title)
    label_effect(canvas, spec)
    style.add_legend(canvas, styles)
    measure = measure_name(spec.measure).capitalize()
    caption = f"{measure} of the marked words, as {effect_name(spec.effect)}. {MEANS}"
    return canvas, means, caption


def corpus_panels(
    columns: Columns, draw_panel: Callable[[Any, pd.DataFrame], None], label: str
) -> Canvas:
    """A panel for each corpus in each column. A single long column is folded."""
    stacks = [
        [(corpus, title, panel) for corpus, panel in rows.groupby("corpus", sort=False)]
        for title, rows in columns
    ]
    if len(stacks) == 1:
        across = -(-len(stacks[0]) // _MOST_ROWS)
        stacks = [stacks[0][first::across] for first in range(across)]
    canvas, grid = style.panels(max(map(len, stacks)), len(stacks), sharex=True, sharey=True)
    for column, stack in zip(grid.T, stacks, strict=True):
        for axes, (corpus, title, panel) in zip(column, stack, strict=False):
            axes.axhline(0, **style.ZERO)
            draw_panel(axes, panel)
            models = f"{corpus[:1].upper()}{corpus[1:]} models"
            axes.set_title(f"{models}, {title}" if title else models)
        for unused in column[len(stack) :]:
            unused.set_axis_off()
        column[len(stack) - 1].set_xlabel(label)
        column[len(stack) - 1].tick_params(labelbottom=True)
    return canvas


def against_corpus(axes: Any, means: pd.DataFrame, styles: dict[str, Any]) -> None:
    corpora, offsets = list(means["corpus"].unique()), style.offsets(styles)
    axes.axhline(0, **style.ZERO)
    for architecture, points in means.groupby("architecture", sort=False):
        places = points["corpus"].map(corpora.index) + offsets[architecture]
        axes.errorbar(
            places, points["effect"], points["se"], ls="", capsize=2, **styles[architecture]
        )
    slanted = {"rotation": 25, "ha": "right", "rotation_mode": "anchor"} if len(corpora) > 3 else {}
    axes.set_xticks(range(len(corpora)), corpora, **slanted)
    axes.set(xlim=(-0.5, len(corpora) - 0.5), xlabel="Training corpus")

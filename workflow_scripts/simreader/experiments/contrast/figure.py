"""A contrast's figure: the effect by the columns that the study chose, or else that vary."""

import textwrap
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd
from matplotlib.figure import Figure as Canvas

from simreader.core import SimreaderError
from simreader.core.prose import listed
from simreader.experiments import MODEL_COLUMNS, style
from simreader.figures.units import effect_name, measure_name, unit_of
from simreader.stats.formula import columns_of_formula
from simreader.stats.groups import determines

from .specs import ContrastFigure

DESIGN = ("language", "region", "corpus", "architecture", "size", "model_type")
_MOST_PANELS, _MOST_LEVELS = 36, 8


def summarise_effects(effects: pd.DataFrame, cell: Sequence[str]) -> pd.DataFrame:
    """Means over items, after averaging over models. `se` is over those items alone."""
    by_item = effects.assign(_item=effects["item"]).groupby([*cell, "_item"], sort=False)
    means = by_item.agg(effect=("effect", "mean"), seeds=("effect", "size"))
    columns = {"se": ("effect", "sem"), "items": ("effect", "size"), "seeds": ("seeds", "max")}
    return style.summarised(means, list(cell), effect=("effect", "mean"), **columns)


def estimated(
    spec: ContrastFigure, effects: pd.DataFrame, cell: Sequence[str]
) -> tuple[pd.DataFrame, str]:
    """Each cell's mean with the fit's interval, and where those come from."""
    by = tuple(name for name in cell if name not in ("architecture", "size"))
    if "model_type" not in by and determines(effects, cell, ["model_type"]):
        by += ("model_type",)
    spare = {"default": f"{__package__}.formula:default_formula", "by": by, "mean_of": "effect"}
    means = summarise_effects(effects, cell)
    return style.with_intervals(spec, means, effects, cell, counts_seeds=True, **spare)


def _own_factors(spec: ContrastFigure, effects: pd.DataFrame) -> tuple[list[str], list[str]]:
    """The user's columns that sort items into a few kinds, and those that the fit names."""
    theirs = effects.drop(columns=[*MODEL_COLUMNS, *DESIGN, "item"], errors="ignore")
    factors = [
        name
        for name in theirs.select_dtypes(exclude="number").dropna(axis=1)
        if 1 < theirs[name].nunique() <= _MOST_LEVELS
        and effects.groupby(name)["item"].nunique().min() > 2
    ]
    fit = spec.main_fit
    named = [*fit.by, *columns_of_formula(fit.formula)] if fit else []
    return factors, [name for name in factors if name in named]


def _layout(spec: ContrastFigure, effects: pd.DataFrame) -> tuple[str, str, list[str]]:
    """The columns for the axis, the colours and the panels."""
    asked, (factors, fitted) = spec.layout, _own_factors(spec, effects)
    free = [n for n in (*DESIGN, *fitted) if n in effects and n not in asked.columns]
    for_x = ["size"] * (not determines(effects, ["corpus", "architecture"], ["size"])) + fitted
    if effects["corpus"].nunique() == 1:
        for_x += [*factors, "architecture", "corpus"]
    usable = (n for n in [*for_x, "corpus"] if n not in asked.columns and effects[n].nunique() > 1)
    x = asked.x or next(usable, "corpus")
    rivals = (
        x != "corpus" and "corpus" in free and determines(effects, ["corpus"], ["architecture"])
    )
    is_by_corpus = rivals and effects["corpus"].nunique() > 1
    colour = asked.colour or ("corpus" if is_by_corpus else "architecture")
    panels = list(asked.panels or ())
    for name in free if asked.panels is None else ():
        panels += [] if determines(effects, [x, colour, *panels], [name]) else [name]
    return x, colour, panels


def label_effect(canvas: Canvas, spec: ContrastFigure) -> None:
    measure = "" if spec.measure == "surprisal" else f"{measure_name(spec.measure)}, "
    usual = f"{measure}{effect_name(spec.effect)} ({unit_of(spec.measure)})"
    canvas.supylabel(textwrap.fill(dict(spec.look.labels).get("effect", usual), 40))


def draw(spec: ContrastFigure, effects: pd.DataFrame) -> style.Drawing:
    x, colour, panels = _layout(spec, effects)
    lacking = effects[[x, colour, *panels]].isna().any(axis=1)
    left_out, effects = effects.loc[lacking, "item"].nunique(), effects[~lacking]
    if effects.empty:
        return None
    design = [name for name in DESIGN if name in effects]
    same = [name for name in design if determines(effects, [x, colour, *panels], [name])]
    means, source = estimated(spec, effects, list(dict.fromkeys([*same, x, colour, *panels])))
    styles, levels = style.line_styles(means[colour].unique()), list(means[x].unique())
    is_line = pd.api.types.is_float_dtype(means[x]) or pd.api.types.is_integer_dtype(means[x])
    is_line = is_line and len(levels) > 1

    def draw_panel(axes: Any, panel: pd.DataFrame, room: int) -> None:
        if not is_line:
            return against_levels(axes, panel, (x, levels), (colour, styles), room)
        for name, line in panel.groupby(colour, sort=False):
            style.draw_band(axes, line, x, styles[name])
        return style.size_axis(axes, levels) if x == "size" else None

    canvas = facets(
        spec, means, panels, draw_panel, spec.look.heading(x), not is_line and len(levels)
    )
    label_effect(canvas, spec)
    if (
        len(styles) > 1
        or means[colour].iloc[0] != means["corpus" if "corpus" in means else x].iloc[0]
    ):
        style.add_legend(canvas, styles, colour)
    seeds = ["seed"] * (not determines(effects, [x, colour, *panels, *design], ["seed"]))
    over = listed(
        f"{n}s".replace("corpuss", "corpora") for n in ["item", *seeds, *design] if n not in same
    )
    caption = (
        f"{measure_name(spec.measure).capitalize()} of the marked words, as "
        f"{effect_name(spec.effect)}. Points are means over {over}. "
        f"{'Bands' if is_line else 'Bars'} are {source}."
    )
    caption += f" Items that lack a value in a column shown are left out: {left_out}." * bool(
        left_out
    )
    return canvas, means, caption


def varying(table: pd.DataFrame, *names: str) -> list[str]:
    return [name for name in names if name in table and table[name].nunique() > 1]


def facets(
    spec: ContrastFigure,
    table: pd.DataFrame,
    columns: Sequence[str],
    draw_panel: Callable[[Any, pd.DataFrame, int], None],
    label: str,
    ticks: int = 0,
) -> Canvas:
    """A panel for each combination. The last column's values go down, unless it is alone."""
    parts = list(table.groupby(list(columns), sort=False)) if columns else [((), table)]
    if len(parts) > _MOST_PANELS and spec.layout.panels:
        raise SimreaderError(
            f"{spec.layout.place}: {listed(columns)} would make {len(parts)} panels, and a figure "
            f"can have {_MOST_PANELS}. Name fewer columns in `panels`."
        )
    firsts = dict.fromkeys(levels[:-1] for levels, _ in parts)
    stacks = [[part for part in parts if part[0][:-1] == first] for first in firsts]
    if not 1 < len(stacks) <= 4:
        across = 2 if len(parts) == 4 or ticks > 3 else 3
        stacks = [parts[first::across] for first in range(min(across, len(parts)))]
    rows, width = max(map(len, stacks)), 7.0 if ticks > 4 else None
    height = 2.0 if rows == 1 else 1.5
    canvas, grid = style.panels(rows, len(stacks), height, width, sharex=True, sharey=True)
    room = int(14 * (canvas.get_figwidth() - 1.5) / len(stacks))
    for column, stack in zip(grid.T, stacks, strict=True):
        for axes, (levels, panel) in zip(column, stack, strict=False):
            axes.axhline(0, **style.ZERO)
            draw_panel(axes, panel, room)
            named = dict(zip(columns, levels, strict=True))
            axes.set_title(spec.look.phrases(named, between="\n"))
        column[-1].set_xlabel(label)
    return canvas


def against_levels(
    axes: Any,
    means: pd.DataFrame,
    along: tuple[str, list[Any]],
    colours: tuple[str, dict[Any, Any]],
    room: int,
) -> None:
    (x, levels), (colour, styles) = along, colours
    offsets = style.offsets(styles) if not determines(means, [x], [colour]) else {}
    for name, points in means.groupby(colour, sort=False):
        places = points[x].map(levels.index) + offsets.get(name, 0)
        style.draw_bars(axes, places.to_numpy(float), points, "effect", **styles[name])
    style.name_ticks(axes, levels, x, room)

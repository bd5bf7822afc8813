"""A contrast's main figure shows the effect by the columns that the study chose, or that vary."""

from typing import Any

import pandas as pd
from pandas.api.types import is_float_dtype, is_integer_dtype

from simreader.core.prose import listed
from simreader.experiments import style
from simreader.figures.units import effect_name, measure_name
from simreader.stats.groups import determines

from .layout import ChosenLayout, choose_layout
from .means import design_columns, summarise_effects
from .panels import draw_at_levels, draw_panels, label_effect_axis
from .points import OF_MAIN_FIGURE, cell_of_main_figure
from .specs import ContrastFigure


def draw(spec: ContrastFigure, effects: pd.DataFrame) -> style.Drawing:
    """Draw the mean effects, as lines along an axis of numbers, or else as points with bars."""
    layout = choose_layout(spec.layout, spec.main_fit, effects)
    lacks_value = effects[layout.columns].isna().any(axis=1)
    items_left_out = effects.loc[lacks_value, "item"].nunique()
    effects = effects[~lacks_value]
    if effects.empty:
        return None

    cell = cell_of_main_figure(effects, layout)
    raw_means = summarise_effects(effects, cell)
    means, intervals_source = style.with_intervals(spec, raw_means, OF_MAIN_FIGURE, cell)
    styles = style.line_styles(means[layout.colour].unique())
    levels = list(means[layout.x].unique())
    is_numeric = is_float_dtype(means[layout.x]) or is_integer_dtype(means[layout.x])
    has_lines = is_numeric and len(levels) > 1

    def draw_lines(axes: Any, rows: pd.DataFrame, room: int) -> None:
        for name, line in rows.groupby(layout.colour, sort=False):
            style.draw_band(axes, line, layout.x, styles[name])
        if layout.x == "size":
            style.size_axis(axes, levels)

    def draw_points(axes: Any, rows: pd.DataFrame, room: int) -> None:
        draw_at_levels(
            axes, rows, x=layout.x, levels=levels, colour=layout.colour, styles=styles, room=room
        )

    canvas = draw_panels(
        spec,
        means,
        by=layout.panels,
        draw_panel=draw_lines if has_lines else draw_points,
        x_label=spec.look.heading(layout.x),
        named_ticks=0 if has_lines else len(levels),
    )
    label_effect_axis(canvas, spec)
    if len(styles) > 1 or not _colour_repeats_a_name(means, layout):
        style.add_legend(canvas, styles, layout.colour)

    caption = (
        f"{measure_name(spec.measure).capitalize()} of the marked words, as "
        f"{effect_name(spec.effect)}. "
        f"Points are means over {_averaged_over(effects, layout, cell)}. "
        f"{'Bands' if has_lines else 'Bars'} are {intervals_source}."
    )
    if items_left_out:
        caption += f" Items that lack a value in a column shown are left out: {items_left_out}."
    return canvas, means, caption


def _colour_repeats_a_name(means: pd.DataFrame, layout: ChosenLayout) -> bool:
    """Say whether the first colour is named like its corpus, or like its tick if it has none."""
    named_column = "corpus" if "corpus" in means else layout.x
    return bool(means[layout.colour].iloc[0] == means[named_column].iloc[0])


def _averaged_over(effects: pd.DataFrame, layout: ChosenLayout, cell: list[str]) -> str:
    """List what varies within a point, as in "items, seeds and corpora"."""
    design = design_columns(effects)
    columns = ["item"]
    if not determines(effects, [*layout.columns, *design], ["seed"]):
        columns.append("seed")
    columns += [name for name in design if name not in cell]
    return listed("corpora" if name == "corpus" else f"{name}s" for name in columns)

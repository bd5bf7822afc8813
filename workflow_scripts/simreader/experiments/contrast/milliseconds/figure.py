"""The figure shows an effect in milliseconds, as the models predict it and as people show it."""

from typing import Any

import pandas as pd

from simreader.core.tables import read_noted_table
from simreader.experiments import style
from simreader.figures.units import effect_name

from ..panels import draw_at_levels, draw_panels, varying_columns
from .specs import PEOPLE, MillisecondFigure
from .summary import cell_columns


def draw(spec: MillisecondFigure, effects: pd.DataFrame) -> style.Drawing:
    """Draw the summary's estimates region by region, with people's in black."""
    summary, _ = read_noted_table(spec.summary, spec.labels)
    summary = style.ordered(summary)
    styles = style.line_styles(effects["label"].unique())
    has_people = PEOPLE in set(summary["source"])
    if has_people:
        styles = {PEOPLE: {"color": "k", "marker": "D"}} | styles
    regions = list(summary["region"].unique())

    def draw_panel(axes: Any, rows: pd.DataFrame, room: int) -> None:
        points = rows.assign(effect=rows["estimate"])
        draw_at_levels(
            axes, points, x="region", levels=regions, colour="source", styles=styles, room=room
        )

    panel_columns = [name for name in cell_columns(spec.by, summary) if name != "region"]
    canvas = draw_panels(
        spec,
        summary,
        by=varying_columns(summary, panel_columns),
        draw_panel=draw_panel,
        x_label=spec.look.heading("region"),
    )
    canvas.supylabel(f"{effect_name(spec.effect)} (ms)")
    style.add_legend(canvas, styles, "label")
    caption = (
        f"The models' effects are what the fit of “{spec.conversion}” predicts for the items' "
        "words. Their bars are 95% intervals over items and seeds, without that fit's own "
        "uncertainty."
    )
    if has_people:
        caption += " People's are as they were given, or else over items."
    return canvas, summary, caption

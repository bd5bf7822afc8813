"""A contrast's effect in milliseconds, as the models predict it and as people show it."""

from typing import Any

import pandas as pd

from simreader.core.tables import read_noted_table
from simreader.experiments import style
from simreader.figures.units import effect_name

from ..figure import against_levels, facets, varying
from .observed import PEOPLE, cell_columns
from .plan import MillisecondFigure


def draw(spec: MillisecondFigure, effects: pd.DataFrame) -> style.Drawing:
    means = style.ordered(read_noted_table(spec.summary, spec.labels)[0])
    styles = style.line_styles(effects["label"].unique())
    if has_people := PEOPLE in set(means["source"]):
        styles = {PEOPLE: {"color": "k", "marker": "D"}} | styles
    regions = list(means["region"].unique())

    def draw_panel(axes: Any, panel: pd.DataFrame, room: int) -> None:
        points = panel.assign(effect=panel["estimate"])
        against_levels(axes, points, ("region", regions), ("source", styles), room)

    panels = varying(means, *(c for c in cell_columns(spec.by, means) if c != "region"))
    canvas = facets(spec, means, panels, draw_panel, spec.look.heading("region"))
    canvas.supylabel(f"{effect_name(spec.effect)} (ms)")
    style.add_legend(canvas, styles, "label")
    caption = (
        f"The models' effects are what the fit of “{spec.conversion}” predicts for the items' "
        "words. Their bars are 95% intervals over items and seeds, without that fit's own "
        "uncertainty."
    )
    caption += " People's are as they were given, or else over items." * has_people
    return canvas, means, caption

"""Lays out the figures that have a panel for each measure and group of readers."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure as Canvas

from simreader.experiments import Figure, style

from .specs import PanelledFigure


def panels_across(count: int) -> int:
    """Return how many panels go in a row: three, unless two make a square."""
    return 2 if count == 4 else 3


def make_panels(
    spec: PanelledFigure, table: pd.DataFrame, **options: Any
) -> tuple[Canvas, list[tuple[Any, pd.DataFrame]]]:
    """Return a canvas, and the titled axes and the rows for each combination of `spec.by`."""
    by = list(spec.by)
    groups = list(table.groupby(by, sort=False)) if by else [((), table)]
    canvas, all_axes = style.wrapped_panels(len(groups), panels_across(len(groups)), **options)
    panels = []
    for axes, (levels, rows) in zip(all_axes, groups, strict=True):
        axes.set_title(spec.look.phrases(dict(zip(by, levels, strict=True))))
        panels.append((axes, rows))
    return canvas, panels


def name_groups(spec: Figure, table: pd.DataFrame, by: list[str]) -> list[str]:
    """Return each row's levels of these columns, in the words of a panel's title."""
    names = []
    for levels in table[by].to_numpy():
        names.append(spec.look.phrases(dict(zip(by, levels, strict=True))))
    return names

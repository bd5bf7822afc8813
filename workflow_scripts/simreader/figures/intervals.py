"""Gives a figure's points their intervals from the table of estimates, and words on their fit."""

from collections.abc import Sequence

import pandas as pd

from simreader.core.prose import as_text, counted, listed
from simreader.core.tables import read_noted_table
from simreader.figures.specs import Figure

_INTERVAL = ["estimate", "ci_low", "ci_high"]


def with_intervals(
    spec: Figure, means: pd.DataFrame, question: str, cell: Sequence[str]
) -> tuple[pd.DataFrame, str]:
    """Add an estimate and its 95% interval to each point of a figure.

    Args:
        spec: The figure's spec, whose `estimates` names the experiment's table of estimates.
        means: A row for each point.
        question: The title of the finding whose rows are these points.
        cell: The columns that tell the points apart.

    Returns:
        `means` with the further columns, and words for the caption on where they come from.
    """
    table, _ = read_noted_table(str(spec.estimates), spec.labels)
    points = table[table["question"] == question]
    sound = points[points["converged"].eq(True)].reindex(columns=[*cell, *_INTERVAL])
    intervals = sound[_INTERVAL].astype(float).set_axis(_names_of_cells(sound, cell))
    matched = intervals.reindex(_names_of_cells(means, cell)).set_axis(means.index)

    words = f"95% intervals from {_describe_fit(spec, points)}"
    if lacking := int(matched["ci_low"].isna().sum()):
        without = counted(lacking, "point")
        words += f", and are left out for {without} whose fit failed or did not converge"
    return means.join(matched), words


def _names_of_cells(table: pd.DataFrame, cell: Sequence[str]) -> list[str]:
    """Return a key for each row, which is the same whether its numbers were read as text or not."""
    return ["\t".join(map(as_text, levels)) for levels in table[list(cell)].to_numpy(object)]


def _describe_fit(spec: Figure, points: pd.DataFrame) -> str:
    if points.empty:
        return "a fit"
    if spec.main_fit and points["fit"].eq(spec.main_fit.name).all():
        return "the main fit"
    return f"a fit made for this figure ({listed(points['formula'].unique(), 'or')})"

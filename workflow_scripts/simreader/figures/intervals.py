"""Gives a figure's points their intervals, and says in the caption which fit those come from."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from simreader.core.prose import counted, listed
from simreader.figures.specs import Figure
from simreader.stats.intervals import Intervals, cell_intervals
from simreader.stats.optima import read_optima
from simreader.stats.specs import FitSpec


def with_intervals(
    spec: Figure, means: pd.DataFrame, rows: pd.DataFrame, cell: Sequence[str], **spare: Any
) -> tuple[pd.DataFrame, str]:
    """Add a fit's estimate and 95% interval to each point of a figure.

    Args:
        spec: The figure's spec, which names the main fit.
        means: A row for each point.
        rows: The observations that the points are the means of.
        cell: The columns that tell the points apart.
        **spare: The fields of a `FitSpec`, which is fitted if the main fit does not tell the points
            apart. Its `mean_of` is the column that is drawn.

    Returns:
        `means` with the further columns, and words for the caption on where they come from.
    """
    spare_fit = FitSpec(
        study=spec.study, name=spec.name, notes=(), data=spec.data, labels=spec.labels, **spare
    )
    estimates = cell_intervals(
        rows,
        cell,
        response=str(spare_fit.mean_of),
        main=spec.main_fit,
        optima=read_optima(Path(spec.optima)) if spec.optima else {},
        spare=spare_fit,
    )
    return means.merge(estimates.table, how="left", on=list(cell)), _caption_words(estimates)


def _caption_words(estimates: Intervals) -> str:
    if estimates.formulas:
        source = "a fit made for this figure"
        if estimates.apart:
            source += f" for each {listed(estimates.apart)}"
        source += f" ({listed(estimates.formulas, 'or')})"
    else:
        source = "the main fit"
    words = f"95% intervals from {source}"
    if estimates.unsound:
        fits = counted(estimates.unsound, "fit")
        words += f", and are left out for {fits} that failed or did not converge"
    return words

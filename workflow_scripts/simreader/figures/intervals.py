"""Gives a figure's points their intervals, and says in the caption which fit those come from."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from simreader.core.prose import counted, listed
from simreader.figures.specs import Figure
from simreader.stats.intervals import Intervals, intervals
from simreader.stats.optima import read_optima
from simreader.stats.specs import FitSpec


def with_intervals(
    spec: Figure, means: pd.DataFrame, rows: pd.DataFrame, cell: Sequence[str], **spare: Any
) -> tuple[pd.DataFrame, str]:
    """Add the fit's estimate and interval to each cell's row, and return words for the caption.

    `spare` has the fields of the fit to make if the main one does not tell the cells apart. Its
    `mean_of` is the column that is drawn.
    """
    spare_fit = FitSpec(
        study=spec.study, name=spec.name, notes=(), data=spec.data, labels=spec.labels, **spare
    )
    estimates = intervals(
        rows,
        cell,
        response=str(spare_fit.mean_of),
        main=spec.main_fit,
        optima=read_optima(Path(spec.optima)) if spec.optima else {},
        spare=spare_fit,
    )
    return means.merge(estimates.table, "left", list(cell)), _caption_words(estimates)


def _caption_words(estimates: Intervals) -> str:
    source = "the main fit"
    if estimates.formulas:
        apart = f" for each {listed(estimates.apart)}" if estimates.apart else ""
        source = f"a fit made for this figure{apart} ({listed(estimates.formulas, 'or')})"
    words = f"95% intervals from {source}"
    if estimates.unsound:
        fits = counted(estimates.unsound, "fit")
        words += f", and are left out for {fits} that failed or did not converge"
    return words

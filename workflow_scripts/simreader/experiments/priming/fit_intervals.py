"""The intervals that a priming experiment's figures take from the table of a fit."""

import numpy as np
import pandas as pd

from simreader.core.tables import read_noted_table

from .plan import PrimingFigure

_INTERVAL_COLUMNS = ["estimate", "ci_low", "ci_high"]


def add_fit_intervals(
    spec: PrimingFigure, means: pd.DataFrame, point_key: list[str]
) -> tuple[pd.DataFrame, str]:
    """Add the fit's estimate and interval to the row of each point of a figure.

    Returns:
        The table, and the words in which the caption says what the bars are.
    """
    fit, _ = read_noted_table(spec.fit, spec.labels)
    intercepts = fit[fit["term"].eq("(Intercept)") & fit["converged"].eq(True)]
    has_key_columns = set(point_key) <= set(intercepts)
    if not has_key_columns or intercepts.duplicated(point_key).any():
        without_intervals = means.assign(**dict.fromkeys(_INTERVAL_COLUMNS, np.nan))
        return without_intervals, "left out, since the study's fit has other rows than the figure"
    intervals = intercepts[[*point_key, *_INTERVAL_COLUMNS]].astype({"rate": float})
    with_intervals = means.astype({"rate": float}).merge(intervals, how="left", on=point_key)
    return with_intervals, "95% intervals over items and seeds"

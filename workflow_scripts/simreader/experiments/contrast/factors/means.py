"""Works out conditions' means, with intervals that leave out how readers or items differ."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from simreader.stats.r_session import t_quantile

from .specs import Factor, cell_columns

_COLUMNS = ["mean", "sd", "ci_low", "ci_high"]


def condition_means(
    rows: pd.DataFrame, value: str, *, unit: str, by: Sequence[str], factors: tuple[Factor, ...]
) -> pd.DataFrame:
    """Return the mean of the units' means in each cell, with their SD and a 95% interval.

    The interval is that of Cousineau (2005) and Morey (2008): each unit's own mean is taken out
    first, and the variance is corrected for that. A cell whose units mostly have no other
    gets an ordinary interval.

    Args:
        rows: The observations.
        value: The column to average.
        unit: The column of the units, such as `reader`. With an `s` added, it names their count.
        by: The columns for each combination of which the cells are compared apart.
        factors: The design's factors. Without any, the cells are the conditions.
    """
    cell = cell_columns(factors)
    tables = []
    for levels, part in rows.dropna(subset=value).groupby(list(by), sort=False, dropna=False):
        means = _in_order(_means_of_cells(part, value, unit, cell), factors)
        tables.append(means.assign(**dict(zip(by, levels, strict=True))))
    columns = [*by, *cell, *_COLUMNS, f"{unit}s", "n"]
    return pd.concat(tables)[columns] if tables else pd.DataFrame(columns=columns)


def _means_of_cells(rows: pd.DataFrame, value: str, unit: str, cell: list[str]) -> pd.DataFrame:
    of_units = rows.groupby([unit, *cell])[value].agg(["mean", "size"])
    # Taking deviations first keeps a unit that lacks a slow cell from seeming fast.
    deviations = of_units["mean"] - of_units["mean"].groupby(cell).transform("mean")
    centred = deviations - deviations.groupby(unit).transform("mean")
    # Each unit's variance has shrunk by its own number of cells.
    cell_counts = deviations.groupby(unit).transform("size").where(lambda count: count > 1)
    corrected = centred * np.sqrt(cell_counts / (cell_counts - 1))
    is_within_units = cell_counts.notna().groupby(cell).transform("mean") >= 0.5
    normalised = corrected.where(is_within_units, deviations)

    by_cell = of_units.groupby(cell)
    means = (
        by_cell["mean"].agg(["mean", "std", "size"]).set_axis(["mean", "sd", f"{unit}s"], axis=1)
    )
    counts = normalised.groupby(cell).count()
    critical_t = counts.map(lambda count: t_quantile(0.975, count - 1.0) if count > 1 else np.nan)
    margin = critical_t * normalised.groupby(cell).sem()
    return means.assign(
        ci_low=means["mean"] - margin, ci_high=means["mean"] + margin, n=by_cell["size"].sum()
    ).reset_index()


def _in_order(means: pd.DataFrame, factors: tuple[Factor, ...]) -> pd.DataFrame:
    levels = {factor.name: factor.levels for factor in factors}
    if not levels:
        return means
    return means.sort_values(list(levels), key=lambda column: column.map(levels[column.name].index))

"""Make 95% intervals and tests that span several seeds, stories or samples, as no one fit does."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from simreader.stats.r_session import t_quantile, two_sided_p

PERMUTATIONS = 9999
UNITS = {"story": "stories", "sample": "samples", "seed": "seeds"}  # a column, and its plural

_PERMUTATION_BATCHES = 20  # All permutations at once would take too much memory.

type Variances = Sequence[tuple[float, float]]  # independent ones, each with its degrees of freedom


class Estimate(NamedTuple):
    """An estimate has a 95% interval and a p-value, which are NaN if they are unknown."""

    value: float
    low: float = math.nan
    high: float = math.nan
    over: tuple[str, ...] = ()  # what was resampled
    p: float = math.nan  # two-sided, against 0


def with_interval(value: float, parts: Variances) -> Estimate:
    """Return an estimate with the interval and the test that follow from its variances."""
    total = sum(variance for variance, _ in parts)
    if math.isnan(total):
        return Estimate(value)
    if total == 0:
        return Estimate(value, low=value, high=value)
    se = math.sqrt(total)
    df = degrees_of_freedom(parts)
    margin = t_quantile(0.975, df) * se
    return Estimate(value, low=value - margin, high=value + margin, p=two_sided_p(value / se, df))


def degrees_of_freedom(parts: Variances) -> float:
    """Return the degrees of freedom of a sum of variances, after Cochran and Cox.

    They are those whose critical t is the mean of the parts' own, weighted by their variances.
    Satterthwaite's are too many when one part has as few as three seeds give it.
    """
    total = sum(variance for variance, _ in parts)
    critical_t = sum(variance / total * t_quantile(0.975, df) for variance, df in parts)
    if math.isnan(critical_t):
        return math.nan
    # The bisection is over 1 / df, with which the critical t rises, and which is 0 for the normal
    # distribution.
    low = 1 / max(df for _, df in parts)
    high = 1 / min(df for _, df in parts)
    while high - low > 1e-9:
        middle = (low + high) / 2
        if t_quantile(0.975, 1 / middle) < critical_t:
            low = middle
        else:
            high = middle
    return 1 / high if high else math.inf


def mean_over_seeds(fits: pd.DataFrame) -> Estimate:
    """Return the mean of one coefficient in the fits of several seeds."""
    return with_interval(float(fits["estimate"].mean()), seed_variances(fits))


def seed_variances(fits: pd.DataFrame) -> Variances:
    """Return the variances of a mean over seeds: that through the items, and that through seeds.

    All seeds read the same items, so more seeds do not shrink the first.
    """
    through_items = float((fits["se"] ** 2).mean())
    through_seeds = float(fits["estimate"].var()) / len(fits)
    return [(through_items, float(fits["df"].min())), (through_seeds, len(fits) - 1.0)]


def mean_over_units(table: pd.DataFrame) -> Estimate:
    """Return the mean of a table of items or texts by seeds, with both as sources of variation."""
    return with_interval(float(table.to_numpy(float).mean()), crossed_variances(table))


def crossed_variances(table: pd.DataFrame) -> list[tuple[float, float]]:
    """Return the variance of a table's mean through its rows, and through its columns if several.

    Both hold the cells' own noise, so that is taken out of the second, as far as it goes.
    """
    cells = table.to_numpy(float)
    row_count, column_count = cells.shape
    if row_count < 2:
        return [(math.nan, 1.0)]
    row_means = cells.mean(axis=1)
    variances = [(float(row_means.var(ddof=1)) / row_count, row_count - 1.0)]
    if column_count > 1:
        column_means = cells.mean(axis=0)
        residuals = cells - column_means - row_means[:, None] + cells.mean()
        noise = float((residuals**2).sum()) / (row_count - 1) / (column_count - 1) / cells.size
        through_columns = float(column_means.var(ddof=1)) / column_count
        variances.append((max(0, through_columns - noise), column_count - 1.0))
    return variances


def jackknife_difference(first: pd.DataFrame, second: pd.DataFrame) -> Estimate:
    """Return the difference between two tables' means of `value`, weighted by `weight`.

    Its interval comes from a jackknife over each of the `UNITS` that the tables have as columns.
    """
    first_mean = _weighted_mean(first)
    second_mean = _weighted_mean(second)
    gap = first_mean - second_mean
    if not math.isfinite(gap):
        return Estimate(gap)
    variances = {}
    for unit, plural in UNITS.items():
        if unit not in first:
            continue
        first_without = _leave_one_out_means(first, unit)
        second_without = _leave_one_out_means(second, unit)
        gaps = [
            first_without.get(level, first_mean) - second_without.get(level, second_mean)
            for level in first_without | second_without
        ]
        if gaps:
            df = len(gaps) - 1.0
            variances[plural] = (float(np.var(gaps)) * df, df)
    if not variances:
        return Estimate(gap)
    return with_interval(gap, list(variances.values()))._replace(over=tuple(variances))


def _weighted_mean(rows: pd.DataFrame) -> float:
    return float(np.average(rows["value"], weights=rows["weight"]))


def _leave_one_out_means(rows: pd.DataFrame, unit: str) -> dict[object, float]:
    """Return the weighted mean without each level of the column `unit`."""
    codes, levels = pd.factorize(rows[unit])
    if len(levels) < 2:  # Nothing can be left out of a single published model, for instance.
        return {}
    values = rows["value"].to_numpy()
    weights = rows["weight"].to_numpy()
    means = {}
    for code, level in enumerate(levels):
        is_kept = codes != code
        means[level] = float(np.average(values[is_kept], weights=weights[is_kept]))
    return means


def permutation_p_values(differences: Sequence[pd.Series]) -> list[float]:
    """Return the two-sided p-value of the sum of each set of paired differences, by permutation."""
    if not differences:
        return []
    matrix = np.array(differences, float)
    set_count, pair_count = matrix.shape
    random = np.random.RandomState(1)
    # A permutation that ties with the observed sum must count, despite rounding.
    observed = np.abs(matrix.sum(axis=1)) * (1 - 1e-12)
    as_extreme = np.zeros(set_count)
    for batch in np.array_split(range(PERMUTATIONS), _PERMUTATION_BATCHES):
        signs = random.choice([-1.0, 1.0], (len(batch), pair_count))
        as_extreme += (np.abs(signs @ matrix.T) >= observed).sum(axis=0)
    p_values = (1 + as_extreme) / (1 + PERMUTATIONS)
    return list(np.where(np.isnan(observed), np.nan, p_values))


def holm_adjust(p: pd.Series) -> pd.Series:
    """Adjust a family of p-values by Holm's method. A missing one is no part of the family."""
    rising = p.dropna().sort_values()
    tests_left = np.arange(len(rising), 0, -1)
    return (rising * tests_left).cummax().clip(upper=1).reindex(p.index)

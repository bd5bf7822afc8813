"""95% intervals that span several seeds, stories or samples, where no single fit does."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from simreader.stats.lme4 import t_quantile, t_test

PERMUTATIONS = 9999
UNITS = {"story": "stories", "sample": "samples", "seed": "seeds"}

type Variances = Sequence[tuple[float, float]]  # independent ones, each with its degrees of freedom


class Estimate(NamedTuple):
    value: float
    low: float = math.nan
    high: float = math.nan
    over: tuple[str, ...] = ()  # what was resampled
    p: float = math.nan  # two-sided, against 0


def over_seeds(fits: pd.DataFrame) -> Estimate:
    """Return the mean of one coefficient in the fits of several seeds."""
    return with_interval(float(fits["estimate"].mean()), seed_variances(fits))


def seed_variances(fits: pd.DataFrame) -> Variances:
    """Return the variances of a mean over seeds: that through the items, and that through seeds.

    All seeds read the same items, so more seeds do not shrink the first.
    """
    within = float((fits["se"] ** 2).mean()), float(fits["df"].min())
    between = float(fits["estimate"].var()) / len(fits), len(fits) - 1.0
    return [within, between]


def difference(ours: pd.DataFrame, other: pd.DataFrame) -> Estimate:
    """Of two weighted means of `value`, by a jackknife over each of the `UNITS` that they have."""
    first, second = (float(np.average(s["value"], weights=s["weight"])) for s in (ours, other))
    variances = {}
    for unit in (each for each in UNITS if each in ours and math.isfinite(first - second)):
        left = _means_without(ours, unit), _means_without(other, unit)
        gaps = [left[0].get(n, first) - left[1].get(n, second) for n in left[0] | left[1]]
        if gaps:
            variances[UNITS[unit]] = float(np.var(gaps)) * (len(gaps) - 1), len(gaps) - 1.0
    if not variances:
        return Estimate(first - second)
    return with_interval(first - second, list(variances.values()))._replace(over=tuple(variances))


def _means_without(rows: pd.DataFrame, unit: str) -> dict[object, float]:
    """Nothing can be left out of a side with one level, such as a single published model."""
    codes, levels = pd.factorize(rows[unit])
    values, weights = rows["value"].to_numpy(), rows["weight"].to_numpy()
    kept = {level: codes != code for code, level in enumerate(levels) if len(levels) > 1}
    return {n: float(np.average(values[each], weights=weights[each])) for n, each in kept.items()}


def with_interval(value: float, parts: Variances) -> Estimate:
    """Return an estimate with the interval and the test that follow from its variances."""
    total = sum(variance for variance, _ in parts)
    if not total > 0:
        return Estimate(value, value + total, value + total)
    se, df = math.sqrt(total), degrees_of_freedom(parts)
    half = t_quantile(0.975, df) * se
    return Estimate(value, value - half, value + half, p=t_test(value / se, df))


def degrees_of_freedom(parts: Variances) -> float:
    """Return the degrees of freedom of a sum of variances, after Cochran and Cox.

    They are those whose critical t is the mean of the parts' own, weighted by their variances.
    Satterthwaite's are too many when one part has as few as three seeds give it.
    """
    total = sum(variance for variance, _ in parts)
    critical = sum(variance / total * t_quantile(0.975, df) for variance, df in parts)
    if math.isnan(critical):
        return math.nan
    # The critical value rises with 1 / df, which is 0 for the normal distribution.
    low, high = 1 / max(df for _, df in parts), 1 / min(df for _, df in parts)
    while high - low > 1e-9:
        middle = (low + high) / 2
        if t_quantile(0.975, 1 / middle) < critical:
            low = middle
        else:
            high = middle
    return 1 / high if high else math.inf


def over_units(table: pd.DataFrame) -> Estimate:
    """The mean of a table of items or texts by seeds, with both as sources of variation."""
    return with_interval(float(table.to_numpy(float).mean()), crossed_variances(table))


def crossed_variances(table: pd.DataFrame) -> list[tuple[float, float]]:
    """That of the mean through the rows, and through the columns if there are several.

    Both hold the cells' own noise, so it is taken out of the second, as far as that goes.
    """
    values = table.to_numpy(float)
    rows, columns = values.shape
    if rows < 2:
        return [(math.nan, 1.0)]
    parts = [(float(values.mean(1).var(ddof=1)) / rows, rows - 1.0)]
    if columns > 1:
        rest = values - values.mean(0) - values.mean(1)[:, None] + values.mean()
        noise = float((rest**2).sum()) / (rows - 1) / (columns - 1) / values.size
        parts.append((max(0, float(values.mean(0).var(ddof=1)) / columns - noise), columns - 1.0))
    return parts


def sign_flips(differences: Sequence[pd.Series]) -> list[float]:
    """For each set of paired differences, the two-sided p-value of their sum by permutation."""
    if not differences:
        return []
    values, chance = np.array(differences, float), np.random.RandomState(1)
    seen, beyond = np.abs(values.sum(1)) * (1 - 1e-12), np.zeros(len(values))
    for count in map(len, np.array_split(range(PERMUTATIONS), 20)):
        signs = chance.choice([-1.0, 1.0], (count, values.shape[1]))
        beyond += (np.abs(signs @ values.T) >= seen).sum(0)
    return list(np.where(np.isnan(seen), np.nan, (1 + beyond) / (1 + PERMUTATIONS)))


def holm(p: pd.Series) -> pd.Series:
    """Adjust a family of p-values by Holm's method. A missing one is no part of the family."""
    rising = p.dropna().sort_values()
    return (rising * np.arange(len(rising), 0, -1)).cummax().clip(upper=1).reindex(p.index)

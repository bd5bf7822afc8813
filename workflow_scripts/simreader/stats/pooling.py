"""95% intervals that span several seeds, stories or samples, where no single fit does."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from simreader.stats.lme4 import t_quantile

UNITS = {"story": "stories", "sample": "samples", "seed": "seeds"}


class Estimate(NamedTuple):
    value: float
    low: float = math.nan
    high: float = math.nan
    over: tuple[str, ...] = ()  # what was resampled


def over_seeds(fits: pd.DataFrame) -> Estimate:
    """The mean of one coefficient in the fits of several seeds.

    All of them read the same items, so more seeds do not shrink that part of the error.
    """
    within = float((fits["se"] ** 2).mean()), float(fits["df"].min())
    between = float(fits["estimate"].var()) / len(fits), len(fits) - 1.0
    return _with_interval(float(fits["estimate"].mean()), [within, between])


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
    return _with_interval(first - second, list(variances.values()))._replace(over=tuple(variances))


def _means_without(rows: pd.DataFrame, unit: str) -> dict[object, float]:
    """Nothing can be left out of a side with one level, such as a single published model."""
    codes, levels = pd.factorize(rows[unit])
    values, weights = rows["value"].to_numpy(), rows["weight"].to_numpy()
    kept = {level: codes != code for code, level in enumerate(levels) if len(levels) > 1}
    return {n: float(np.average(values[each], weights=weights[each])) for n, each in kept.items()}


def _with_interval(value: float, parts: Sequence[tuple[float, float]]) -> Estimate:
    """From independent variances, each with its degrees of freedom, after Satterthwaite."""
    total = sum(variance for variance, _ in parts)
    if not total > 0:
        return Estimate(value, value + total, value + total)
    df = 1 / sum((variance / total) ** 2 / own for variance, own in parts)
    half = t_quantile(0.975, df) * math.sqrt(total)
    return Estimate(value, value - half, value + half)

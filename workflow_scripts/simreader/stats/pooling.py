"""95% intervals that span several seeds, stories or samples, where no single fit does."""

import math
from collections.abc import Iterator, Sequence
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
    value = _mean(ours) - _mean(other)
    variances = {}
    for unit in (each for each in UNITS if each in ours and math.isfinite(value)):
        if len(left := np.array(list(_leaving_each_out(ours, other, unit)))) > 1:
            variances[UNITS[unit]] = float(left.var()) * (len(left) - 1), len(left) - 1.0
    if not variances:
        return Estimate(value)
    return _with_interval(value, list(variances.values()))._replace(over=tuple(variances))


def _mean(rows: pd.DataFrame) -> float:
    return float(np.average(rows["value"], weights=rows["weight"]))


def _leaving_each_out(ours: pd.DataFrame, other: pd.DataFrame, unit: str) -> Iterator[float]:
    """A side with one level, such as a single published model, stays as it is."""
    levels = [side[unit] for side in (ours, other) if side[unit].nunique() > 1]
    for level in pd.concat(levels).dropna().unique() if levels else ():
        kept = (s[s[unit] != level] if s[unit].nunique() > 1 else s for s in (ours, other))
        yield _mean(next(kept)) - _mean(next(kept))


def _with_interval(value: float, parts: Sequence[tuple[float, float]]) -> Estimate:
    """From independent variances, each with its degrees of freedom, after Satterthwaite."""
    total = sum(variance for variance, _ in parts)
    if not total > 0:
        return Estimate(value, value + total, value + total)
    df = 1 / sum((variance / total) ** 2 / own for variance, own in parts)
    half = t_quantile(0.975, df) * math.sqrt(total)
    return Estimate(value, value - half, value + half)

"""The summary sets the models' mean effects in milliseconds beside people's."""

from typing import Any

import pandas as pd

from simreader.stats.pooling import Estimate, mean_over_units

from .observed import VALUE_COLUMNS
from .specs import PEOPLE, MillisecondEffects

_COLUMNS = [
    "source",
    "estimate",
    "ci_low",
    "ci_high",
    "p",
    "without_surprisal",
    "items",
    "seeds",
    "ratio_to_observed",
    "r_by_item",
]


def cell_columns(by: tuple[str, ...], table: pd.DataFrame) -> list[str]:
    """Return the columns whose combinations are summarised apart. Each combination is a cell."""
    columns = [*by, "region"]
    if "people" in table:
        columns.insert(0, "people")
    if "language" in table:
        columns.insert(0, "language")
    return list(dict.fromkeys(columns))


def summarise(
    spec: MillisecondEffects, effects: pd.DataFrame, observed_by_cell: pd.DataFrame | None
) -> pd.DataFrame:
    """Return, for each cell, a row for people and one for each model, over its seeds."""
    cell = cell_columns(spec.by, effects)
    rows = []
    for values, cell_effects in effects.groupby(cell, sort=False):
        levels = dict(zip(cell, values, strict=True))
        observed_by_item = cell_effects.groupby("item")["observed"].first().dropna()
        people = _published_estimate(observed_by_cell, levels)
        if people is None and len(observed_by_item):
            people = mean_over_units(observed_by_item.to_frame())
        if people is not None:
            rows.append(levels | _estimate_columns(PEOPLE, people))
        for label, model_effects in cell_effects.groupby("label", sort=False):
            rows.append(levels | _model_columns(label, model_effects, people, observed_by_item))
    return pd.DataFrame(rows, columns=[*cell, *_COLUMNS])


def _published_estimate(by_cell: pd.DataFrame | None, levels: dict[str, Any]) -> Estimate | None:
    """Return the effect that was given for a whole cell, if there is one."""
    if by_cell is None:
        return None
    keys = [name for name in levels if name in by_cell]
    is_of_cell = (by_cell[keys] == [levels[name] for name in keys]).all(axis=1)
    if not is_of_cell.any():
        return None
    # An interval that was not given becomes missing values.
    value, low, high = by_cell[is_of_cell].reindex(columns=list(VALUE_COLUMNS.values())).iloc[0]
    return Estimate(value=value, low=low, high=high)


def _estimate_columns(source: str, estimate: Estimate) -> dict[str, Any]:
    return {
        "source": source,
        "estimate": estimate.value,
        "ci_low": estimate.low,
        "ci_high": estimate.high,
        "p": estimate.p,
    }


def _model_columns(
    label: str, effects: pd.DataFrame, people: Estimate | None, observed_by_item: pd.Series
) -> dict[str, Any]:
    """Return one model's mean effect over items and seeds, and how it compares with people's."""
    items_by_seeds = effects.pivot(index="item", columns="model", values="effect")
    estimate = mean_over_units(items_by_seeds)
    ratio = None
    if people is not None and people.value != 0:
        ratio = estimate.value / people.value
    pairs = pd.concat([items_by_seeds.mean(axis=1), observed_by_item], axis=1).dropna()
    return _estimate_columns(label, estimate) | {
        "without_surprisal": effects["without_surprisal"].mean(),
        "items": len(items_by_seeds.index),
        "seeds": len(items_by_seeds.columns),
        "ratio_to_observed": ratio,
        "r_by_item": pairs.corr(min_periods=3).iloc[0, 1],
    }

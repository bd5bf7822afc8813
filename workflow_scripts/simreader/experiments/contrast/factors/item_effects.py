"""Works out each main effect, interaction and simple effect in the models, item by item.

A model reads every condition of an item, without noise. So an effect is taken within each item and
tested over items, which gives every effect a variance of its own, as the fullest random slopes do.
"""

import math

import numpy as np
import pandas as pd

from .questions import Difference, main_questions
from .specs import Factor

EFFECT_OF = "effect_of"  # the column that names each row's difference
COLUMNS_OF_CELL = ("language", "label", "region")  # Each combination is summed up over its seeds.

_ROUNDING = 1e-4  # by which a model's scores of the same words can differ between batches


def item_effects(rows: pd.DataFrame, measure: str, factors: tuple[Factor, ...]) -> pd.DataFrame:
    """Return an `effect` for each difference, model, region and item."""
    main = main_questions(factors)
    questions = [*main, *(follow_up for question in main for follow_up in question.follow_ups())]
    differences = [one for question in dict.fromkeys(questions) for one in question.differences()]
    names = [factor.name for factor in factors]
    columns = [name for name in (*COLUMNS_OF_CELL, "model") if name in rows]
    tables = []
    for levels, of_model in rows.groupby(columns, sort=False):
        items_by_cells = of_model.groupby(["item", *names])[measure].mean().unstack(names)
        if items_by_cells.shape[1] < math.prod(len(factor.levels) for factor in factors):
            continue  # A whole cell has gone with the items that had unknown words.
        effects = {one.name: _shares_of_items(items_by_cells, one) for one in differences}
        table = pd.concat(effects, names=[EFFECT_OF, "item"]).rename("effect").reset_index()
        tables.append(table.assign(**dict(zip(columns, levels, strict=True))))
    all_columns = [*columns, EFFECT_OF, "item", "effect"]
    return pd.concat(tables)[all_columns] if tables else pd.DataFrame(columns=all_columns)


def _shares_of_items(items_by_cells: pd.DataFrame, difference: Difference) -> pd.Series:
    """Return a value for each item, whose mean and standard error are those of the difference.

    If every item has every cell, that is the difference within the item. Otherwise it is the item's
    pseudo-value, which for a factor that varies between items gives Welch's standard error.
    """
    cells = items_by_cells.columns.to_frame(index=False)
    weights = np.ones(len(cells))
    for factor, levels in cells.items():
        if factor in difference.weights:
            weights *= levels.map(difference.weights[str(factor)]).fillna(0).to_numpy(float)
        else:
            weights /= levels.nunique()
    values = items_by_cells.loc[:, weights != 0].dropna(how="all")
    weights = weights[weights != 0]
    counts = values.count()
    if counts.min() < 2:
        return pd.Series(np.nan, values.index)
    stretch = np.sqrt(len(values) * (len(values) - 1) / (counts * (counts - 1)))
    deviations = ((values - values.mean()) * stretch).fillna(0)
    effects = values.mean() @ weights + deviations @ weights
    # Where the conditions have had the same words so far, rounding alone would be tested.
    return effects if effects.abs().max() > _ROUNDING else pd.Series(0.0, effects.index)

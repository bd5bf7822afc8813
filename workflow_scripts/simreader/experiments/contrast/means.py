"""Work out the raw means that a contrast's figures show."""

from collections.abc import Sequence

import pandas as pd

from simreader.experiments import style

# The columns that the study's design can vary, as opposed to those of the user's items.
DESIGN_COLUMNS = ("language", "region", "corpus", "architecture", "size", "model_type")


def design_columns(table: pd.DataFrame) -> list[str]:
    """Return those of `DESIGN_COLUMNS` that a table has, whether they vary or not."""
    return [name for name in DESIGN_COLUMNS if name in table]


def summarise_effects(effects: pd.DataFrame, cell: Sequence[str]) -> pd.DataFrame:
    """Return each cell's mean over items, after averaging over models.

    A cell is one combination of the columns in `cell`. Its `se` is over the items alone.
    """
    # The items go by a copy of their column, since `cell` may name `item` too.
    by_item = effects.assign(_item=effects["item"]).groupby([*cell, "_item"], sort=False)
    item_means = by_item.agg(effect=("effect", "mean"), seeds=("effect", "size"))
    return style.summarised(
        item_means,
        list(cell),
        effect=("effect", "mean"),
        se=("effect", "sem"),
        items=("effect", "size"),
        seeds=("seeds", "max"),
    )

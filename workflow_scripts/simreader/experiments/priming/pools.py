"""The items of a priming experiment: pairs of structures, in two pools."""

from collections.abc import Sequence

import pandas as pd

from simreader.core import SimreaderError
from simreader.experiments import TableSpec
from simreader.materials.datasets import read_materials
from simreader.materials.stimuli import COLUMNS, check_items, require_conditions

POOLS = ("prime", "test")


def read_pools(
    sheet: TableSpec, structures: tuple[str, str], wanted: Sequence[str] = POOLS
) -> dict[str, pd.DataFrame]:
    """Each pool's items, with a column of sentences for each structure."""
    table = read_materials(sheet, [*COLUMNS, "pool"])
    cells = table.cells
    cells["pool"] = cells["pool"].str.casefold()
    table.refuse(~cells["pool"].isin(POOLS), "`pool` should be `prime` or `test`, not '{pool}'.")
    check_items(table, within=["pool"], unmarked=None)
    cells["item"] = cells["item"] + " of the pool " + cells["pool"]
    require_conditions(table, list(structures))
    pools = {}
    for pool in wanted:
        rows = cells[(cells["pool"] == pool) & cells["condition"].isin(structures)]
        if rows.empty:
            raise SimreaderError(f"{table.name} has no items in the pool `{pool}`.")
        sentences = rows.pivot(index="item", columns="condition", values="sentence")
        pools[pool] = sentences.loc[rows["item"].unique(), sorted(structures)]
    return pools

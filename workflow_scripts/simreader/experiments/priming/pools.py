"""The items of a priming experiment: pairs of structures, in two pools."""

from collections.abc import Sequence

import pandas as pd

from simreader.core import SimreaderError
from simreader.experiments import TableSpec
from simreader.materials.datasets import read_materials
from simreader.materials.stimuli import COLUMNS, check_items, require_conditions

PRIME_POOL = "prime"
TEST_POOL = "test"
POOLS = (PRIME_POOL, TEST_POOL)
POOL_COLUMNS = (*COLUMNS, "pool")

# Each pool is a table with a row for each item, and a column of sentences for each structure.
type Pools = dict[str, pd.DataFrame]


def read_pools(
    stimuli: TableSpec, structures: tuple[str, str], names: Sequence[str] = POOLS
) -> Pools:
    """Check a table of items, and return the pools with these names."""
    table = read_materials(stimuli, POOL_COLUMNS)
    cells = table.cells
    cells["pool"] = cells["pool"].str.casefold()
    table.refuse(~cells["pool"].isin(POOLS), "`pool` should be `prime` or `test`, not '{pool}'.")
    check_items(table, within=["pool"], unmarked=None)
    # The two pools may number their items alike.
    cells["item"] = cells["item"] + " of the pool " + cells["pool"]
    require_conditions(table, list(structures))

    pools = {}
    for name in names:
        rows = cells[(cells["pool"] == name) & cells["condition"].isin(structures)]
        if rows.empty:
            raise SimreaderError(f"{table.name} has no items in the pool `{name}`.")
        sentences = rows.pivot(index="item", columns="condition", values="sentence")
        # Pivoting sorts the items, and samples are drawn from them in the order of the file.
        pools[name] = sentences.loc[rows["item"].unique(), sorted(structures)]
    return pools

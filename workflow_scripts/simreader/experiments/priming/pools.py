"""The items of a priming experiment: each in every structure, in two pools, perhaps in lists."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd

from simreader.core import Frozen, SimreaderError
from simreader.materials.stimuli import check_items, require_conditions
from simreader.materials.tables.user_table import UserTable

from .item_files import read_item_files
from .patterns import ItemFiles

PRIME_POOL = "prime"
TEST_POOL = "test"
POOLS = (PRIME_POOL, TEST_POOL)

# Each pool is a table with a row for each item, and a column of sentences for each structure.
type Pools = dict[str, pd.DataFrame]

_ONLY_LIST = "1"


class GivenList(Frozen):
    """A model adapts to one structure's primes of such a list, and then reads all its tests."""

    primes: dict[str, list[str]]  # for each structure, in the order in which they are read
    tests: pd.DataFrame  # a pool


def read_pools(items: ItemFiles, structures: Sequence[str], names: Sequence[str] = POOLS) -> Pools:
    """Check the items, and return the pools with these names."""
    table = read_item_files(items, default_pool=None if PRIME_POOL in names else TEST_POOL)
    # Each file of a pattern numbers its own items.
    rows = _checked_rows(table, structures, by_list=bool(items.named) and "list" in table.cells)
    return {name: _as_pool(_rows_of_pool(rows, name, table.name)) for name in names}


def read_lists(items: ItemFiles, structures: Sequence[str]) -> dict[str, GivenList]:
    """Check the items, and return their lists by name. Without a column `list`, there is one."""
    table = read_item_files(items)
    rows = _checked_rows(table, structures, by_list="list" in table.cells)
    if "list" not in rows:
        rows = rows.assign(list=_ONLY_LIST)
    lists = {}
    first_names: dict[tuple[object, ...], str] = {}
    for name, of_list in rows.groupby("list", sort=False):
        place = f"{table.name}: the list '{name}'"
        primes = _rows_of_pool(of_list, PRIME_POOL, place).groupby("condition")["sentence"]
        tests = _as_pool(_rows_of_pool(of_list, TEST_POOL, place))
        lists[str(name)] = GivenList(
            primes=primes.agg(list).to_dict(), tests=_under_first_names(tests, first_names)
        )
    return lists


def _checked_rows(table: UserTable, structures: Sequence[str], by_list: bool) -> pd.DataFrame:
    """Return the rows of these structures, with items' names that say where they belong."""
    cells = table.cells
    cells["pool"] = cells["pool"].str.casefold()
    table.refuse(
        ~cells["pool"].isin(POOLS),
        "`pool` should be `prime` or `test`, not '{pool}'. Give it one of these names with "
        "`recode`, as in `recode: {{pool: {{{pool}: prime}}}}`.",
    )
    if by_list:
        table.refuse(cells["list"] == "", "`list` is empty.")
    check_items(table, within=["pool", "list"] if by_list else ["pool"], unmarked=None)
    # The two pools may number their items alike, and so may the lists.
    cells["item"] = cells["item"] + " of the pool " + cells["pool"]
    if by_list:
        cells["item"] = cells["item"] + " in list " + cells["list"]
    require_conditions(table, list(structures))
    return cells[cells["condition"].isin(structures)]


def _rows_of_pool(rows: pd.DataFrame, name: str, place: str) -> pd.DataFrame:
    of_pool = rows[rows["pool"] == name]
    if of_pool.empty:
        raise SimreaderError(f"{place} has no items in the pool `{name}`.")
    return of_pool


def _as_pool(rows: pd.DataFrame) -> pd.DataFrame:
    sentences = rows.pivot(index="item", columns="condition", values="sentence")
    # Pivoting sorts the items, and samples are drawn from them in the order of the file.
    return sentences.loc[rows["item"].unique()]


def _under_first_names(
    tests: pd.DataFrame, first_names: dict[tuple[object, ...], str]
) -> pd.DataFrame:
    """Give an item that an earlier list has too the name that it has there, and note new ones.

    It would otherwise count as new evidence on items, and the intervals would be too narrow.
    """
    times_seen: Counter[tuple[str, ...]] = Counter()
    names = []
    for item, *in_each_structure in tests.itertuples():
        sentences = tuple(in_each_structure)
        times_seen[sentences] += 1
        names.append(first_names.setdefault((sentences, times_seen[sentences]), item))
    return tests.set_axis(names)

"""The lists of a trial-order experiment: built from items and fillers, or taken as they are."""

from itertools import product

import numpy as np
import pandas as pd

from simreader.core import SimreaderError
from simreader.materials.datasets import read_materials
from simreader.materials.stimuli import COLUMNS, check_items, parse_marks, require_conditions
from simreader.materials.tables.sheets import UserTable

from .plan import FILLER, Lists

# Among 40 items in random order, chance seldom correlates condition and order this strongly.
_CONFOUNDED = 0.4
OWN = "own "  # before the names of the user's columns, which never have a space


def read_lists(spec: Lists) -> pd.DataFrame:
    """A row for each trial. `order` counts the critical items, and is 0 for a filler."""
    table = read_materials(spec.stimuli, COLUMNS, ["list", "trial"])
    cells = table.cells
    check_items(table, within=["list"] if "list" in cells else [], unmarked=[FILLER])
    table.refuse(
        ~cells["condition"].isin([*spec.conditions, FILLER]),
        f"the condition '{{condition}}' is neither `{FILLER}` nor one of the study's `conditions`.",
    )
    for row, sentence in cells.loc[cells["condition"] != FILLER, "sentence"].items():
        if len(region_of(sentence, spec.region)[1]) < spec.region:
            raise table.error(
                row, f"the sentence ends before a region of {spec.region} words does."
            )
    own = table.extra_columns([*COLUMNS, "list", "trial"])
    cells[[f"{OWN}{name}" for name in own]] = own
    trials = _given(table) if "list" in cells else _built(table, spec)
    by_list = trials.assign(critical=trials["condition"] != FILLER).groupby("list", sort=False)
    order = by_list["critical"].cumsum().where(trials["condition"] != FILLER, 0)
    return trials[["list", *COLUMNS, *(OWN + name for name in own)]].assign(
        trial=by_list.cumcount() + 1, order=order
    )


def region_of(sentence: str, length: int) -> tuple[list[str], list[int]]:
    """The whitespace-separated words, and the places of those from the first bracket on."""
    parse_marks(sentence)
    words = sentence.replace("[ ", " [").split()
    start = next((place for place, word in enumerate(words) if "[" in word), len(words))
    bare = [word.replace("[", "").replace("]", "") for word in words]
    bare = [word for word in bare if word]
    spoken = [n for n in range(start, len(bare)) if any(map(str.isalnum, bare[n]))]
    return bare, spoken[:length]


def _given(table: UserTable) -> pd.DataFrame:
    cells = table.cells
    table.refuse(cells["list"] == "", "`list` is empty.")
    if "trial" in cells:
        cells = cells.assign(trial=table.whole_numbers("trial"))
        table.refuse(cells.duplicated(["list", "trial"]), "list {list} has a second trial {trial}.")
        cells = cells.sort_values("trial", kind="stable")
    if (cells["condition"] == FILLER).all():
        raise SimreaderError(f"{table.name} has only fillers.")
    return pd.concat([rows for _, rows in cells.groupby("list", sort=False)], ignore_index=True)


def _built(table: UserTable, spec: Lists) -> pd.DataFrame:
    """Each random order, with both assignments of conditions, forwards and backwards."""
    require_conditions(table, list(spec.conditions))
    cells = table.cells.set_index(["item", "condition"])
    items = table.cells.loc[table.cells["condition"] == spec.conditions[0], "item"].to_numpy()
    fillers = table.cells.loc[table.cells["condition"] == FILLER, "item"].to_numpy()
    random = np.random.RandomState(spec.seed)
    lists: list[pd.DataFrame] = []
    for _ in range(spec.orders):
        # Each critical item goes somewhere in a block of its own, and each two in a row differ in
        # condition, so that neither items nor conditions bunch up.
        blocks = np.array_split(random.permutation(fillers), len(items))
        places = [random.randint(len(block) + 1) for block in blocks]
        versions = np.concatenate([random.permutation(2) for _ in items[::2]])
        design = list(zip(random.permutation(items), blocks, places, versions, strict=False))
        for swap, direction in product((0, 1), (1, -1)):
            keys = []
            for item, block, place, version in design:
                trials = [(filler, FILLER) for filler in block]
                keys += [*trials[:place], (item, spec.conditions[version ^ swap]), *trials[place:]]
            lists.append(
                cells.loc[keys[::direction]].reset_index().assign(list=str(len(lists) + 1))
            )
    return pd.concat(lists, ignore_index=True)


def confounded_lists(trials: pd.DataFrame) -> list[str]:
    """Lists in which one condition tends to come before the other, or is alone."""
    return [
        name
        for name, rows in trials[trials["order"] > 0].groupby("list", sort=False)
        if rows["condition"].nunique() < 2
        or abs(np.corrcoef(pd.factorize(rows["condition"])[0], rows["order"])[0, 1])
        > max(_CONFOUNDED, 2.5 / len(rows) ** 0.5)
    ]

"""The lists of a trial-order experiment: built from items and fillers, or taken as they are."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from simreader.core import Frozen, SimreaderError
from simreader.materials.datasets import read_materials
from simreader.materials.stimuli import COLUMNS, check_items, require_conditions
from simreader.materials.tables.user_table import UserTable

from .plan import FILLER, Lists
from .regions import find_region

_LIST_COLUMNS = ("list", "trial")  # A table has these if its lists are ready-made.

# Among 40 items in random order, chance seldom correlates condition and order this strongly.
_CONFOUNDING_CORRELATION = 0.4
# Among fewer, a correlation must also lie this many standard errors from 0.
_CONFOUNDING_STANDARD_ERRORS = 2.5


class _Block(Frozen):
    """A stretch of a list holds one critical item among some fillers."""

    item: str
    fillers: Sequence[str]
    fillers_before: int  # how many of them come before the item
    condition_index: int  # 0 or 1, for the item's condition in the first of the two assignments


def read_lists(spec: Lists) -> pd.DataFrame:
    """Return a row for each trial. `order` counts the critical items, and is 0 for a filler."""
    trials, _ = read_lists_and_extra_columns(spec)
    return trials


def read_lists_and_extra_columns(spec: Lists) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the trials of `read_lists`, and the user's further columns with a row for each."""
    table = read_materials(spec.stimuli, COLUMNS, _LIST_COLUMNS)
    _check_sentences(table, spec)
    extra_columns = table.extra_columns([*COLUMNS, *_LIST_COLUMNS])
    # Either way, each trial keeps the index of the table's row that it comes from.
    rows = _ready_made_lists(table) if "list" in table.cells else _build_lists(table, spec)

    trials = rows[["list", *COLUMNS]].reset_index(drop=True)
    is_critical = trials["condition"] != FILLER
    trials["trial"] = trials.groupby("list", sort=False).cumcount() + 1
    trials["order"] = is_critical.groupby(trials["list"], sort=False).cumsum().where(is_critical, 0)
    return trials, extra_columns.loc[rows.index].reset_index(drop=True)


def confounded_lists(trials: pd.DataFrame) -> list[str]:
    """Return the lists in which one condition tends to come before the other, or is alone."""
    critical = trials[trials["order"] > 0]
    return [name for name, rows in critical.groupby("list", sort=False) if _is_confounded(rows)]


def _is_confounded(critical: pd.DataFrame) -> bool:
    if critical["condition"].nunique() < 2:
        return True
    condition_codes, _ = pd.factorize(critical["condition"])
    correlation = np.corrcoef(condition_codes, critical["order"])[0, 1]
    by_chance = _CONFOUNDING_STANDARD_ERRORS / math.sqrt(len(critical))
    return abs(correlation) > max(_CONFOUNDING_CORRELATION, by_chance)


def _check_sentences(table: UserTable, spec: Lists) -> None:
    """Refuse repeated items, unknown conditions, and critical sentences without a whole region."""
    cells = table.cells
    check_items(table, within=["list"] if "list" in cells else [], unmarked=[FILLER])
    table.refuse(
        ~cells["condition"].isin([*spec.conditions, FILLER]),
        f"the condition '{{condition}}' is neither `{FILLER}` nor one of the study's `conditions`.",
    )
    for row, sentence in cells.loc[cells["condition"] != FILLER, "sentence"].items():
        if len(find_region(sentence, spec.region).region) < spec.region:
            message = f"the sentence ends before a region of {spec.region} words does."
            raise table.error(row, message)


def _ready_made_lists(table: UserTable) -> pd.DataFrame:
    """Return the table's rows list by list, in the order of `trial` if there is such a column."""
    cells = table.cells
    table.refuse(cells["list"] == "", "`list` is empty.")
    if "trial" in cells:
        cells = cells.assign(trial=table.whole_numbers("trial"))
        table.refuse(cells.duplicated(["list", "trial"]), "list {list} has a second trial {trial}.")
        cells = cells.sort_values("trial", kind="stable")
    if (cells["condition"] == FILLER).all():
        raise SimreaderError(f"{table.name} has only fillers.")
    return pd.concat([rows for _, rows in cells.groupby("list", sort=False)])


def _build_lists(table: UserTable, spec: Lists) -> pd.DataFrame:
    """Return four lists for each random order: two assignments of conditions in two directions."""
    require_conditions(table, list(spec.conditions))
    cells = table.cells
    items = cells.loc[cells["condition"] == spec.conditions[0], "item"].to_numpy()
    fillers = cells.loc[cells["condition"] == FILLER, "item"].to_numpy()
    row_of = {
        (item, condition): row for row, item, condition in cells[["item", "condition"]].itertuples()
    }
    random = np.random.RandomState(spec.seed)
    lists: list[pd.DataFrame] = []
    for _ in range(spec.orders):
        blocks = _draw_blocks(items, fillers, random)
        for conditions in (spec.conditions, spec.conditions[::-1]):
            forwards = [row_of[trial] for trial in _trials_in(blocks, conditions)]
            for rows in (forwards, forwards[::-1]):
                lists.append(cells.loc[rows].assign(list=str(len(lists) + 1)))
    return pd.concat(lists)


def _draw_blocks(
    items: np.ndarray, fillers: np.ndarray, random: np.random.RandomState
) -> list[_Block]:
    """Draw one order of the items and fillers.

    Each critical item goes somewhere in a block of its own, and the blocks come in pairs that
    differ in condition, so that neither items nor conditions bunch up.
    """
    # A seed's lists depend on the order of these four draws.
    filler_groups = np.array_split(random.permutation(fillers), len(items))
    fillers_before = [random.randint(len(group) + 1) for group in filler_groups]
    pair_count = math.ceil(len(items) / 2)
    condition_indices = np.concatenate([random.permutation(2) for _ in range(pair_count)])
    shuffled_items = random.permutation(items)
    return [
        _Block(
            item=item,
            fillers=list(filler_groups[index]),
            fillers_before=fillers_before[index],
            condition_index=condition_indices[index],
        )
        for index, item in enumerate(shuffled_items)
    ]


def _trials_in(blocks: list[_Block], conditions: Sequence[str]) -> list[tuple[str, str]]:
    """Return the item and the condition of each trial, in order."""
    trials = []
    for block in blocks:
        block_trials = [(filler, FILLER) for filler in block.fillers]
        block_trials.insert(block.fillers_before, (block.item, conditions[block.condition_index]))
        trials.extend(block_trials)
    return trials

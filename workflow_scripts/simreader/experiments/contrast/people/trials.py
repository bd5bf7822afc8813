"""Reads one table of people's trials, and gives each row its group, its cell and its region."""

from dataclasses import replace

import pandas as pd

from simreader.core import Frozen, SimreaderError, suggestion
from simreader.experiments.effect_tables import (
    Category,
    Dropped,
    Omission,
    rename_clashing_columns,
)
from simreader.materials.reading_times.readers import tell_groups_apart, with_readers
from simreader.materials.reading_times.trial_table import read_trial_table
from simreader.materials.reading_times.trimming import check_trimming
from simreader.materials.stimuli import read_items
from simreader.materials.tables.sheets import unify_spellings
from simreader.materials.tables.user_table import MISSING, UserTable, without_decimal_zero

from ..factors.cells import has_column, levels_of_rows
from .coding import condition_codes
from .regions import Places, locate_times, what_has_one_time
from .specs import TRIAL_COLUMNS, PeopleEffects, ReaderGroup

# For each value of `per`, the columns that tell apart the times of one trial.
_COLUMNS_WITHIN_TRIAL = {"trial": [], "region": ["region"], "word": ["position"]}


class Trials(Frozen):
    """Trials are all rows of one table of people, with fillers and words outside the regions."""

    table: UserTable  # the file's own cells, from which the measures are read
    rows: pd.DataFrame  # whom and what each row is of, with the user's other columns
    is_critical: pd.Series  # whether a row's condition is one of the design's
    places: Places
    scores: list[str]  # the numeric columns that describe the readers
    warnings: Dropped


def read_trials(spec: PeopleEffects, group: ReaderGroup) -> Trials:
    """Read and check a group's table."""
    table = read_trial_table(group.times, required=["reader", "item"])
    of_readers: list[str] = []
    if group.readers:
        groups = [group.groups] if group.groups else []
        table, of_readers = with_readers(table, group.readers, groups)
    people: pd.Series | str = group.label
    if group.groups:
        people = _read_groups(table, group.groups)
        table = tell_groups_apart(table, group.groups)
    warnings = [
        Omission(what=what, why=why, category=Category.WARNING) for what, why in table.warnings
    ]

    table = _with_conditions(spec, table)
    design = _design_columns(spec, group, table)
    is_critical = design.iloc[:, 0].notna()
    per = what_has_one_time(group, table, is_critical)
    _refuse_repeated_times(table, is_critical, _COLUMNS_WITHIN_TRIAL[per])
    places = locate_times(group, table, per, is_critical)

    rows = pd.DataFrame(
        {"people": people, "language": group.language, **table.cells[TRIAL_COLUMNS]}
    )
    rows = rows.assign(region=places.region, **design.drop(columns="condition", errors="ignore"))
    users_columns, renamings = _users_columns(spec, group, table, rows, per)
    rows = rows.join(users_columns)
    check_trimming(rows, group.trimming, table.name)
    limited = [column for column, _ in (*group.trimming.below, *group.trimming.above)]
    numbers = rows.select_dtypes("number")
    return Trials(
        table=table,
        rows=rows,
        is_critical=is_critical,
        places=places,
        scores=[name for name in dict.fromkeys([*of_readers, *limited]) if name in numbers],
        warnings=[*warnings, *renamings],
    )


def _read_groups(table: UserTable, column: str) -> pd.Series:
    table.require(column)
    table.refuse(table.cells[column].str.casefold().isin(MISSING), f"`{column}` is empty.")
    table.cells[column] = without_decimal_zero(table.cells[column])
    unify_spellings(table, column, merge=True)
    return table.cells[column]


def _with_conditions(spec: PeopleEffects, table: UserTable) -> UserTable:
    """Return the table with conditions in lower case. The factors' columns can stand for them."""
    cells = table.cells
    if (
        "condition" not in cells
        and spec.factors
        and all(has_column(cells, f) for f in spec.factors)
    ):
        names = [factor.name for factor in spec.factors]
        cells = cells.assign(condition=cells[names].agg("_".join, axis=1))
    if "condition" not in cells:
        raise SimreaderError(f"{table.name} has no column `condition`. Map yours with `columns:`.")
    table.refuse(cells["condition"] == "", "`condition` is empty.")
    conditions = _tidy_conditions(cells["condition"], list(dict(spec.weights)))
    return replace(table, cells=cells.assign(condition=conditions))


def _tidy_conditions(given: pd.Series, conditions: list[str]) -> pd.Series:
    """Ignore case. Ignore a final stop and full-width letters too, if only that gives a match."""
    lowered = given.str.casefold()
    tidied = lowered.str.normalize("NFKC").str.rstrip(".")
    needs_tidying = ~lowered.isin(conditions) & tidied.isin(conditions)
    return lowered.mask(needs_tidying, tidied)


def _design_columns(spec: PeopleEffects, group: ReaderGroup, table: UserTable) -> pd.DataFrame:
    """Return the factors' levels and then the effect's codes, which rows outside them lack."""
    cells = table.cells
    design = pd.DataFrame(index=cells.index)
    if spec.factors:
        design = levels_of_rows(
            _with_factors_of_items(spec, group, cells), spec.factors, table.name
        )
    if spec.weights:
        present = cells["condition"][design.notna().all(axis=1)].unique()
        for condition, _ in spec.weights:
            if condition not in set(present):
                advice = suggestion(condition, present)
                raise SimreaderError(
                    f"{table.name}: no row has the condition '{condition}'. {advice}"
                )
        codes = condition_codes(dict(spec.weights)).reindex(cells["condition"])
        design = design.join(codes.set_axis(cells.index))
    return design


def _with_factors_of_items(
    spec: PeopleEffects, group: ReaderGroup, cells: pd.DataFrame
) -> pd.DataFrame:
    """Add the factors' columns that only the table of items has."""
    lacking = [factor for factor in spec.factors if not has_column(cells, factor)]
    if not (lacking and group.stimuli):
        return cells
    items = read_items(group.stimuli).cells
    names = [factor.name for factor in lacking if has_column(items, factor)]
    levels = cells[["item", "condition"]].join(
        items.set_index(["item", "condition"])[names], on=["item", "condition"]
    )
    return cells.assign(**levels[names].fillna(""))


def _refuse_repeated_times(
    table: UserTable, is_critical: pd.Series, within_trial: list[str]
) -> None:
    """Refuse a second time for one reader at one place. The table fills in the message's braces."""
    for name in within_trial:
        if name not in table.cells:
            raise SimreaderError(f"{table.name} has no column `{name}`. Map yours with `columns:`.")
    is_repeated = table.cells.duplicated([*TRIAL_COLUMNS, *within_trial])
    place = "".join(f"{name} {{{name}}} of " for name in within_trial)
    message = "reader {reader} has a second time for " + place + "item {item} as '{condition}'."
    if not within_trial:
        message += " Keep only the measured region's, or give each a `region` or a `position`."
    table.refuse(is_repeated & is_critical, message)


def _users_columns(
    spec: PeopleEffects, group: ReaderGroup, table: UserTable, rows: pd.DataFrame, per: str
) -> tuple[pd.DataFrame, Dropped]:
    """Return the user's other columns, and a warning for each that had to be renamed."""
    used = [*TRIAL_COLUMNS, "rt", *_COLUMNS_WITHIN_TRIAL[per]]
    used += [factor.name for factor in spec.factors]
    if per == "word":
        used.append("region")  # The items' brackets say what the regions are.
    if group.groups == "people":
        used.append("people")
    reserved = [*rows.columns, "log_rt"]
    if spec.has_measures:
        reserved.append("measure")
    if group.residual:
        reserved.append("residual_rt")
    return rename_clashing_columns(table.extra_columns(used), reserved)

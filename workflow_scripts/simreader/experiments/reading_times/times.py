"""Reads reading times, and checks them against the words that were read.

A time belongs to a *unit*. That is a `zone`, which is a word's number within its passage, or a
`region` of one or more words.
"""

from collections.abc import Iterator

import pandas as pd

from simreader.core import SimreaderError
from simreader.materials.reading_times.eye_measures import (
    eye_measure,
    measure_column,
    skipped_in_first_pass,
)
from simreader.materials.reading_times.readers import with_readers
from simreader.materials.stimuli import bare_letters
from simreader.materials.tables.sheets import unify_spellings
from simreader.materials.tables.user_table import UserTable

from .column_names import PASSAGE_KEY, SKIPPED
from .specs import Materials
from .times_table import place_column, read_times_table

# Natural Stories has one spelling in its text and another in some files of times.
_RESPELLINGS = {"peaked": "peeked"}


def read_times(materials: Materials, words: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """Return a row for each time of each measure, and the unit: `zone` or `region`."""
    return place_times(read_times_table(materials.times), materials, words)


def place_times(
    table: UserTable, materials: Materials, words: pd.DataFrame
) -> tuple[pd.DataFrame, str]:
    """Return what `read_times` does, for a table that has been read already."""
    column = place_column(table, materials.times)
    if materials.readers:
        table, _ = with_readers(table, materials.readers, materials.groups)
    table.require(*materials.groups)
    for group in materials.groups:
        unify_spellings(table, group, merge=True)
    has_conditions = bool((words["condition"] != "").any())
    if has_conditions and "condition" not in table.cells:
        raise SimreaderError(f"{table.name} needs a column `condition`, since the text has one.")

    places = table.whole_numbers(column)
    is_by_region = column == "region" or _numbers_are_regions(table, materials, places, words)
    unit = "region" if is_by_region else "zone"
    key = [*PASSAGE_KEY, unit]
    times = pd.DataFrame(
        {
            "item": table.cells["item"],
            "condition": table.cells["condition"].str.casefold() if has_conditions else "",
            "rt": 0.0,  # keeps the column's place until each measure fills it
            unit: places,
        }
    )
    if "reader" in table.cells:
        times["reader"] = table.cells["reader"]

    # `UserTable.refuse` fills in this template from the cells of the faulty row.
    place_template = f"{column} {{{column}}} of item {{item}}"
    if has_conditions:
        place_template += " in '{condition}'"
    _check_one_time_each(table, times[key], materials.groups, place_template)
    if unit == "zone" and "word" not in table.cells:
        _check_not_regions(table, times, words)
    text_of_units = words.groupby(key)["word"].agg(" ".join)
    _check_words(table, times.join(text_of_units, on=key)["word"], place_template)

    if "trial" in table.cells:
        times["trial"] = table.whole_numbers("trial")
    times = _join_user_columns(times, table, materials, has_conditions)
    # The shift moves a time at one end of each passage out of the text.
    times[unit] += materials.shift
    times = times[times.set_index(key).index.isin(text_of_units.index)]
    return pd.concat(_times_by_measure(times, table, materials)), unit


def _numbers_are_regions(
    table: UserTable, materials: Materials, places: pd.Series, words: pd.DataFrame
) -> bool:
    """Say whether the times are of regions, where the table does not say what its numbers count.

    That is so for numbered columns, and for cells that hold several words.
    """
    has_phrases = "word" in table.cells and table.cells["word"].str.contains(" ").any()
    if not (has_phrases or materials.from_times or materials.times.arrangement.wide):
        return False
    last_region = words["region"].max()
    has_regions = (words["region"] < words["zone"]).any() and last_region > 1
    return bool(has_regions and places.max() <= last_region)


def _check_one_time_each(
    table: UserTable, units: pd.DataFrame, groups: tuple[str, ...], place_template: str
) -> None:
    """Refuse a time that belongs to no reader or group, or that one of them has twice."""
    cells = table.cells
    reader_columns = [column for column in dict.fromkeys(["reader", *groups]) if column in cells]
    for column in reader_columns:
        table.refuse(cells[column] == "", f"`{column}` is empty.")
    if "reader" in cells:
        message = f"reader {{reader}} has a second time for {place_template}."
    else:
        message = (
            f"there is a second time for {place_template}. If these are several readers' times, "
            "name their column with `columns: {{reader: ...}}`."
        )
    readers = cells[[column for column in reader_columns if column not in units]]
    table.refuse(units.join(readers).duplicated(), message)


def _check_not_regions(table: UserTable, times: pd.DataFrame, words: pd.DataFrame) -> None:
    """Refuse positions that look like the numbers of regions.

    Those are valid positions of words too, but they never pass the number of regions.
    """
    sizes = words.groupby(PASSAGE_KEY)[["zone", "region"]].max()
    last_timed = times.groupby(PASSAGE_KEY)["zone"].max().rename("last_timed")
    sizes = sizes.join(last_timed, how="inner")
    has_regions = (sizes["region"] < sizes["zone"]).any() and sizes["region"].max() > 1
    if has_regions and (sizes["last_timed"] <= sizes["region"]).all():
        raise SimreaderError(
            f"{table.name}: no `position` is past its item's last region. If these are regions, "
            "map their column with `columns: {region: ...}`. If they are words, add a column "
            "`word`."
        )


def _check_words(table: UserTable, words_in_text: pd.Series, place_template: str) -> None:
    """Refuse a time whose place the text lacks, or whose word is not the text's at that place."""
    table.refuse(words_in_text.isna(), f"the text has no {place_template}. Counting starts at 1.")
    if "word" not in table.cells:
        return
    pairs = pd.DataFrame({"in_times": table.cells["word"], "in_text": words_in_text})
    for row, in_times, in_text in pairs.drop_duplicates().itertuples():
        if _comparable_spelling(in_times) != _comparable_spelling(in_text):
            raise table.error(
                row,
                f"the word is '{in_times}', but the text has '{in_text}' there. "
                "Are the times shifted, or by `region`?",
            )


def _comparable_spelling(word: str) -> str:
    letters = bare_letters(word)
    return _RESPELLINGS.get(letters, letters)


def _join_user_columns(
    times: pd.DataFrame, table: UserTable, materials: Materials, has_conditions: bool
) -> pd.DataFrame:
    """Add the table's further columns, with `own_` before any name that is taken."""
    # Only the column of places is used up. Beside `position`, `zone` or `region` is the user's.
    used = ["item", "rt", "reader", place_column(table, materials.times), "word", "trial"]
    if has_conditions:
        used.append("condition")
    if materials.from_times:
        used.append("sentence")
    if materials.times.arrangement.wide:
        used.append("region")
    taken_names = {*times, SKIPPED}
    if materials.measures:
        taken_names.add("measure")
    new_names = {name: f"own_{name}" for name in taken_names}
    return times.join(table.extra_columns(used).rename(columns=new_names))


def _times_by_measure(
    times: pd.DataFrame, table: UserTable, materials: Materials
) -> Iterator[pd.DataFrame]:
    """Yield a copy of the rows for each measure, with that measure's values as `rt`."""
    columns = {name: measure_column(table, column) for name, column in materials.measures}
    if not columns:
        columns = {"": "rt"}  # A single measure has no name.
    for name, column in columns.items():
        values = table.numbers(column)
        table.refuse(values < 0, f"the time {{{column}}} is negative.")
        measure = eye_measure(materials.times, name, column)
        is_skipped = skipped_in_first_pass(table, materials.times, measure, columns.get("skip"))
        new_columns = {"rt": values}
        if name:
            new_columns["measure"] = name
        new_columns[SKIPPED] = is_skipped
        yield times.assign(**new_columns)


def is_binary(times: pd.DataFrame) -> bool:
    """Say whether the measure is 0 or 1, as skipping is, and so is no time at all."""
    return set(times["rt"].dropna().unique()) <= {0, 1}


def reader_trials(times: pd.DataFrame, file_name: str) -> pd.DataFrame:
    """Return the passages that each reader read, in that reader's order."""
    if not {"reader", "trial"} <= set(times):
        raise SimreaderError(
            f"{file_name} needs the columns `reader` and `trial` for `order: reader`."
        )
    trials = times[["reader", "trial", *PASSAGE_KEY]].drop_duplicates()
    _refuse_repeats(trials, ["trial"], "has two items as trial {trial}", file_name)
    _refuse_repeats(trials, PASSAGE_KEY, "has item {item} in two trials", file_name)
    return trials.sort_values(["reader", "trial"])


def _refuse_repeats(trials: pd.DataFrame, key: list[str], fault: str, file_name: str) -> None:
    repeats = trials[trials.duplicated(["reader", *key])]
    if not repeats.empty:
        trial = repeats.iloc[0]
        raise SimreaderError(
            f"{file_name}, row {trial.name}: reader {trial['reader']} {fault.format(**trial)}."
        )

"""Reading times, checked against the words that were read."""

from collections.abc import Iterator

import pandas as pd

from simreader.core import SimreaderError
from simreader.materials.reading_times.eye_measures import eye_measure, skipped_in_first_pass
from simreader.materials.stimuli import bare_letters
from simreader.materials.tables.sheets import unify_spellings
from simreader.materials.tables.user_table import UserTable

from .specs import Materials
from .times_table import measure_column, read_times_table, unit_column

SKIPPED = "skipped_at_first"
# Natural Stories has one spelling in its text and another in some files of times.
_RESPELLINGS = {"peaked": "peeked"}


def read_times(materials: Materials, words: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """A row for each time of each measure, and whether it is of a `zone` or of a `region`."""
    table = read_times_table(materials.times)
    cells, column = table.cells, unit_column(table, materials.times)
    table.require(*materials.groups)
    for name in materials.groups:
        unify_spellings(table, name, merge=True)
    if not (has_conditions := bool((words["condition"] != "").any())) or "condition" in cells:
        condition = cells["condition"].str.casefold() if has_conditions else ""
    else:
        raise SimreaderError(f"{table.name} needs a column `condition`, since the text has one.")
    places = table.whole_numbers(column)
    unit = "region" if column == "region" or _counts_regions(materials, places, words) else "zone"
    times = pd.DataFrame({"item": cells["item"], "condition": condition, "rt": 0.0, unit: places})
    key = ["item", "condition", unit]
    for name in (each for each in ("reader", *materials.groups) if each in cells):
        table.refuse(cells[name] == "", f"`{name}` is empty.")
    if "reader" in cells:
        times["reader"] = cells["reader"]
    place = f"{column} {{{column}}} of item {{item}}" + (
        " in '{condition}'" if has_conditions else ""
    )
    readers = [*["reader"] * ("reader" in cells), *(c for c in materials.groups if c not in key)]
    table.refuse(
        times[key].join(cells[list(dict.fromkeys(readers))]).duplicated(),
        f"reader {{reader}} has a second time for {place}."
        if "reader" in times
        else f"there is a second time for {place}. If these are several readers' times, name "
        "their column with `columns: {{reader: ...}}`.",
    )
    if unit == "zone" and "word" not in cells:
        _check_not_regions(table, times, words)
    shown = words.groupby(key)["word"].agg(" ".join)
    _check_words(table, times.join(shown, on=key)["word"], place)
    if "trial" in cells:
        times["trial"] = table.whole_numbers("trial")
    # `zone` can be the user's own beside `position`, and so can `region`.
    used = ["item", "rt", "reader", column, "word", "trial", *["condition"] * has_conditions]
    used += ["sentence"] * materials.from_times + ["region"] * bool(
        materials.times.arrangement.wide
    )
    own = table.extra_columns(used)
    ours = {*times, SKIPPED, *["measure"] * bool(materials.measures)}
    times = times.join(own.rename(columns=lambda name: f"own_{name}" if name in ours else name))

    times[unit] += materials.shift
    times = times[times.set_index(key).index.isin(shown.index)]
    return pd.concat(times.assign(**each) for each in _measures(materials, table)), unit


def _counts_regions(materials: Materials, places: pd.Series, words: pd.DataFrame) -> bool:
    """Numbered columns, and cells that hold several words, do not say what their numbers count."""
    is_open = materials.from_times or materials.times.arrangement.wide
    has_regions = (words["region"] < words["zone"]).any() and words["region"].max() > 1
    return bool(is_open and has_regions and places.max() <= words["region"].max())


def _measures(materials: Materials, table: UserTable) -> Iterator[dict[str, object]]:
    columns = {name: measure_column(table, given) for name, given in materials.measures}
    for name, column in (columns or {"": "rt"}).items():
        table.refuse((values := table.numbers(column)) < 0, f"the time {{{column}}} is negative.")
        measure = eye_measure(materials.times, name, column)
        skipped = skipped_in_first_pass(table, materials.times, measure, columns.get("skip"))
        if name:
            yield {"rt": values, "measure": name, SKIPPED: skipped}
        else:
            yield {"rt": values, SKIPPED: skipped}


def _check_not_regions(table: UserTable, times: pd.DataFrame, words: pd.DataFrame) -> None:
    """Region numbers are valid word positions too, but they never pass the number of regions."""
    items = ["item", "condition"]
    sizes = words.groupby(items)[["zone", "region"]].max()
    sizes = sizes.join(times.groupby(items)["zone"].max().rename("last"), how="inner")
    if (
        (sizes["last"] <= sizes["region"]).all()
        and (sizes["region"] < sizes["zone"]).any()
        and sizes["region"].max() > 1
    ):
        raise SimreaderError(
            f"{table.name}: no `position` is past its item's last region. If these are regions, "
            "map their column with `columns: {region: ...}`. If they are words, add a column "
            "`word`."
        )


def _check_words(table: UserTable, shown: pd.Series, place: str) -> None:
    table.refuse(shown.isna(), f"the text has no {place}. Counting starts at 1.")
    if "word" not in table.cells:
        return

    def letters(word: str) -> str:
        bare = bare_letters(word)
        return _RESPELLINGS.get(bare, bare)

    pairs = pd.DataFrame({"given": table.cells["word"], "shown": shown}).drop_duplicates()
    for row, given, expected in pairs.itertuples():
        if letters(given) != letters(expected):
            message = f"the word is '{given}', but the text has '{expected}' there."
            raise table.error(row, f"{message} Are the times shifted, or by `region`?")


def reader_trials(times: pd.DataFrame, name: str) -> pd.DataFrame:
    """The items that each reader read, in their order."""
    if not {"reader", "trial"} <= set(times):
        raise SimreaderError(f"{name} needs the columns `reader` and `trial` for `order: reader`.")
    trials = times[["reader", "trial", "item", "condition"]].drop_duplicates()
    for key, fault in (
        (["trial"], "has two items as trial {trial}"),
        (["item", "condition"], "has item {item} in two trials"),
    ):
        for row, each in trials[trials.duplicated(["reader", *key])].iterrows():
            raise SimreaderError(
                f"{name}, row {row}: reader {each['reader']} {fault.format(**each)}."
            )
    return trials.sort_values(["reader", "trial"])

"""What readers read, word by word, and their times joined to it."""

import re

import pandas as pd

from simreader.core import SimreaderError
from simreader.core.limits import check_sentence_length
from simreader.experiments import TableSpec
from simreader.materials.published import read_materials
from simreader.materials.sheets import UserTable

from .plan import Materials

# What Natural Stories and common software call our columns
_OTHER_NAMES = {"reader": ("workerid", "participant", "subject"), "position": ("zone",)}
_TEXT = ("item", "sentence", "condition", "story", "genre")
_OPTIONAL = ("rt", "reader", "condition", "position", "region", "word", "trial")
# Natural Stories has one spelling in its text and another in some files of times.
_RESPELLINGS = {"peaked": "peeked"}


def text_columns(sheet: TableSpec) -> pd.DataFrame:
    """The user's own columns, by the number of the sentence."""
    table = read_materials(sheet, _TEXT[:2], _TEXT[2:])
    return table.own_columns(_TEXT).set_axis(range(1, len(table.cells) + 1))


def read_words(sheet: TableSpec) -> pd.DataFrame:
    """A row for each word. `zone` and `region` count in an item, `position` in a sentence."""
    table = read_materials(sheet, _TEXT[:2], _TEXT[2:])
    defaults = {"condition": "", "story": "1", "genre": ""}
    cells = table.cells.assign(
        **{key: table.cells.get(key, each) for key, each in defaults.items()}
    )
    table.refuse(cells["story"] == "", "`story` is empty.")
    rows = []
    for number, (row, each) in enumerate(cells.iterrows(), 1):
        check_sentence_length(each["sentence"], f"{table.name}, row {row}")
        labels = each["item"], each["condition"].casefold(), each["story"], each["genre"], number
        regions = [region.split() for region in each["sentence"].split("|")]
        if not all(regions):
            raise table.error(row, "a region is empty. Put | between regions only.")
        rows += [(*labels, word, n == 0) for region in regions for n, word in enumerate(region)]
    columns = ["item", "condition", "story", "genre", "sentence", "word", "region"]
    words = pd.DataFrame(rows, columns=columns)
    by_item = words.groupby(["item", "condition"], sort=False)
    return words.assign(
        position=words.groupby("sentence").cumcount() + 1,
        zone=by_item.cumcount() + 1,
        region=by_item["region"].cumsum(),
    )


def read_times(materials: Materials, words: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The times, checked against the words, and whether each is of a `zone` or of a `region`."""
    table = read_materials(materials.times, ["item"], _OPTIONAL)
    cells = table.cells
    for ours, others in _OTHER_NAMES.items():
        for other in others:
            if ours not in cells and other in cells:
                cells.rename(columns={other: ours}, inplace=True)
    if "position" not in cells and "region" not in cells:
        raise SimreaderError(f"{table.name} needs a column `position` or `region`.")
    mapped = dict(materials.times.columns)
    by_word = "position" in cells and ("position" in mapped or "region" not in mapped)
    unit, column = ("zone", "position") if by_word else ("region", "region")
    if not (has_conditions := bool((words["condition"] != "").any())) or "condition" in cells:
        condition = cells["condition"].str.casefold() if has_conditions else ""
    else:
        raise SimreaderError(f"{table.name} needs a column `condition`, since the text has one.")

    times = pd.DataFrame({"item": cells["item"], "condition": condition, "rt": table.numbers("rt")})
    times[unit] = table.whole_numbers(column)
    table.refuse(times["rt"] < 0, "the time {rt} is negative.")
    key = ["item", "condition", unit]
    if "reader" in cells:
        table.refuse(cells["reader"] == "", "`reader` is empty.")
        times["reader"] = cells["reader"]
    place = f"{column} {{{column}}} of item {{item}}" + (
        " in '{condition}'" if has_conditions else ""
    )
    table.refuse(
        times.duplicated([*key, "reader"] if "reader" in times else key),
        f"reader {{reader}} has a second time for {place}."
        if "reader" in times
        else f"there is a second time for {place}. If these are several readers' times, name "
        "their column with `columns: {{reader: ...}}`.",
    )
    if by_word and "word" not in cells:
        _check_not_regions(table, times, words)
    shown = words.groupby(key)["word"].agg(" ".join)
    _check_words(table, times.join(shown, on=key)["word"], place)
    if "trial" in cells:
        times["trial"] = table.whole_numbers("trial")
    # `zone` can be the user's own beside `position`, and so can `region`.
    own = table.own_columns(
        ["item", "rt", "reader", column, "word", "trial", *["condition"] * has_conditions]
    )
    times = times.join(own.rename(columns=lambda name: f"own_{name}" if name in times else name))

    times[unit] += materials.shift
    return times[times.set_index(key).index.isin(shown.index)], unit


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
        bare = re.sub(r"[\W_]", "", word.casefold())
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

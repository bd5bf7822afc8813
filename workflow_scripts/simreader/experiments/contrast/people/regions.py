"""These functions find which of a contrast's regions each of people's times belongs to."""

import pandas as pd

from simreader.core import Frozen, SimreaderError, suggestion
from simreader.core.columns import column_name
from simreader.core.specs import TableSpec
from simreader.materials.reading_times.trial_table import word_spans
from simreader.materials.stimuli import bare_letters, parse_marks, read_items, require_conditions
from simreader.materials.tables.user_table import UserTable, without_decimal_zero

from .specs import TRIAL_COLUMNS, ReaderGroup

_STRETCH_COLUMNS = ["item", "condition", "first", "count"]


class Places(Frozen):
    """Places say where in its sentence each row's time was measured."""

    names: list[str]  # of the regions, in order. There are none if each trial has one time.
    region: pd.Series  # empty for a time outside all regions
    share: pd.Series  # how much of its region's words a row covers
    text: pd.Series  # what the reader saw, where that is known


def what_has_one_time(group: ReaderGroup, table: UserTable, is_critical: pd.Series) -> str:
    """Return `trial`, `region` or `word`, as the study says or else as the table shows."""
    if group.per:
        return group.per
    cells = table.cells
    if not cells[is_critical].duplicated(TRIAL_COLUMNS).any():
        return "trial"
    has_regions = "region" in cells and cells["region"][is_critical].ne("").any()
    if has_regions and (not group.stimuli or _has_a_column_for_each_region(group, table)):
        is_wide_by_word = bool(group.times.arrangement.wide) and "word" in cells
        return "word" if is_wide_by_word and not group.stimuli else "region"
    if "position" in cells:
        return "word"
    return "region" if has_regions else "trial"


def _has_a_column_for_each_region(group: ReaderGroup, table: UserTable) -> bool:
    """Say whether a wide table lists just as many columns of times as there are regions."""
    wide = group.times.arrangement.wide
    is_listed = bool(wide) and not any("#" in column for column in wide)
    return is_listed and len(wide) == len(_names_of_regions(group))


def locate_times(group: ReaderGroup, table: UserTable, per: str, is_critical: pd.Series) -> Places:
    """Return each row's region. Refuse a critical time that does not agree with the items."""
    cells = table.cells
    text = cells.get("word", pd.Series(None, cells.index, dtype=str))
    whole = pd.Series(1.0, cells.index)
    if per == "trial":
        region = pd.Series(group.region, cells.index, dtype=str)
        return Places(names=[], region=region, share=whole, text=text)
    if per == "word" and group.stimuli:
        return _locate_words(group, group.stimuli, table, is_critical)

    # Without items, each word is a region of its own, under its number.
    column = "position" if per == "word" else "region"
    given = without_decimal_zero(cells[column]).where(is_critical).replace("", None)
    names = _names_of_regions(group) or _in_reading_order(given, table)
    has_other_names = not set(map(column_name, names)) <= set(given)
    if per == "region" and has_other_names and _has_a_column_for_each_region(group, table):
        headers = map(column_name, group.times.arrangement.wide)
        given = given.map(dict(zip(headers, names, strict=True)))
    region = _match_region_names(table, given, names, column)
    # If the user numbers more regions than the items mark, their 1 is hardly the first brackets.
    if group.stimuli and not group.regions:
        table.refuse(
            region.isna() & is_critical,
            f"`region` is '{{region}}', and the items mark only {len(names)}. Name the marked "
            "ones in `regions`, and give yours those names with `recode`.",
        )
    return Places(names=names, region=region, share=whole, text=text)


def _names_of_regions(group: ReaderGroup) -> list[str]:
    """Return the study's names, or else the numbers of the items' brackets if there are items."""
    if group.regions or not group.stimuli:
        return list(group.regions)
    region_count = read_items(group.stimuli).cells["sentence"].iloc[0].count("[")
    return [str(number) for number in range(1, region_count + 1)]


def _in_reading_order(regions: pd.Series, table: UserTable) -> list[str]:
    """Return the distinct regions by their mean position, by their numbers, or as they come."""
    if "position" in table.cells:
        positions = table.numbers("position").groupby(regions, sort=False).mean()
        return list(positions.sort_values(kind="stable").index)
    names = list(regions.dropna().unique())
    return sorted(names, key=int) if all(name.isdecimal() for name in names) else names


def _match_region_names(
    table: UserTable, given: pd.Series, names: list[str], column: str
) -> pd.Series:
    """Translate the user's regions into the contrast's names, whatever their case."""

    # A sign tells the region -1 from the region 1, and `column_name` would drop it.
    def comparable(name: str) -> str:
        return name if name.lstrip("+-").isdecimal() else column_name(name.replace("+", " plus "))

    regions = given.map(comparable, na_action="ignore").map({comparable(n): n for n in names})
    present = set(regions)
    for name in names:
        if name not in present:
            closest = suggestion(name, given.dropna().unique())
            advice = "Give yours the contrast's names with `recode`."
            if column == "position":
                advice = "Without `stimuli`, `regions` lists the numbers of the measured words."
            elif "position" in table.cells and "word" not in table.cells:
                advice += " For a `wide` table, list one column for each region, in order."
            raise SimreaderError(f"{table.name}: `{column}` is never '{name}'. {closest} {advice}")
    return regions


def _locate_words(
    group: ReaderGroup, stimuli: TableSpec, table: UserTable, is_critical: pd.Series
) -> Places:
    """Find each time's words in the items. A time can be of several words that came at once."""
    names = _names_of_regions(group)
    items = read_items(stimuli)
    for condition in table.cells["condition"][is_critical].unique():
        require_conditions(items, [condition])
    sentences = items.cells.set_index(["item", "condition"])["sentence"]
    stretches = table.cells[["item", "condition"]].join(word_spans(table))[is_critical]
    described = [
        _describe_stretch(
            sentences.get((item, condition), ""), first=first, count=count, names=names
        )
        for item, condition, first, count in stretches.drop_duplicates().itertuples(index=False)
    ]
    index = pd.MultiIndex.from_frame(stretches.drop_duplicates())
    columns = ["text", "region", "share", "is_cut"]
    located = stretches.join(pd.DataFrame(described, index, columns), on=_STRETCH_COLUMNS)

    table.refuse(
        located["text"] == "",
        "the items have no word {position} in item {item} as '{condition}'. Counting starts at 1.",
    )
    if "word" in table.cells:
        table.refuse(
            located["text"].map(bare_letters) != table.cells["word"][is_critical].map(bare_letters),
            "'{word}' is not word {position} of item {item} as '{condition}'.",
        )
        table.refuse(
            located["is_cut"],
            "readers saw '{word}' at once, and in item {item} as '{condition}' a region begins or "
            "ends within it. Mark all of these words, or none.",
        )
    located = located.reindex(table.cells.index)
    text = table.cells.get("word", located["text"])
    return Places(names=names, region=located["region"], share=located["share"], text=text)


def _describe_stretch(
    sentence: str, *, first: int, count: int, names: list[str]
) -> tuple[str, str | None, float, bool]:
    """Return some words' text, their region, their share of it, and whether its edge cuts them."""
    marked = parse_marks(sentence)
    positions = set(range(first, first + count))
    if first < 1 or max(positions) > len(marked.shown):
        return "", None, 1.0, False
    text = " ".join(marked.shown[first - 1 : first - 1 + count])
    for name, region in zip(names, marked.region_positions, strict=False):
        if positions.intersection(region):
            return text, name, count / len(region), not positions.issubset(region)
    return text, None, 1.0, False

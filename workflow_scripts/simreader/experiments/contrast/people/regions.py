"""Finds which of a contrast's regions each of people's times belongs to."""

import pandas as pd

from simreader.core import SimreaderError, suggestion
from simreader.core.columns import column_name
from simreader.materials.stimuli import bare_letters, parse_marks, read_items
from simreader.materials.tables.user_table import UserTable

from .plan import Readers

SKIPPED = "skipped_at_first"
_TRIAL = ["reader", "item", "condition"]


def in_regions(group: Readers, table: UserTable, trials: pd.DataFrame) -> pd.DataFrame:
    """With a column `region`, which is empty outside them."""
    assert group.stimuli
    items = read_items(group.stimuli).cells.set_index(_TRIAL[1:])["sentence"]
    names = list(group.regions) or [str(n + 1) for n in range(items.iloc[0].count("["))]
    if group.per == "word":
        return _summed(table, trials, items, names)
    given = table.cells["region"].str.removesuffix(".0").map(column_name)
    regions = given.map({column_name(name): name for name in names})
    advice = "Give yours the contrast's names with `recode`."
    for name in (each for each in names if each not in set(regions)):
        raise SimreaderError(
            f"{table.name}: `region` is never '{name}'. {suggestion(name, given.unique())} {advice}"
        )
    if not group.regions:  # their 1 is then hardly the first pair of brackets
        table.refuse(
            regions.isna() & trials["contrast"].notna(),
            f"`region` is '{{region}}', and the items mark only {len(names)}. Name the marked "
            f"ones in `regions`. {advice}",
        )
    return trials.assign(region=regions)


def _summed(
    table: UserTable, trials: pd.DataFrame, items: pd.Series, names: list[str]
) -> pd.DataFrame:
    """A region's time is the sum over its words, and is missing if that of one of them is."""
    rows = []
    for key, marked in items.map(parse_marks).items():
        spans = zip(names, marked.region_positions, strict=False)
        owners = {place: (name, len(span)) for name, span in spans for place in span}
        rows += [(*key, n, w, *owners.get(n, (None, 1))) for n, w in enumerate(marked.shown, 1)]
    place = [*_TRIAL[1:], "position"]
    words = pd.DataFrame(rows, columns=[*place, "shown", "region", "size"]).set_index(place)
    found = trials.assign(position=table.whole_numbers("position")).join(words, on=place)
    table.refuse(
        found["shown"].isna() & trials["contrast"].notna(),
        "the items have no word {position} in item {item} as '{condition}'. Counting starts at 1.",
    )
    if "word" in table.cells:
        known = found["shown"].dropna()
        differs = known.map(bare_letters) != table.cells["word"][known.index].map(bare_letters)
        table.refuse(differs, "'{word}' is not word {position} of item {item} as '{condition}'.")
    inside = found.dropna(subset="region")
    regions = [inside[column] for column in [*_TRIAL, "region"]]
    found.loc[inside.index, SKIPPED] = inside[SKIPPED].groupby(regions).transform("any")
    times = inside["rt"].where(inside["rt"] > 0).groupby(regions)
    whole = times.transform("sum").where(times.transform("count") == inside["size"])
    found.loc[inside.index, "rt"] = whole
    is_repeat = found["region"].notna() & found.duplicated([*_TRIAL, "region"])
    return found.loc[~is_repeat, [*trials, "region"]]

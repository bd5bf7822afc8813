"""These functions find which of a contrast's regions each of people's times belongs to."""

import pandas as pd

from simreader.core import SimreaderError, suggestion
from simreader.core.columns import column_name
from simreader.materials.stimuli import bare_letters, parse_marks, read_items
from simreader.materials.tables.user_table import UserTable

from .specs import ReaderGroup

SKIPPED = "skipped_at_first"  # the column that marks the times of words skipped in the first pass
TRIAL_COLUMNS = ["reader", "item", "condition"]
_WORD_COLUMNS = ["item", "condition", "position"]


def assign_regions(group: ReaderGroup, table: UserTable, trials: pd.DataFrame) -> pd.DataFrame:
    """Return the trials with a column `region`, which is empty for a time outside all regions.

    `table` is the user's table of times, and `trials` has the same rows.
    """
    assert group.stimuli
    sentences = read_items(group.stimuli).cells.set_index(["item", "condition"])["sentence"]
    region_names = list(group.regions)
    if not region_names:
        region_count = sentences.iloc[0].count("[")
        region_names = [str(number) for number in range(1, region_count + 1)]
    if group.per == "word":
        word_times = _locate_words(table, trials, _words_of_items(sentences, region_names))
        return _sum_over_regions(word_times)[[*trials.columns, "region"]]
    return trials.assign(region=_match_region_names(group, table, trials, region_names))


def _match_region_names(
    group: ReaderGroup, table: UserTable, trials: pd.DataFrame, region_names: list[str]
) -> pd.Series:
    """Translate the user's column `region` into the contrast's names, whatever its case."""
    given = table.cells["region"].str.removesuffix(".0").map(column_name)
    regions = given.map({column_name(name): name for name in region_names})
    advice = "Give yours the contrast's names with `recode`."
    for name in region_names:
        if name not in set(regions):
            closest = suggestion(name, given.unique())
            raise SimreaderError(f"{table.name}: `region` is never '{name}'. {closest} {advice}")
    # If the user numbers more regions than the items mark, their 1 is hardly the first brackets.
    if not group.regions:
        table.refuse(
            regions.isna() & trials["contrast"].notna(),
            f"`region` is '{{region}}', and the items mark only {len(region_names)}. Name the "
            f"marked ones in `regions`. {advice}",
        )
    return regions


def _words_of_items(sentences: pd.Series, region_names: list[str]) -> pd.DataFrame:
    """Return each word as readers saw it, with its region and that region's number of words."""
    rows = []
    for (item, condition), sentence in sentences.items():
        marked = parse_marks(sentence)
        region_by_position = {}
        for name, positions in zip(region_names, marked.region_positions, strict=False):
            for position in positions:
                region_by_position[position] = (name, len(positions))
        for position, word in enumerate(marked.shown, 1):
            region, region_length = region_by_position.get(position, (None, 1))
            rows.append((item, condition, position, word, region, region_length))
    words = pd.DataFrame(rows, columns=[*_WORD_COLUMNS, "shown", "region", "region_length"])
    return words.set_index(_WORD_COLUMNS)


def _locate_words(table: UserTable, trials: pd.DataFrame, words: pd.DataFrame) -> pd.DataFrame:
    """Join each time to its word in the items. Refuse one whose word is missing or differs."""
    positions = table.whole_numbers("position")
    word_times = trials.assign(position=positions).join(words, on=_WORD_COLUMNS)
    table.refuse(
        word_times["shown"].isna() & trials["contrast"].notna(),
        "the items have no word {position} in item {item} as '{condition}'. Counting starts at 1.",
    )
    if "word" in table.cells:
        expected = word_times["shown"].dropna()
        given = table.cells["word"][expected.index]
        table.refuse(
            expected.map(bare_letters) != given.map(bare_letters),
            "'{word}' is not word {position} of item {item} as '{condition}'.",
        )
    return word_times


def _sum_over_regions(word_times: pd.DataFrame) -> pd.DataFrame:
    """Merge the rows of each trial's region into one, and keep those outside regions as they are.

    A region's time is missing if that of any of its words is, and it is skipped if any word is.
    """
    region_columns = [*TRIAL_COLUMNS, "region"]
    inside = word_times.dropna(subset="region")
    keys = [inside[column] for column in region_columns]
    times = inside["rt"].where(inside["rt"] > 0).groupby(keys)
    is_complete = times.transform("count") == inside["region_length"]

    summed = word_times.copy()
    summed.loc[inside.index, SKIPPED] = inside[SKIPPED].groupby(keys).transform("any")
    summed.loc[inside.index, "rt"] = times.transform("sum").where(is_complete)
    is_later_word = summed["region"].notna() & summed.duplicated(region_columns)
    return summed[~is_later_word]

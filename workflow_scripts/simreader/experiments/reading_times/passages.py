"""Reads the text that people read, from its own table or from the words in the table of times."""

import pandas as pd

from simreader.core import SimreaderError
from simreader.core.limits import check_sentence_length
from simreader.corpora.tokenise import split_sentences
from simreader.experiments import TableSpec
from simreader.materials.datasets import read_materials
from simreader.materials.tables.user_table import UserTable

from .column_names import PASSAGE_KEY
from .times_table import place_column, read_times_table

_REQUIRED_COLUMNS = ("item", "sentence")
_OPTIONAL_DEFAULTS = {"condition": "", "story": "1", "genre": ""}


def read_user_columns(sheet: TableSpec) -> pd.DataFrame:
    """Return the user's own columns of the text, indexed by the number of the sentence."""
    table = _read_text(sheet)
    user_columns = table.extra_columns([*_REQUIRED_COLUMNS, *_OPTIONAL_DEFAULTS])
    return user_columns.set_axis(range(1, len(table.cells) + 1))


def read_words(sheet: TableSpec, from_times: bool = False) -> pd.DataFrame:
    """Return a row for each word of the text.

    `sentence` counts within the whole text, `zone` and `region` within a passage, and `position`
    within a sentence. All start at 1.
    """
    table = _text_from_times(sheet) if from_times else _read_text(sheet)
    defaults = {name: text for name, text in _OPTIONAL_DEFAULTS.items() if name not in table.cells}
    sentences = table.cells.assign(**defaults)
    table.refuse(sentences["story"] == "", "`story` is empty.")

    rows = []
    for number, (row, cells) in enumerate(sentences.iterrows(), 1):
        check_sentence_length(cells["sentence"], table.place(row))
        labels = (cells["item"], cells["condition"].casefold(), cells["story"], cells["genre"])
        for region in cells["sentence"].split("|"):
            region_words = region.split()
            if not region_words:
                raise table.error(row, "a region is empty. Put | between regions only.")
            for index, word in enumerate(region_words):
                starts_region = index == 0
                rows.append((*labels, number, word, starts_region))

    # The column `region` marks the start of each region, until those marks are counted up.
    columns = ["item", "condition", "story", "genre", "sentence", "word", "region"]
    words = pd.DataFrame(rows, columns=columns)
    by_passage = words.groupby(PASSAGE_KEY, sort=False)
    return words.assign(
        position=words.groupby("sentence").cumcount() + 1,
        zone=by_passage.cumcount() + 1,
        region=by_passage["region"].cumsum(),
    )


def _read_text(sheet: TableSpec) -> UserTable:
    return read_materials(sheet, required=_REQUIRED_COLUMNS, optional=tuple(_OPTIONAL_DEFAULTS))


def _text_from_times(sheet: TableSpec) -> UserTable:
    """Put the sentences together from the words in a table of times.

    Where any cell holds several words, each cell is a region.
    """
    table = read_times_table(sheet)
    words = _distinct_words(table, place_column(table, sheet))
    has_regions = words["word"].str.contains(" ").any()
    separator = " | " if has_regions else " "
    needs_splitting = not has_regions and "sentence" not in table.cells

    # A run is a stretch of words with the same label in the column `sentence`, if there is one.
    run_numbers = (words["sentence"] != words["sentence"].shift()).cumsum()
    rows = []
    for (item, condition, _), run in words.groupby([*PASSAGE_KEY, run_numbers], sort=False):
        text = separator.join(run["word"])
        sentences = split_sentences(text) if needs_splitting else [text]
        for sentence in sentences:
            rows.append((run["row"].iloc[0], item, condition, sentence))
    cells = pd.DataFrame(rows, columns=["row", "item", "condition", "sentence"])
    return UserTable(name=table.name, cells=cells.set_index("row"), origin=table.origin)


def _distinct_words(table: UserTable, column: str) -> pd.DataFrame:
    """Return each word of a table of times once, in the text's order. `column` has its place."""
    cells = table.cells
    if "word" not in cells or (cells["word"] == "").all():
        raise SimreaderError(
            f"{table.name} has no words in a column `word`, so the experiment needs a `text`."
        )
    words = cells.reindex(columns=[*PASSAGE_KEY, "sentence", "word"], fill_value="")
    words = words.assign(
        place=table.whole_numbers(column),
        row=cells.index,
        condition=words["condition"].str.casefold(),
    )
    words = words[words["word"] != ""].drop_duplicates([*PASSAGE_KEY, "place"])
    table.refuse(words["word"].str.contains("|", regex=False), "'{word}' has a |. Give a `text`.")

    # The order of the rows is no guide, since it is that of whoever read first.
    words["item_number"] = pd.to_numeric(words["item"], errors="coerce")
    words = words.sort_values(["item_number", *PASSAGE_KEY, "place"])
    expected_places = words.groupby(PASSAGE_KEY).cumcount() + 1
    is_misplaced = words["place"] != expected_places
    if is_misplaced.any():
        row = is_misplaced.idxmax()
        raise table.error(
            row,
            f"item {cells['item'][row]} has {column} {words['place'][row]} where "
            f"{expected_places[row]} is due. Without a `text`, the times must have every word, "
            "counted from 1.",
        )
    return words

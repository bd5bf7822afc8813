"""What readers read, word by word."""

import pandas as pd

from simreader.core import SimreaderError
from simreader.core.limits import check_sentence_length
from simreader.corpora.tokenise import split_sentences
from simreader.experiments import TableSpec
from simreader.materials.datasets import read_materials
from simreader.materials.tables.user_table import UserTable

from .times_table import read_times_table, unit_column

_TEXT = ("item", "sentence", "condition", "story", "genre")


def text_columns(sheet: TableSpec) -> pd.DataFrame:
    """The user's own columns, by the number of the sentence."""
    table = read_materials(sheet, _TEXT[:2], _TEXT[2:])
    return table.extra_columns(_TEXT).set_axis(range(1, len(table.cells) + 1))


def read_words(sheet: TableSpec, from_times: bool = False) -> pd.DataFrame:
    """A row for each word. `zone` and `region` count in an item, `position` in a sentence."""
    table = _text_of_times(sheet) if from_times else read_materials(sheet, _TEXT[:2], _TEXT[2:])
    defaults = {"condition": "", "story": "1", "genre": ""}
    cells = table.cells.assign(
        **{key: table.cells.get(key, each) for key, each in defaults.items()}
    )
    table.refuse(cells["story"] == "", "`story` is empty.")
    rows = []
    for number, (row, each) in enumerate(cells.iterrows(), 1):
        check_sentence_length(each["sentence"], table.place(row))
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


def _text_of_times(sheet: TableSpec) -> UserTable:
    """A row for each sentence. Where a cell holds several words, each cell is a region."""
    table = read_times_table(sheet)
    cells, column = table.cells, unit_column(table, sheet)
    if "word" not in cells or (cells["word"] == "").all():
        raise SimreaderError(
            f"{table.name} has no words in a column `word`, so the experiment needs a `text`."
        )
    words = cells.reindex(columns=["item", "condition", "sentence", "word"], fill_value="")
    words = words.assign(place=table.whole_numbers(column), row=cells.index)
    words = words.assign(condition=words["condition"].str.casefold())[words["word"] != ""]
    words = words.drop_duplicates(["item", "condition", "place"])
    table.refuse(words["word"].str.contains("|", regex=False), "'{word}' has a |. Give a `text`.")
    # Not in the order of the rows, which is that of whoever read first.
    words["number"] = pd.to_numeric(words["item"], errors="coerce")
    words = words.sort_values(["number", "item", "condition", "place"])
    expected = words.groupby(["item", "condition"]).cumcount() + 1
    for row in words.index[words["place"] != expected]:
        raise table.error(
            row,
            f"item {cells['item'][row]} has {column} {words['place'][row]} where {expected[row]} "
            "is due. Without a `text`, the times must have every word, counted from 1.",
        )
    between, rows = " | " if words["word"].str.contains(" ").any() else " ", []
    runs = (words["sentence"] != words["sentence"].shift()).cumsum()
    for (item, condition, _), own in words.groupby(["item", "condition", runs], sort=False):
        whole = between.join(own["word"])
        is_cut = "sentence" in cells or between != " "
        for sentence in [whole] if is_cut else split_sentences(whole):
            rows.append((own["row"].iloc[0], item, condition, sentence))
    text = pd.DataFrame(rows, columns=["row", "item", "condition", "sentence"])
    return UserTable(table.name, text.set_index("row"), table.origin)

"""Takes an experiment's items from its trials, which repeat them for every reader."""

import re
from dataclasses import replace

import pandas as pd

from simreader.core import SimreaderError
from simreader.core.specs import TableSpec
from simreader.materials.datasets import is_plain_file
from simreader.materials.lab_formats.catalogue import program_of
from simreader.materials.reading_times.trial_table import TRIAL_TABLE_COLUMNS, read_trial_rows
from simreader.materials.tables.aliases import READER_COLUMNS, reader_column
from simreader.materials.tables.header import possible_headers
from simreader.materials.tables.item_layouts import by_condition, is_whole_experiment, lay_out_items
from simreader.materials.tables.sheets import names_in_file
from simreader.materials.tables.tagged_words import TAGS, join_tagged, split_tagged
from simreader.materials.tables.user_table import UserTable

_VERSION = ["item", "condition"]  # identifies one version of an item
_TAG_COLUMNS = ("region", "tag")
_ABOUT_A_READING = {*TRIAL_TABLE_COLUMNS, "file", "response", "correct_answer", "tag", TAGS}


def is_by_word(sheet: TableSpec) -> bool:
    """Say whether a table that is given as items has trials in it, word by word."""
    if not is_plain_file(sheet) or sheet.arrangement.conditions or sheet.arrangement.parts:
        return False
    mapped = names_in_file(sheet)
    item_columns = {mapped.get(column, column) for column in sheet.arrangement.item or ["item"]}
    verdicts = []
    for header in possible_headers(sheet.file, sheet.sheet):
        if program_of(header):
            verdicts.append(True)
        elif item_columns - {"file"} <= header:
            # A column that the study renames is no longer what its old name says.
            columns = header - {old for old, _ in sheet.arrangement.rename} | set(mapped)
            verdicts.append(_has_words(columns))
    # A workbook may have a sheet of items beside one of trials.
    return bool(verdicts) and all(verdicts)


def _has_words(columns: set[str]) -> bool:
    if "sentence" not in columns:
        return "word" in columns and not columns.isdisjoint(["position", "region", "zone"])
    has_readers = not columns.isdisjoint(READER_COLUMNS)
    return has_readers and {"word", "position", "rt"} <= columns


def read_items_from_words(sheet: TableSpec) -> UserTable:
    """Return a row for each trial, with the sentence that its words make and the targets marked."""
    selection = replace(sheet.arrangement, target=(), spillover=0, before=0)
    words = read_trial_rows(replace(sheet, arrangement=selection), required=_VERSION)
    cells = words.cells
    has_brackets = "sentence" in cells and cells["sentence"].str.contains("[", regex=False).any()
    if "sentence" in cells and ("word" not in cells or has_brackets):
        trials = replace(words, cells=_first_rows(cells).assign(**{TAGS: ""}))
    elif "word" in cells:
        trials = by_condition(words, _join_words)
    else:
        raise SimreaderError(
            f"{words.name} has trials, but no column `word` or `sentence` to take the items from. "
            "Map yours with `columns:`, or give a table of items."
        )
    if program := program_of({*cells, *names_in_file(sheet).values()}):
        targets = [target for _, target in sheet.arrangement.target]
        unwanted = [
            column
            for column in trials.cells.columns.difference([*targets, *_VERSION, "sentence"])
            if re.fullmatch(program.own_columns, column)
        ]
        trials = replace(trials, cells=trials.cells.drop(columns=unwanted))
    return lay_out_items(trials, sheet.arrangement)


def _first_rows(cells: pd.DataFrame) -> pd.DataFrame:
    """Return each trial's first row, with the columns that are the same on all of its rows."""
    key = [column for column in ("reader", *_VERSION) if column in cells]
    counts = cells.groupby(key).nunique().max()
    varying = counts.index[counts > 1].difference(["sentence"])
    return cells.drop_duplicates(key).drop(columns=varying)


def _join_words(table: UserTable) -> UserTable:
    """Put each version of an item together from its words, on which all readers must agree."""
    cells = table.cells
    if "position" in cells:
        positions = table.whole_numbers("position")
    else:
        key = [column for column in ("reader", *_VERSION) if column in cells]
        positions = cells.groupby(key).cumcount() + 1
    tags = next((cells[column] for column in _TAG_COLUMNS if column in cells), "")
    words = cells[[*_VERSION, "word"]].assign(position=positions, tag=tags)
    words = words[words["word"] != ""].drop_duplicates([*_VERSION, "position", "word"])
    table.refuse(
        words.duplicated([*_VERSION, "position"]),
        "item {item} as '{condition}' has '{word}' where an earlier trial has another word.",
    )
    words = words.sort_values("position", kind="stable")
    table.refuse(
        words["position"] != words.groupby(_VERSION).cumcount() + 1,
        "item {item} as '{condition}' lacks a word before '{word}', so its sentence is not known.",
    )
    sentences = {
        version: join_tagged(list(rows["word"]), list(rows["tag"]))
        for version, rows in words.groupby(_VERSION)
    }
    trials = _first_rows(cells[cells.set_index(_VERSION).index.isin(sentences)])
    joined = [sentences[version] for version in trials[_VERSION].itertuples(index=False, name=None)]
    return replace(table, cells=trials.assign(**pd.DataFrame(joined, index=trials.index)))


def merge_repeats(table: UserTable) -> UserTable:
    """Keep one of the rows that repeat an item's sentence. Any other repeat is refused later."""
    if not is_whole_experiment(table):
        return replace(table, cells=table.cells.drop_duplicates())
    cells = table.cells.fillna("")
    if TAGS in cells:
        # Marks between the stretches that readers saw are no part of a sentence.
        pairs = zip(cells["sentence"], cells[TAGS], strict=True)
        cells["sentence"] = [" ".join(split_tagged(*pair)[0]) for pair in pairs]
    table = by_condition(replace(table, cells=cells), _check_sentences)
    cells = table.cells
    return replace(table, cells=cells.drop_duplicates(_VERSION)[_columns_of_items(cells)])


def _check_sentences(table: UserTable) -> UserTable:
    """Refuse trials that have no marked word, or that disagree about an item."""
    cells = table.cells
    table.refuse(
        ~cells["sentence"].str.contains("[", regex=False),
        "no word is marked. Say with `target` which words are measured.",
    )
    shown = [column for column in ("context", "sentence") if column in cells]
    table.refuse(
        cells.drop_duplicates([*_VERSION, *shown]).duplicated(_VERSION),
        "item {item} as '{condition}' is '{sentence}', and was shown otherwise in an earlier row.",
    )
    return table


def _columns_of_items(cells: pd.DataFrame) -> list[str]:
    """Return the columns that describe items, and neither readers nor single readings."""
    is_of_item = cells.groupby(_VERSION).nunique().max() == 1
    if reader := reader_column(cells):
        by_reader = cells.groupby(reader).nunique().max()
        # What is the same in all of a reader's trials describes the reader.
        is_of_item &= by_reader.reindex(is_of_item.index, fill_value=1) > 1
    further = [name for name in is_of_item.index[is_of_item] if name not in _ABOUT_A_READING]
    context = ["context"] if "context" in cells else []
    return list(dict.fromkeys([*_VERSION, "sentence", *context, *further]))

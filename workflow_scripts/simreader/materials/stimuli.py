"""Reads and checks items: sentences in several conditions, with measured words in [brackets]."""

import re
from collections.abc import Sequence
from itertools import accumulate, product

import pandas as pd

from simreader.core import Frozen, SimreaderError, suggestion
from simreader.core.columns import column_name
from simreader.core.limits import check_sentence_length
from simreader.core.model_specs import Tokeniser
from simreader.core.specs import TableSpec
from simreader.corpora.tokenise import tokenise
from simreader.materials.datasets import read_materials
from simreader.materials.items_from_trials import is_by_word, merge_repeats, read_items_from_words
from simreader.materials.tables.user_table import UserTable

COLUMNS = ("item", "condition", "sentence")


class MarkedSentence(Frozen):
    """A sentence's words. What stands outside a bracket, as in `[drama].`, is a word of its own."""

    words: list[str]
    spaced: list[bool]  # whether each has a space before it
    regions: list[slice]  # of `words`, one for each pair of brackets

    @property
    def shown(self) -> list[str]:
        """Return the words as a reader sees them, between spaces: `drama.` is one."""
        text = ""
        for word, has_space in zip(self.words, self.spaced, strict=True):
            text += f" {word}" if has_space else word
        return text.split()

    @property
    def positions(self) -> list[int]:
        """Return, for each of `words`, the number from 1 of the shown word that it is part of."""
        return list(accumulate(int(has_space) for has_space in self.spaced))

    @property
    def region_positions(self) -> list[list[int]]:
        """Return the numbers of the shown words that each region touches."""
        return [sorted(set(self.positions[region])) for region in self.regions]


def parse_marks(sentence: str) -> MarkedSentence:
    """Split a sentence at spaces and brackets. Raise ValueError for a bracket that is faulty."""
    if "\n" in sentence:
        raise ValueError("the sentence has a line break. Is a quote left open?")
    # Every second piece is what stands between a pair of brackets.
    pieces = re.split(r"\[([^\[\]]*)\]", sentence)
    if any("[" in piece or "]" in piece for piece in pieces):
        raise ValueError("the brackets do not pair up.")
    if not all(piece.strip() for piece in pieces[1::2]):
        raise ValueError("there is nothing between the brackets.")

    words: list[str] = []
    spaced = []
    regions = []
    text_so_far = " "
    for number, piece in enumerate(pieces):
        first_word = len(words)
        for match in re.finditer(r"\S+", piece):
            words.append(match[0])
            spaced.append(match.start() > 0 or text_so_far[-1].isspace())
        text_so_far += piece
        if number % 2 == 1:
            regions.append(slice(first_word, len(words)))
    if tokenise(" ".join(words), Tokeniser()) != tokenise("".join(pieces), Tokeniser()):
        raise ValueError("a bracket stands inside a word. Put the whole word in brackets.")
    return MarkedSentence(words=words, spaced=spaced, regions=regions)


def read_sentences(sheet: TableSpec) -> UserTable:
    """Read the rows of a table of items, or take them from trials, and leave them unchecked."""
    if is_by_word(sheet):
        return merge_repeats(read_items_from_words(sheet))
    return merge_repeats(read_materials(sheet, COLUMNS, ["context"]))


def read_items(sheet: TableSpec) -> UserTable:
    """Read a table with one row for each item and condition. Conditions come in lower case.

    The table can also be that of people's trials, whose fillers are then left out.
    """
    table = read_sentences(sheet)
    check_items(table, within=[], unmarked=[])
    region_counts = table.cells["sentence"].str.count(r"\[")
    usual_count = region_counts.mode()[0]
    table.refuse(
        region_counts != usual_count,
        f"most sentences have {usual_count} regions in [brackets], and this has not.",
    )
    if "context" in table.cells:
        for row, context in table.cells["context"].items():
            check_sentence_length(context, table.place(row))
    return table


def check_items(table: UserTable, within: list[str], unmarked: list[str] | None) -> None:
    """Lower-case the conditions, and refuse repeated items and faulty brackets.

    An item may come again where the columns `within` differ. `unmarked` lists the conditions that
    need no brackets, and is None where brackets mean nothing.
    """
    cells = table.cells
    cells["condition"] = cells["condition"].str.casefold()
    is_repeated = cells.duplicated([*within, "item", "condition"])
    table.refuse(is_repeated, "item {item} is there twice as '{condition}'.")
    for row, condition, sentence in cells[["condition", "sentence"]].itertuples():
        check_sentence_length(sentence, table.place(row))
        if unmarked is None:
            continue
        try:
            marked = parse_marks(sentence)
        except ValueError as error:
            raise table.error(row, str(error)) from error
        if not marked.regions and condition not in unmarked:
            raise table.error(row, "no word is marked. Put the measured words in [brackets].")


def require_conditions(
    table: UserTable, conditions: Sequence[str], in_every_item: bool = True
) -> None:
    """Refuse a table unless every item, or else at least one, has all of these conditions."""
    cells = table.cells
    faults = dict(table.unusable)
    for condition in conditions:
        if condition in faults:
            raise SimreaderError(faults[condition])
        if condition not in set(cells["condition"]):
            advice = suggestion(condition, cells["condition"].unique())
            raise SimreaderError(f"{table.name}: no row has the condition '{condition}'. {advice}")
    lacking = lacking_conditions(cells, conditions)
    items = set(cells.loc[cells["condition"].isin(conditions), "item"])
    complete_items = items - {item for item, _ in lacking}
    if lacking and (in_every_item or not complete_items):
        item, condition = lacking[0]
        first_row = (cells["item"] == item).idxmax()
        raise table.error(first_row, f"item {item} lacks the condition '{condition}'.")


def lacking_conditions(cells: pd.DataFrame, conditions: Sequence[str]) -> list[tuple[str, str]]:
    """Return each item that has some of these conditions, with each one that it lacks."""
    used = cells[cells["condition"].isin(conditions)]
    present = set(zip(used["item"], used["condition"], strict=True))
    return [pair for pair in product(used["item"].unique(), conditions) if pair not in present]


def item_columns(table: UserTable) -> tuple[pd.DataFrame, list[str]]:
    """Return the user's other columns by item, and the names of those that vary within an item.

    One that varies becomes a column for each condition, such as `rating_control`.
    """
    cells = table.cells
    extra = table.extra_columns([*COLUMNS, "context"])
    by_item = extra.groupby(cells["item"], sort=False)
    varying = list(extra.columns[by_item.nunique().max() > 1])
    items = by_item.first().drop(columns=varying)
    for column, condition in product(varying, cells["condition"].unique()):
        name = column_name(f"{column} {condition}")
        if name in extra:
            name += "_"
        in_condition = cells["condition"] == condition
        items[name] = extra.loc[in_condition, column].set_axis(cells["item"][in_condition])
    return items, varying


def bare_letters(word: str) -> str:
    """Return a word's letters and digits, on which two files must agree to mean the same word."""
    return re.sub(r"[\W_]", "", word.casefold())

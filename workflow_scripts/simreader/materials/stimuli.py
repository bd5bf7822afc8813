"""Items: sentences in several conditions, with the measured words in [brackets]."""

import re
from collections.abc import Sequence
from itertools import accumulate, product

import pandas as pd

from simreader.core import Frozen, SimreaderError, suggestion
from simreader.core.limits import check_sentence_length
from simreader.core.model_specs import Tokeniser
from simreader.core.specs import TableSpec
from simreader.corpora.tokenise import tokenise
from simreader.materials.datasets import read_materials
from simreader.materials.tables.sheets import UserTable, column_name

COLUMNS = ("item", "condition", "sentence")


class Marked(Frozen):
    """A sentence's words. What stands outside a bracket, as in `[drama].`, is a word of its own."""

    words: list[str]
    spaced: list[bool]  # whether each has a space before it
    regions: list[slice]  # one for each pair of brackets

    @property
    def positions(self) -> list[int]:
        """The number of the word that each is a part of, as a reader sees them between spaces."""
        return list(accumulate(map(int, self.spaced)))

    @property
    def shown(self) -> list[str]:
        return "".join(
            " " * gap + w for w, gap in zip(self.words, self.spaced, strict=True)
        ).split()

    @property
    def region_positions(self) -> list[list[int]]:
        return [sorted(set(self.positions[region])) for region in self.regions]


def parse_marks(sentence: str) -> Marked:
    """Raises ValueError unless brackets pair up around whole tokens."""
    if "\n" in sentence:
        raise ValueError("the sentence has a line break. Is a quote left open?")
    pieces = re.split(r"\[([^\[\]]*)\]", sentence)
    if any("[" in piece or "]" in piece for piece in pieces):
        raise ValueError("the brackets do not pair up.")
    if not all(piece.strip() for piece in pieces[1::2]):
        raise ValueError("there is nothing between the brackets.")
    marked, before = Marked([], [], []), " "
    for number, piece in enumerate(pieces):
        start = len(marked.words)
        for word in re.finditer(r"\S+", piece):
            marked.words.append(word[0])
            marked.spaced.append(word.start() > 0 or before[-1].isspace())
        before += piece
        if number % 2:
            marked.regions.append(slice(start, len(marked.words)))
    if tokenise(" ".join(marked.words), Tokeniser()) != tokenise("".join(pieces), Tokeniser()):
        raise ValueError("a bracket stands inside a word. Put the whole word in brackets.")
    return marked


def read_items(sheet: TableSpec) -> UserTable:
    """One row for each item and condition. Conditions come in lower case."""
    table = read_materials(sheet, COLUMNS, ["context"])
    check_items(table, within=[], unmarked=[])
    regions = table.cells["sentence"].str.count(r"\[")
    usual = regions.mode()[0]
    table.refuse(
        regions != usual, f"most sentences have {usual} regions in [brackets], and this has not."
    )
    for row, context in table.cells.get("context", {}).items():
        check_sentence_length(context, table.place(row))
    return table


def check_items(table: UserTable, within: list[str], unmarked: list[str] | None) -> None:
    """Lower-case the conditions, and refuse repeated items and faulty brackets.

    `unmarked` lists the conditions that need no brackets, and is None where brackets mean nothing.
    """
    cells = table.cells
    cells["condition"] = cells["condition"].str.casefold()
    repeated = cells.duplicated([*within, "item", "condition"])
    table.refuse(repeated, "item {item} is there twice as '{condition}'.")
    for row, condition, sentence in cells[["condition", "sentence"]].itertuples():
        check_sentence_length(sentence, table.place(row))
        try:
            if (
                unmarked is not None
                and not parse_marks(sentence).regions
                and condition not in unmarked
            ):
                raise ValueError("no word is marked. Put the measured words in [brackets].")
        except ValueError as error:
            raise table.error(row, str(error)) from error


def require_conditions(
    table: UserTable, conditions: Sequence[str], in_every_item: bool = True
) -> None:
    cells = table.cells
    for condition in conditions:
        if condition not in set(cells["condition"]):
            advice = suggestion(condition, cells["condition"].unique())
            raise SimreaderError(f"{table.name}: no row has the condition '{condition}'. {advice}")
    lacking = lacking_conditions(cells, conditions)
    complete = set(cells.loc[cells["condition"].isin(conditions), "item"]) - {
        item for item, _ in lacking
    }
    for item, condition in lacking if in_every_item or not complete else ():
        row = (cells["item"] == item).idxmax()
        raise table.error(row, f"item {item} lacks the condition '{condition}'.")


def lacking_conditions(cells: pd.DataFrame, conditions: Sequence[str]) -> list[tuple[str, str]]:
    """Each item that has some of these conditions, with each that it lacks."""
    used = cells[cells["condition"].isin(conditions)]
    present = set(zip(used["item"], used["condition"], strict=True))
    return [pair for pair in product(used["item"].unique(), conditions) if pair not in present]


def item_columns(table: UserTable) -> tuple[pd.DataFrame, list[str]]:
    """The user's other columns, by item. Those that differ between conditions are named too, and
    become a column for each condition, such as `rating_control`."""
    cells, own = table.cells, table.own_columns([*COLUMNS, "context"])
    by_item = own.groupby(cells["item"], sort=False)
    varying = list(own.columns[by_item.nunique().max() > 1])
    items = by_item.first().drop(columns=varying)
    for name, condition in product(varying, cells["condition"].unique()):
        rows, new = cells["condition"] == condition, column_name(f"{name} {condition}")
        items[new if new not in own else f"{new}_"] = own.loc[rows, name].set_axis(
            cells["item"][rows]
        )
    return items, varying


def bare_letters(word: str) -> str:
    """What two files must agree on to be of the same word."""
    return re.sub(r"[\W_]", "", word.casefold())

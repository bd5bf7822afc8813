"""Items: sentences in several conditions, with the measured words in [brackets]."""

import re
from dataclasses import dataclass

import pandas as pd

from simreader.corpora.tokenise import tokenise
from simreader.errors import SimreaderError, suggestion
from simreader.experiments.published import read_materials
from simreader.experiments.sheets import UserTable
from simreader.limits import check_sentence_length
from simreader.study.experiment_specs import Sheet
from simreader.study.specs import Tokeniser

COLUMNS = ("item", "condition", "sentence")


@dataclass(frozen=True)
class Marked:
    """A sentence's words. What stands outside a bracket, as in `[drama].`, is a word of its own."""

    words: list[str]
    measured: list[bool]


def parse_marks(sentence: str) -> Marked:
    """Raises ValueError unless brackets pair up around whole tokens."""
    if "\n" in sentence:
        raise ValueError("the sentence has a line break. Is a quote left open?")
    pieces = re.split(r"\[([^\[\]]*)\]", sentence)
    if any("[" in piece or "]" in piece for piece in pieces):
        raise ValueError("the brackets do not pair up.")
    if not all(piece.strip() for piece in pieces[1::2]):
        raise ValueError("there is nothing between the brackets.")
    words = [(word, n % 2 == 1) for n, piece in enumerate(pieces) for word in piece.split()]
    marked = Marked([word for word, _ in words], [inside for _, inside in words])
    if tokenise(" ".join(marked.words), Tokeniser()) != tokenise("".join(pieces), Tokeniser()):
        raise ValueError("a bracket stands inside a word. Put the whole word in brackets.")
    return marked


def read_items(sheet: Sheet) -> UserTable:
    """One row for each item and condition. Conditions come in lower case."""
    table = read_materials(sheet, COLUMNS)
    check_items(table, within=[], unmarked=[])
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
        check_sentence_length(sentence, f"{table.name}, row {row}")
        try:
            if (
                unmarked is not None
                and not any(parse_marks(sentence).measured)
                and condition not in unmarked
            ):
                raise ValueError("no word is marked. Put the measured words in [brackets].")
        except ValueError as error:
            raise table.error(row, str(error)) from error


def require_conditions(table: UserTable, conditions: list[str]) -> None:
    """Check that every item which has one of these conditions has them all."""
    cells = table.cells
    for condition in conditions:
        if condition not in set(cells["condition"]):
            advice = suggestion(condition, cells["condition"].unique())
            raise SimreaderError(f"{table.name}: no row has the condition '{condition}'. {advice}")
    used = cells[cells["condition"].isin(conditions)]
    for condition in conditions:
        lacking = ~used["item"].isin(used.loc[used["condition"] == condition, "item"])
        if lacking.any():
            row = lacking.idxmax()
            raise table.error(row, f"item {used['item'][row]} lacks the condition '{condition}'.")


def item_columns(table: UserTable) -> pd.DataFrame:
    """The user's other columns, where they have one value for each item."""
    cells = table.cells
    columns = {name: table.values(name) for name in cells.columns.drop(list(COLUMNS))}
    by_item = pd.DataFrame(columns, index=cells.index).groupby(cells["item"], sort=False)
    return by_item.first().loc[:, by_item.nunique().max() <= 1].reset_index()

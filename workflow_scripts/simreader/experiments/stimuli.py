"""Items: sentences in several conditions, with the measured words in [brackets]."""

import re
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from simreader.corpora.tokenise import tokenise
from simreader.errors import SimreaderError, suggestion
from simreader.experiments import toy_items
from simreader.experiments.sheets import UserTable, read_sheet
from simreader.files import read_text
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
    if sheet.file.format == "generated":
        table = _table(sheet.file.path, toy_items.items(sheet.file.path))
    elif sheet.file.format == "omitted-verb":
        table = _table(sheet.file.path, _omitted_verb_items(Path(sheet.file.path)))
    else:
        table = read_sheet(sheet, COLUMNS)
    cells = table.cells
    cells["condition"] = cells["condition"].str.casefold()
    table.refuse(
        cells.duplicated(["item", "condition"]), "item {item} is there twice as '{condition}'."
    )
    for row, sentence in cells["sentence"].items():
        try:
            if not any(parse_marks(sentence).measured):
                raise ValueError("no word is marked. Put the measured words in [brackets].")
        except ValueError as error:
            raise table.error(row, str(error)) from error
    return table


def require_conditions(table: UserTable, conditions: list[str]) -> None:
    """Check that every item which has one of these conditions has them all."""
    cells = table.cells
    for condition in conditions:
        if condition not in set(cells["condition"]):
            advice = suggestion(condition, cells["condition"].unique())
            raise SimreaderError(f"{table.name}: no row has the condition '{condition}'. {advice}")
    used = cells[cells["condition"].isin(conditions)]
    for item, rows in used.groupby("item", sort=False):
        for condition in sorted(set(conditions) - set(rows["condition"])):
            raise table.error(rows.index[0], f"item {item} lacks the condition '{condition}'.")


def item_columns(table: UserTable) -> pd.DataFrame:
    """The user's other columns, where they have one value for each item."""
    cells = table.cells
    columns = {
        name: table.numbers(name) if table.holds_numbers(name) else cells[name].replace("", None)
        for name in cells.columns.drop(list(COLUMNS))
    }
    by_item = pd.DataFrame(columns, index=cells.index).groupby(cells["item"], sort=False)
    return by_item.first().loc[:, by_item.nunique().max() <= 1].reset_index()


def _table(name: str, rows: list[tuple[int, str, str]]) -> UserTable:
    return UserTable(name, pd.DataFrame(rows, range(1, len(rows) + 1), COLUMNS).astype(str))


def _omitted_verb_items(path: Path) -> list[tuple[int, str, str]]:
    """Frank's lists: brackets mark the verb to omit, and underscores join a verb to its particle."""
    rows = []
    for item, line in enumerate(filter(str.strip, read_text(path).splitlines()), 1):
        if not (parts := re.fullmatch(r"(.+) \[(\S+)\] (\S+) (\S+) (.+)", line.strip())):
            raise SimreaderError(f"{path}, item {item}: there is no [verb] to omit.")
        start, omitted, last, determiner, end = (p.replace("_", " ") for p in parts.groups())
        rows.append((item, "grammatical", f"{start} {omitted} {last} [{determiner}] {end}"))
        rows.append((item, "ungrammatical", f"{start} {last} [{determiner}] {end}"))
    return rows

"""Decides whether a reader's name that stands in several files is that of one person or more."""

from dataclasses import replace
from enum import Enum, auto
from itertools import combinations

import pandas as pd

from simreader.core import SimreaderError
from simreader.core.prose import counted
from simreader.core.specs import TableSpec
from simreader.materials.tables.user_table import UserTable

SOURCE = "_source"  # the column with the label of each row's file, until readers are told apart


class _Relation(Enum):
    """How the rows of one name in two files are related."""

    COPY = auto()
    TWO_PEOPLE = auto()
    TWO_SESSIONS = auto()


def keep_readers_apart(table: UserTable, sheet: TableSpec) -> UserTable:
    """Put the file's name before that of a reader who is someone else in another file."""
    sources = table.cells[SOURCE]
    cells = table.cells.drop(columns=SOURCE)
    table = replace(table, cells=cells)
    if "reader" not in cells or not sheet.companions or sheet.arrangement.reader:
        return table

    is_shared = sources.groupby(cells["reader"]).transform("nunique") > 1
    readers: dict[_Relation, list[str]] = {relation: [] for relation in _Relation}
    is_copy = pd.Series(False, cells.index)
    for reader, rows in cells[is_shared].groupby("reader"):
        relations = set()
        parts = [part for _, part in rows.groupby(sources[rows.index], sort=False)]
        for first, second in combinations(parts, 2):
            relation = _relate(table, first, second)
            relations.add(relation)
            if relation is _Relation.COPY:
                is_copy[second.index] = True
        if _Relation.TWO_PEOPLE in relations:
            relations.discard(_Relation.TWO_SESSIONS)
        for relation in relations:
            readers[relation].append(str(reader))

    is_renamed = cells["reader"].isin(readers[_Relation.TWO_PEOPLE])
    names = cells["reader"].mask(is_renamed, sources + "-" + cells["reader"])
    table = replace(table, cells=cells.assign(reader=names)[~is_copy])
    return _warn(table, readers)


def _relate(table: UserTable, first: pd.DataFrame, second: pd.DataFrame) -> _Relation:
    """Judge by what was read, since nobody reads most of an experiment's items twice."""
    place = [column for column in ("item", "position", "region") if column in first]
    content = [column for column in first if column not in ("file", "trial")]
    if _distinct(first, content) == _distinct(second, content):
        return _Relation.COPY
    if "group" in first and set(first["group"]).isdisjoint(second["group"]):
        return _Relation.TWO_PEOPLE
    first_places, second_places = _distinct(first, place), _distinct(second, place)
    if len(first_places & second_places) <= min(len(first_places), len(second_places)) / 2:
        return _Relation.TWO_SESSIONS
    if "condition" in first and set(first["condition"]).isdisjoint(second["condition"]):
        raise SimreaderError(
            f"{table.place(second.index[0])}: reader {second['reader'].iloc[0]} also read these "
            f"items in other conditions, at {table.place(first.index[0])}. Beside `path`, write "
            "`reader: reader` if that is one person, or `reader: [file, reader]` if they are two."
        )
    return _Relation.TWO_PEOPLE


def _distinct(rows: pd.DataFrame, columns: list[str]) -> set[tuple[str, ...]]:
    return set(map(tuple, rows[columns].to_numpy()))


def _warn(table: UserTable, readers: dict[_Relation, list[str]]) -> UserTable:
    """Say what was decided, but name no reader, since the report repeats it."""
    reasons = {
        _Relation.COPY: "their very rows are in two files, and count once",
        _Relation.TWO_PEOPLE: (
            "different people have them in different files, so each has the file's name put "
            "before it. If they are the same people, write `reader: reader` beside `path`"
        ),
        _Relation.TWO_SESSIONS: (
            "they stand in several files with different items, and each is taken for one person. "
            "If they are different people, write `reader: [file, reader]` beside `path`"
        ),
    }
    for relation, why in reasons.items():
        if readers[relation]:
            table = table.with_warning(f"{counted(len(readers[relation]), 'name')} of readers", why)
    return table

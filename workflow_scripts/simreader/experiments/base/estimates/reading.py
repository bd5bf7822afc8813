"""Divides a table of estimates into its questions, for the figure and the report."""

from collections.abc import Iterator

import pandas as pd

from simreader.core import Frozen
from simreader.core.model_specs import NETWORK
from simreader.experiments.base.estimates.columns import Role, columns_of_whom
from simreader.stats.specs import VERSUS

type Levels = dict[str, object]  # a value for each column that tells a question's rows apart

_COLUMNS_OF_READERS = ("label", "model", "corpus", "people", "suite", "rate")


class Answer(Frozen):
    """An answer is the rows of a table of estimates that belong to one question."""

    question: str
    unit: str
    role: Role
    rows: pd.DataFrame  # numbered from 0

    @property
    def levels(self) -> list[Levels]:
        """Return whom each row is of. What all share is left out, unless it names readers."""
        rows = self.rows[columns_of_whom(self.rows)].dropna(axis=1, how="all")
        if "model_type" in rows:  # That a model is a network goes without saying.
            rows = rows.assign(model_type=rows["model_type"].replace(NETWORK, ""))
        compared = {column.removeprefix(VERSUS) for column in rows if column.startswith(VERSUS)}
        telling = [
            column
            for column in rows
            if column.removeprefix(VERSUS) in {*_COLUMNS_OF_READERS, *compared}
            or rows[column].nunique(dropna=False) > 1
        ]
        # The two sides of a difference are named one after the other.
        telling.sort(key=lambda column: _place(column, compared))
        return [dict(zip(telling, row, strict=True)) for row in rows[telling].to_numpy(object)]


def _place(column: str, compared: set[str]) -> tuple[str, bool]:
    factor = column.removeprefix(VERSUS)
    return (factor if factor in compared else "", factor != column)


def answers_in(table: pd.DataFrame) -> Iterator[Answer]:
    """Yield the table's questions in its order."""
    keys = [table["question"], table["unit"].astype(object).fillna(""), table["role"]]
    for (question, unit, role), rows in table.groupby(keys, sort=False):
        yield Answer(
            question=question, unit=unit, role=Role(role), rows=rows.reset_index(drop=True)
        )

"""Puts an answer into words, with one clause for all of its rows that have the same verdict."""

import pandas as pd

from simreader.core.prose import listed
from simreader.experiments.base.estimates.columns import CLEAR_VERDICTS, Verdict
from simreader.experiments.base.estimates.reading import Answer, Levels
from simreader.figures.labels import Look
from simreader.figures.numbers import format_number, format_p_relation
from simreader.stats.specs import VERSUS

_MOST_LISTED = 3  # An answer with more rows gives the range of its estimates.


def clauses_of(answer: Answer, look: Look) -> list[str]:
    """Return an answer's clauses, with those on clear effects first."""
    writer = _ClauseWriter(answer, look)
    clauses = []
    for verdict in Verdict:
        rows = answer.rows[answer.rows["verdict"] == verdict]
        for statement, of_statement in rows.groupby("statement", sort=False):
            clauses.append(writer.clause(str(statement), of_statement, verdict))
    return clauses


class _ClauseWriter:
    """A writer gives one answer's clauses in order, with the unit only the first time."""

    def __init__(self, answer: Answer, look: Look) -> None:
        self._rows = answer.rows
        self._levels = answer.levels
        self._look = look
        self._next_unit = answer.unit

    def clause(self, statement: str, rows: pd.DataFrame, verdict: Verdict) -> str:
        """Return a statement, with the readers of whom it holds and their estimates."""
        if len(self._rows) > _MOST_LISTED and len(rows) > 1:
            return f"{statement} {self._as_range(rows, is_negated=verdict not in CLEAR_VERDICTS)}"
        cases = [
            f"{self._for_whom(self._levels[row], [row])}{self._in_brackets(row)}"
            for row in rows.index
        ]
        return f"{statement} {listed(case.strip() for case in cases)}".strip()

    def _as_range(self, rows: pd.DataFrame, is_negated: bool) -> str:
        places = list(rows.index)
        shared = {
            column: level
            for column, level in self._levels[places[0]].items()
            if all(self._levels[place][column] == level for place in places)
        }
        # Half of a difference names nobody.
        for column in self._levels[places[0]]:
            pair = {column, column.removeprefix(VERSUS)}
            if not pair <= set(shared):
                shared = {name: level for name, level in shared.items() if name not in pair}
        total = sum(shared.items() <= levels.items() for levels in self._levels)
        cases = (
            f"{self._for_whom(shared, places)}in {_how_many(len(places), total, is_negated)} cases"
        )
        estimates = rows["estimate"].dropna()
        if estimates.empty:
            return cases
        lowest = self._amount(estimates.idxmin())
        highest = self._amount(estimates.idxmax())
        return f"{cases} (from {lowest}, to {highest})"

    def _for_whom(self, levels: Levels, places: list[int]) -> str:
        """Return "for", the readers and a space, or nothing if no level names any."""
        readers = self._look.phrases(levels, in_sentence=True)
        if self._rows.loc[places, "seeds"].eq(1).all() and "model" not in levels:
            readers = f"one seed alone of {readers or 'the models'}"
        return f"for {readers} " if readers else ""

    def _in_brackets(self, place: int) -> str:
        amount = self._amount(place)
        return f"({amount})" if amount else ""

    def _amount(self, place: int) -> str:
        row = self._rows.loc[place]
        parts = []
        if pd.notna(row["estimate"]):
            parts.append(f"{format_number(row['estimate'])} {self._next_unit}".rstrip())
            self._next_unit = ""
        if row["converged"] and pd.notna(row["ci_low"]):
            parts.append(
                f"95% CI [{format_number(row['ci_low'])}, {format_number(row['ci_high'])}]"
            )
        if pd.notna(row["p_adjusted"]):
            parts.append(f"adjusted p {format_p_relation(row['p_adjusted'])}")
        elif pd.notna(row["p"]) and row["verdict"] in (*CLEAR_VERDICTS, Verdict.UNCLEAR):
            parts.append(f"p {format_p_relation(row['p'])}")
        return ", ".join(parts)


def _how_many(count: int, total: int, is_negated: bool) -> str:
    """Say in how many cases a phrase holds. "Not in all" would leave open that it does in some."""
    if count < total:
        return f"{count} of {total}"
    if is_negated:
        return f"any of the {total}"
    return f"all {total}" if total > 2 else "both"

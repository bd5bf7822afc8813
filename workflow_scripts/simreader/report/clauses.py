"""Puts an answer into one or two sentences, with a clause for the rows of each verdict."""

from collections.abc import Sequence

import pandas as pd

from simreader.core.prose import listed
from simreader.experiments.base.estimates.columns import CLEAR_VERDICTS, Verdict
from simreader.experiments.base.estimates.reading import Answer, Levels
from simreader.experiments.base.specs import MODEL_COLUMNS
from simreader.figures.labels import Look, capitalised
from simreader.figures.numbers import format_interval, format_number, format_p_relation
from simreader.stats.specs import VERSUS

_MOST_LISTED = 3  # An answer with no more rows than this names each of them.
_MOST_EXCEPTIONS = 2  # A longer answer names the rows of a verdict only if they are so few.


def in_words(answer: Answer, look: Look) -> str:
    """Return a sentence on an answer's clear effects, and one on its other rows."""
    writer = _ClauseWriter(answer, look)
    clear: list[str] = []
    others: list[str] = []
    for verdict in Verdict:
        rows = answer.rows[answer.rows["verdict"] == verdict]
        clauses = clear if verdict in CLEAR_VERDICTS else others
        for statement, of_statement in rows.groupby("statement", sort=False):
            clauses.append(writer.clause(str(statement), list(of_statement.index), verdict))
    if clear and others:
        sentences = [clear, others]
    else:
        first, *rest = clear or others
        sentences = [[first], rest]
    return " ".join(f"{capitalised('; '.join(clauses))}." for clauses in sentences if clauses)


def for_whom(levels: Levels, rows: pd.DataFrame, look: Look) -> str:
    """Return " for" and the readers that some rows are of, or nothing if no level names any."""
    readers = look.phrases(levels, in_sentence=True)
    if rows["seeds"].eq(1).all() and "model" not in levels:
        readers = f"one seed alone of {readers or 'the models'}"
    return f" for {readers}" if readers else ""


class _ClauseWriter:
    """A writer gives one answer's clauses in order, with the unit only the first time."""

    def __init__(self, answer: Answer, look: Look) -> None:
        self._rows = answer.rows
        self._levels = answer.levels
        self._look = look
        self._next_unit = answer.unit

    def clause(self, statement: str, places: list[int], verdict: Verdict) -> str:
        """Return a statement, with the readers of whom it holds and their estimates."""
        shared = self._shared_levels(places)
        total = sum(shared.items() <= levels.items() for levels in self._levels)
        are_exceptions = len(places) <= _MOST_EXCEPTIONS and len(places) < total
        if len(self._rows) <= _MOST_LISTED or len(places) == 1 or are_exceptions:
            cases = [
                self._for_whom(self._levels[place], [place]) + self._amount(place)
                for place in places
            ]
            conjunction = "or" if verdict is Verdict.UNCLEAR else "and"
            return f"{statement} {listed((case.strip() for case in cases), conjunction)}".strip()

        count = _how_many(len(places), total, is_negated=verdict is Verdict.UNCLEAR)
        cases_in_words = f"in {count} {self._name_of_cases(shared)}"
        whom = self._for_whom(shared, places)
        return f"{statement}{whom}{',' if whom else ''} {cases_in_words}{self._range(places)}"

    def _shared_levels(self, places: Sequence[int]) -> Levels:
        first = self._levels[places[0]]
        shared = {
            column: level
            for column, level in first.items()
            if all(self._levels[place][column] == level for place in places)
        }
        # Half of a difference names nobody.
        for column in first:
            pair = {column, column.removeprefix(VERSUS)}
            if not pair <= set(shared):
                shared = {name: level for name, level in shared.items() if name not in pair}
        return shared

    def _name_of_cases(self, shared: Levels) -> str:
        varying = set(self._levels[0]) - set(shared)
        if any(column.startswith(VERSUS) for column in varying):
            return "comparisons"
        if varying <= set(MODEL_COLUMNS):
            return "models" if varying & {"model", "seed"} else "groups of models"
        return "cases"

    def _for_whom(self, levels: Levels, places: list[int]) -> str:
        return for_whom(levels, self._rows.loc[places], self._look)

    def _with_unit(self, numbers: str) -> str:
        unit, self._next_unit = self._next_unit, ""
        return f"{numbers} {unit}".rstrip()

    def _range(self, places: list[int]) -> str:
        rows = self._rows.loc[places]
        estimates = rows.loc[rows["verdict"] != Verdict.NOT_TESTABLE, "estimate"].dropna()
        if estimates.empty:
            return ""
        ends = dict.fromkeys(map(format_number, [estimates.min(), estimates.max()]))
        return f" (estimates of {self._with_unit(' to '.join(ends))})"

    def _amount(self, place: int) -> str:
        row = self._rows.loc[place]
        if row["verdict"] == Verdict.NOT_TESTABLE:
            return ""
        parts = []
        if pd.notna(row["estimate"]):
            parts.append(self._with_unit(format_number(row["estimate"])))
        if row["verdict"] != Verdict.UNSOUND:
            if pd.notna(row["ci_low"]):
                parts.append(f"95% CI {format_interval(row['ci_low'], row['ci_high'])}")
            if pd.notna(row["p_adjusted"]):
                parts.append(f"adjusted p {format_p_relation(row['p_adjusted'])}")
            elif pd.notna(row["p"]):
                parts.append(f"p {format_p_relation(row['p'])}")
        return f" ({', '.join(parts)})" if parts else ""


def _how_many(count: int, total: int, is_negated: bool) -> str:
    """Say in how many cases a phrase holds. "Not in all" would leave open that it does in some."""
    if count < total:
        return f"{count} of {total}"
    if is_negated:
        return f"any of the {total}" if total > 2 else "either of the 2"
    return f"all {total}" if total > 2 else "both"

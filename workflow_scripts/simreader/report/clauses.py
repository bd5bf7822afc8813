"""Puts a finding into words, with one clause for all of its rows that have the same verdict."""

import pandas as pd

from simreader.core import Frozen
from simreader.core.model_specs import NETWORK
from simreader.core.prose import listed
from simreader.experiments.base.findings import Finding
from simreader.figures.labels import Look
from simreader.figures.numbers import format_number, format_p_relation

type Levels = dict[str, object]  # a value for each column that tells a finding's rows apart

_MOST_LISTED = 3  # A finding with more rows gives the range of its estimates.
_COLUMNS_OF_READERS = ("label", "model", "corpus", "people", "suite", "rate")


class _Statement(Frozen):
    """A statement is one of a finding's phrases, with the rows of which it is true."""

    phrase: str
    holds: pd.Series
    is_negated: bool = False


def levels_of_rows(rows: pd.DataFrame) -> list[Levels]:
    """Return which fit each row is from. What all share is left out, unless it names readers."""
    columns = rows.columns[: rows.columns.get_loc("term")]
    if "model_type" in columns:  # That a model is a network goes without saying.
        rows = rows.assign(model_type=rows["model_type"].replace(NETWORK, ""))
    telling = [
        column
        for column in columns
        if column in _COLUMNS_OF_READERS or rows[column].nunique(dropna=False) > 1
    ]
    return [dict(zip(telling, levels, strict=True)) for levels in rows[telling].to_numpy()]


def clauses_of(finding: Finding, look: Look) -> list[str]:
    """Return the clauses of a finding that `family.judge_together` has judged."""
    writer = _ClauseWriter(finding, look)
    return [writer.clause(statement) for statement in _statements(finding) if statement.holds.any()]


def _statements(finding: Finding) -> list[_Statement]:
    """Return all that can be said of a finding's rows, in the order in which it is said."""
    side = finding.rows["side"]
    is_sound = finding.rows["is_sound"]
    is_testable = finding.rows["is_testable"]
    is_tested = is_sound & is_testable
    statements = [
        _Statement(phrase=finding.above, holds=is_tested & (side == 1)),
        _Statement(phrase=finding.below, holds=is_tested & (side == -1)),
        _Statement(
            phrase=finding.unclear,
            holds=is_tested & (side == 0),
            is_negated=finding.unclear_is_negated,
        ),
        _Statement(phrase="the fit gave no sound interval", holds=is_testable & ~is_sound),
    ]
    if finding.premise:
        statements.append(
            _Statement(phrase=finding.premise.lacking, holds=~is_testable, is_negated=True)
        )
    return statements


class _ClauseWriter:
    """A writer gives one finding's clauses in order, with the whole unit only the first time."""

    def __init__(self, finding: Finding, look: Look) -> None:
        self._rows = finding.rows
        self._levels = levels_of_rows(finding.rows)
        self._look = look
        self._next_unit = finding.unit
        self._short_unit = finding.unit_when_repeated

    def clause(self, statement: _Statement) -> str:
        """Return a statement's phrase, with the readers of whom it holds and their estimates."""
        estimates = self._rows.loc[statement.holds, "estimate"]
        if len(self._rows) > _MOST_LISTED and len(estimates) > 1:
            return f"{statement.phrase} {self._as_range(estimates, statement.is_negated)}"
        cases = [
            f"{self._for_whom(self._levels[row], [row])}({self._amount(row)})"
            for row in estimates.index
        ]
        return f"{statement.phrase} {listed(cases)}"

    def _as_range(self, estimates: pd.Series, is_negated: bool) -> str:
        rows = list(estimates.index)
        shared = {
            column: level
            for column, level in self._levels[rows[0]].items()
            if all(self._levels[row][column] == level for row in rows)
        }
        total = sum(shared.items() <= levels.items() for levels in self._levels)
        cases = _how_many(len(rows), total=total, is_negated=is_negated)
        lowest = self._amount(estimates.idxmin())
        highest = self._amount(estimates.idxmax())
        return f"{self._for_whom(shared, rows)}in {cases} cases (from {lowest}, to {highest})"

    def _for_whom(self, levels: Levels, rows: list[int]) -> str:
        """Return "for", the readers and a space, or nothing if no level names any."""
        readers = self._look.phrases(levels, in_sentence=True)
        seeds = set(self._rows.loc[rows, "only_seed"])
        if len(seeds) == 1 and "" not in seeds and "model" not in levels:
            readers = f"seed {seeds.pop()} alone of {readers or 'the models'}"
        return f"for {readers} " if readers else ""

    def _amount(self, position: int) -> str:
        row = self._rows.loc[position]
        text = f"{format_number(row['estimate'])} {self._next_unit}".rstrip()
        self._next_unit = self._short_unit
        if row["is_sound"]:
            text += f", 95% CI [{format_number(row['ci_low'])}, {format_number(row['ci_high'])}]"
        if pd.notna(row["p_adjusted"]):
            text += f", adjusted p {format_p_relation(row['p_adjusted'])}"
        return text


def _how_many(count: int, total: int, is_negated: bool) -> str:
    """Say in how many cases a phrase holds. "Not in all" would leave open that it does in some."""
    if count < total:
        return f"{count} of {total}"
    if is_negated:
        return f"any of the {total}"
    return f"all {total}" if total > 2 else "both"

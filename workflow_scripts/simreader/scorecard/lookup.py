"""Finds the rows of a study's tables that a claim points to.

A claim names a table as its file is named, such as `cognates.fit`. The tables that belong with it
are those of the same experiment, whose name comes before the first dot.
"""

import math
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from simreader.core import suggestion
from simreader.core.tables import read_table
from simreader.experiments.base.estimates.columns import ESTIMATES, Role, columns_of_whom
from simreader.experiments.base.specs import COMPETENCE
from simreader.scorecard.claims import Case, Claim, cases_of
from simreader.stats.coding import read_references
from simreader.stats.specs import VERSUS

_FACTORS_OF_MODELS = ("corpus", "architecture", "label", "group")
_TERM_WITH_SIZE = re.compile(r"(^|[:(])(log_)?size\b")


class MissingError(Exception):
    """The study has nothing to judge a claim by."""


class Evidence:
    """The evidence is a study's tables, each of which is read when a claim first names it."""

    def __init__(self, tables: Sequence[str]) -> None:
        self._paths = {Path(path).stem.casefold(): Path(path) for path in tables}
        self._tables: dict[str, pd.DataFrame] = {}
        # A table can have millions of rows, and many claims select by the same value.
        self._masks: dict[tuple[str, str, str], np.ndarray] = {}

    def rows(self, name: str, case: Case, *needed_columns: str) -> pd.DataFrame:
        """Return a table's rows for one case, or raise MissingError to say why it has none."""
        if not name:
            raise MissingError("No table measures this.")
        if name not in self._paths:
            raise MissingError(f"The study has no table {name}.")
        table = self._table(name)
        for column in (*case, *needed_columns):
            if column not in table:
                raise MissingError(f"{name} has no column `{column}`. {suggestion(column, table)}")

        is_selected = np.ones(len(table), bool)
        # The term comes last, since a fit that failed has none and should give its own message.
        for column in sorted(case, key=lambda column: column == "term"):
            if column == "term":
                failed = table[is_selected & table["term"].isna()]
                if len(failed):
                    raise MissingError(f"{name} could not be fitted: {failed['message'].iloc[0]}")
            is_selected &= self._mask(name, column, case[column])
            if not is_selected.any():
                raise MissingError(f"{name} has no row with {column}={case[column]}.")
        return _foremost(table[is_selected]) if is_of_estimates(name) else table[is_selected]

    def cases(self, claim: Claim) -> list[Case]:
        """Return a claim's cases. With `size!=64`, each other size that the table has is one."""
        cases = cases_of(claim.rows)
        for column, excluded in claim.excluded.items():
            expanded = []
            for case in cases:
                for level in self._other_levels(claim.table, case, column, excluded):
                    expanded.append({column: level} | case)
            cases = expanded
        return cases

    def rivals(self, claim: Claim, case: Case) -> list[Case]:
        """Return what a case is compared with. With `size<ours`, that is each smaller size."""
        against = dict(claim.against)
        for column in claim.against_smaller:
            against[column] = self._smaller_levels(claim.table, case, column)
        return [case | changes for changes in cases_of(against)]

    def values(self, claim: Claim, case: Case) -> pd.DataFrame:
        """Return a case's rows, with the claim's column as `value` and with equal weights."""
        rows = self.rows(claim.table, case, claim.column)
        values = rows[claim.column]
        if not pd.api.types.is_numeric_dtype(values):
            raise MissingError(f"`{claim.column}` of {claim.table} holds no numbers.")
        # Where adaptation diverged, a loss is no number, and is worse than any.
        if claim.table.endswith((".effects", ".perplexity")):
            values = values.fillna(math.inf)
        if values.isna().all():
            raise MissingError(f"`{claim.column}` of {claim.table} is empty there.")
        return rows.assign(value=values.astype(float), weight=1.0).dropna(subset="value")

    def by_story(self, claim: Claim, case: Case) -> pd.DataFrame | None:
        """Return a perplexity's logarithm in each story as `value`, or None for other claims."""
        name = claim.table.removesuffix("perplexity") + "by-story"
        if name not in self._paths or not {claim.column, *case} <= set(self._table(name)):
            return None
        rows = self.rows(name, case)
        return rows.assign(value=np.log(rows[claim.column].fillna(math.inf)))

    def failed_models(self, claim: Claim, case: Case) -> pd.DataFrame:
        """Return the rows of the competence check that fail, among the models behind a case."""
        name = _table_beside(claim.table, COMPETENCE)
        if name not in self._paths:
            return pd.DataFrame()
        competence = self._table(name)
        if is_of_estimates(claim.table):
            compared_cases = [case, *self.rivals(claim, case)]
            estimates = pd.concat(self.rows(claim.table, one) for one in compared_cases)
            return _failed_behind(estimates, competence)
        is_selected = competence["learned"].ne(True).to_numpy(copy=True)
        # A case is compared with its rivals, so they must have learned the language too.
        compared = {*claim.against, *claim.against_smaller}
        for column, level in case.items():
            if column in competence and column not in compared:
                is_selected &= self._mask(name, column, level)
        for column, levels in self._levels_behind_term(claim.table, case, competence).items():
            is_selected &= competence[column].isin(levels).to_numpy()
        return competence[is_selected]

    def count_sizes(self, claim: Claim, case: Case) -> int | None:
        """Return how many sizes a trend over sizes rests on, or None for any other claim."""
        if _TERM_WITH_SIZE.search(case.get("term", "")):
            name = _table_beside(claim.table, "effects")
        elif "size" in claim.against_smaller:
            name = claim.table
        else:
            return None
        if name not in self._paths:
            return None
        columns = set(self._table(name)) - {"size", "term"}
        at_any_size = {column: level for column, level in case.items() if column in columns}
        return int(self.rows(name, at_any_size, "size")["size"].nunique())

    def _table(self, name: str) -> pd.DataFrame:
        if name not in self._tables:
            self._tables[name] = read_table(self._paths[name]).rename(columns=str.casefold)
        return self._tables[name]

    def _mask(self, name: str, column: str, level: str) -> np.ndarray:
        """Return for each row of a table whether it has this level."""
        key = (name, column, level)
        if key not in self._masks:
            self._masks[key] = _equals(self._table(name)[column], level).to_numpy(bool)
        return self._masks[key]

    def _other_levels(self, name: str, case: Case, column: str, excluded: list[str]) -> list[str]:
        levels = self.rows(name, case, column)[column].dropna()
        for level in excluded:
            levels = levels[~_equals(levels, level)]
        if levels.empty:
            raise MissingError(f"{name} has no other `{column}`.")
        return [str(level) for level in levels.unique()]

    def _smaller_levels(self, name: str, case: Case, column: str) -> list[str]:
        limit = pd.to_numeric(self.rows(name, case, column)[column], errors="coerce").min()
        levels = pd.to_numeric(self.rows(name, _without(case, column))[column], errors="coerce")
        smaller = levels[levels < limit].unique()
        if not len(smaller):
            raise MissingError(f"{name} has no smaller `{column}`.")
        return [f"{level:.10g}" for level in smaller]

    def _levels_behind_term(
        self, fit: str, case: Case, models: pd.DataFrame
    ) -> dict[str, set[str]]:
        """Return the levels of each factor on which a coefficient rests.

        Under treatment coding that is its own level and the reference, or the reference alone if
        it names no level. Where the reference has a coefficient too, each level stands for itself.
        """
        if "term" not in case or "reference" not in self._table(fit):
            return {}
        row = self.rows(fit, case).iloc[0]
        terms_of_fit = set(self.rows(fit, _without(case, "term"))["term"])
        parts = row["term"].split(":")
        levels = {}
        for column, reference in read_references(row["reference"]).items():
            if column not in _FACTORS_OF_MODELS:
                continue
            named = [level for level in models[column].unique() if f"{column}{level}" in parts]
            levels[column] = {*named, reference}
            for level in named:
                parts_at_reference = [
                    f"{column}{reference}" if part == f"{column}{level}" else part for part in parts
                ]
                if ":".join(parts_at_reference) in terms_of_fit:
                    levels[column] = {level}
        return levels


def is_of_estimates(table: str) -> bool:
    """Say whether a claim's table is an experiment's table of estimates."""
    return table.endswith(f".{ESTIMATES}")


def _foremost(estimates: pd.DataFrame) -> pd.DataFrame:
    """Keep the rows of the first role among them, so that a finding wins over its details."""
    ranks = estimates["role"].map(list(Role).index)
    return estimates[ranks == ranks.min()]


def _failed_behind(estimates: pd.DataFrame, competence: pd.DataFrame) -> pd.DataFrame:
    """Return the failures behind those estimates whose own column `learned` says there are any."""
    failed = competence[competence["learned"].ne(True)]
    is_behind_any = pd.Series(False, index=failed.index)
    for _, estimate in estimates[estimates["learned"].eq(False)].iterrows():
        is_behind = pd.Series(True, index=failed.index)
        for column in failed.columns.intersection(columns_of_whom(estimates)):
            levels = estimate.filter([column, VERSUS + column]).dropna()
            if len(levels):
                is_behind &= failed[column].isin(levels)
        is_behind_any |= is_behind if is_behind.any() else True
    return failed[is_behind_any]


def _table_beside(table: str, suffix: str) -> str:
    """Return the name of another table of the same experiment."""
    experiment = table.partition(".")[0]
    return f"{experiment}.{suffix}"


def _without(case: Case, column: str) -> Case:
    return {name: level for name, level in case.items() if name != column}


def _equals(column: pd.Series, level: str) -> pd.Series:
    """Compare a column with what a user typed, in any case and perhaps with a decimal comma."""
    if pd.api.types.is_float_dtype(column) or pd.api.types.is_integer_dtype(column):
        return column == pd.to_numeric(level.replace(",", "."), errors="coerce")
    # A question may have a true minus sign, which nobody types.
    cells = column.astype(str).str.casefold().str.replace("−", "-").str.split().str.join(" ")
    return cells == level.casefold().replace("−", "-")

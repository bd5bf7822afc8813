"""Finds the rows of a study's tables that a claim points to."""

import math
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from simreader.core import suggestion
from simreader.core.tables import read_table
from simreader.experiments.base.specs import COMPETENCE
from simreader.scorecard.claims import BELOW, BUT, Claim, cases
from simreader.stats.coding import read_references

type Case = dict[str, str]


class MissingError(Exception):
    """The study has nothing to judge a claim by."""


class Evidence:
    def __init__(self, tables: Sequence[str]) -> None:
        self._paths = {Path(path).stem.casefold(): Path(path) for path in tables}
        self._read = cache(lambda name: read_table(self._paths[name]).rename(columns=str.casefold))
        self._matches = cache(
            lambda name, column, value: _equals(self._read(name)[column], value).to_numpy(bool)
        )

    def rows(self, name: str, case: Case, *needed: str) -> pd.DataFrame:
        if not name:
            raise MissingError("No table measures this.")
        if name not in self._paths:
            raise MissingError(f"The study has no table {name}.")
        rows = self._read(name)
        for column in (each for each in (*case, *needed) if each not in rows):
            raise MissingError(f"{name} has no column `{column}`. {suggestion(column, rows)}")
        wanted = np.ones(len(rows), bool)
        for column in sorted(case, key=lambda each: each == "term"):
            if column == "term" and len(failed := rows[wanted & rows["term"].isna()]):
                raise MissingError(f"{name} could not be fitted: {failed['message'].iloc[0]}")
            wanted = wanted & self._matches(name, column, case[column])
            if not wanted.any():
                raise MissingError(f"{name} has no row with {column}={case[column]}.")
        return rows[wanted]

    def cases(self, claim: Claim) -> list[Case]:
        """With `size!=64`, each other size that the table has is a case."""
        found = cases({key: each for key, each in claim.rows.items() if not key.endswith(BUT)})
        for key in (each for each in claim.rows if each.endswith(BUT)):
            column, earlier, found = key.removesuffix(BUT), found, []
            for case in earlier:
                values = self.rows(claim.table, case, column)[column].dropna()
                for value in claim.rows[key]:
                    values = values[~_equals(values, value)]
                if values.empty:
                    raise MissingError(f"{claim.table} has no other `{column}`.")
                found += [{column: str(each)} | case for each in values.unique()]
        return found

    def rivals(self, claim: Claim, ours: Case) -> list[Case]:
        """With `size<ours`, each smaller size that the table has is one."""
        against = dict(claim.against)
        for key in (each for each in claim.against if each.endswith(BELOW)):
            column = key.removesuffix(BELOW)
            rest = {name: value for name, value in ours.items() if name != column}
            least = pd.to_numeric(self.rows(claim.table, ours, column)[column], "coerce").min()
            values = pd.to_numeric(self.rows(claim.table, rest)[column], "coerce")
            against[column] = [f"{each:.10g}" for each in values[values < least].unique()]
            if not against[column]:
                raise MissingError(f"{claim.table} has no smaller `{column}`.")
            del against[key]
        return [ours | each for each in cases(against)]

    def values(self, claim: Claim, case: Case) -> pd.DataFrame:
        """The rows, with the claim's column as `value`."""
        rows = self.rows(claim.table, case, claim.column)
        if not pd.api.types.is_numeric_dtype(values := rows[claim.column]):
            raise MissingError(f"`{claim.column}` of {claim.table} holds no numbers.")
        # Where adaptation diverged, a loss is no number, and is worse than any.
        if claim.table.endswith((".effects", ".perplexity")):
            values = values.fillna(math.inf)
        if values.isna().all():
            raise MissingError(f"`{claim.column}` of {claim.table} is empty there.")
        return rows.assign(value=values.astype(float), weight=1.0).dropna(subset="value")

    def by_story(self, claim: Claim, case: Case) -> pd.DataFrame | None:
        """The same for a perplexity, with its logarithm in each story as `value`."""
        name = claim.table.removesuffix("perplexity") + "by-story"
        if name not in self._paths or not {claim.column, *case} <= set(self._read(name)):
            return None
        rows = self.rows(name, case)
        return rows.assign(value=np.log(rows[claim.column].fillna(math.inf)))

    def failed_models(self, claim: Claim, case: Case) -> pd.DataFrame:
        """Return the rows of the competence check that fail, among the models behind a case."""
        name = f"{claim.table.partition('.')[0]}.{COMPETENCE}"
        if name not in self._paths:
            return pd.DataFrame()
        table = self._read(name)
        is_behind = table["learned"].ne(True).to_numpy(copy=True)
        # Ours is compared with its rivals, so they must have learned the language too.
        compared = {key.removesuffix(BELOW) for key in claim.against}
        for column in (set(case) - compared) & set(table):
            is_behind &= self._matches(name, column, case[column])
        for column, levels in self._levels_in_term(claim.table, case, table).items():
            is_behind &= table[column].isin(levels).to_numpy()
        return table[is_behind]

    def _levels_in_term(self, fit: str, case: Case, models: pd.DataFrame) -> dict[str, set[str]]:
        """Return the levels of each factor on which a coefficient rests.

        Under treatment coding that is its own level and the reference, or the reference alone if
        it names no level. Where the reference has a coefficient too, each level stands for itself.
        """
        if "term" not in case or "reference" not in self._read(fit):
            return {}
        row = self.rows(fit, case).iloc[0]
        terms = set(self.rows(fit, {k: v for k, v in case.items() if k != "term"})["term"])
        parts, levels = row["term"].split(":"), {}
        for column, reference in read_references(row["reference"]).items():
            if column not in ("corpus", "architecture", "label", "group"):
                continue
            named = [level for level in models[column].unique() if f"{column}{level}" in parts]
            levels[column] = {*named, reference}
            for level in named:
                twin = (f"{column}{reference}" if p == f"{column}{level}" else p for p in parts)
                if ":".join(twin) in terms:
                    levels[column] = {level}
        return levels

    def sizes(self, claim: Claim, case: Case) -> int | None:
        """How many sizes a trend over sizes rests on. None for any other claim."""
        is_term = re.search(r"(^|[:(])(log_)?size\b", case.get("term", ""))
        name = f"{claim.table.partition('.')[0]}.effects" if is_term else claim.table
        if not (is_term or f"size{BELOW}" in claim.against) or name not in self._paths:
            return None
        columns = set(self._read(name)) - {"size", "term"}
        shared = {column: value for column, value in case.items() if column in columns}
        return int(self.rows(name, shared, "size")["size"].nunique())


def _equals(column: pd.Series, value: str) -> pd.Series:
    if pd.api.types.is_float_dtype(column) or pd.api.types.is_integer_dtype(column):
        return column == pd.to_numeric(value.replace(",", "."), errors="coerce")
    return column.astype(str).str.casefold().str.split().str.join(" ") == value.casefold()

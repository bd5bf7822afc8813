"""The job that sets our results beside published claims, each with its verdict."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import pandas as pd

from simreader.core import Frozen, suggestion
from simreader.core.tables import read_table, write_table
from simreader.report import verdicts
from simreader.report.claims import BELOW, BUT, BY_DIRECTION, UNJUDGED, Claim, cases, read_claims
from simreader.report.display import number
from simreader.report.plan import Scorecard

_MOST_LEVELS = 6  # that are listed in one cell


class _MissingError(Exception):
    """The study has nothing to judge a claim by."""


class Outcome(Frozen):
    verdict: str
    ours: str = ""
    why: str = ""
    estimate: float = math.nan
    low: float = math.nan
    high: float = math.nan


class ClaimChecker:
    def __init__(self, tables: Sequence[str]) -> None:
        self._paths = {Path(path).stem.casefold(): Path(path) for path in tables}
        self._read = cache(read_table)

    def judge(self, claim: Claim) -> Outcome:
        try:
            outcomes = [self._case(claim, rows) for rows in self._cases(claim)]
        except _MissingError as error:
            return Outcome("" if claim.found in UNJUDGED else verdicts.NOT_RUN, why=str(error))
        if claim.found in UNJUDGED:
            return replace(outcomes[0], ours="; ".join(each.ours for each in outcomes))
        return outcomes[0] if len(outcomes) == 1 else _combined(outcomes)

    def _cases(self, claim: Claim) -> list[dict[str, str]]:
        """With `size!=64`, each other size that the table has is a case."""
        found = cases({key: each for key, each in claim.rows.items() if not key.endswith(BUT)})
        for key in (each for each in claim.rows if each.endswith(BUT)):
            column, earlier, found = key.removesuffix(BUT), found, []
            for case in earlier:
                values = self._rows(claim.table, case, column)[column].dropna()
                for value in claim.rows[key]:
                    values = values[~_equals(values, value)]
                if values.empty:
                    raise _MissingError(f"{claim.table} has no other `{column}`.")
                found += [{column: str(each)} | case for each in values.unique()]
        return found

    def _rivals(self, claim: Claim, ours: dict[str, str]) -> list[dict[str, str]]:
        """With `size<ours`, each smaller size that the table has is one."""
        against = dict(claim.against)
        for key in (each for each in claim.against if each.endswith(BELOW)):
            column = key.removesuffix(BELOW)
            rest = {name: value for name, value in ours.items() if name != column}
            least = pd.to_numeric(self._rows(claim.table, ours, column)[column], "coerce").min()
            values = pd.to_numeric(self._rows(claim.table, rest)[column], "coerce")
            against[column] = [f"{each:.10g}" for each in values[values < least].unique()]
            if not against[column]:
                raise _MissingError(f"{claim.table} has no smaller `{column}`.")
            del against[key]
        return [ours | each for each in cases(against)]

    def _case(self, claim: Claim, selection: dict[str, str]) -> Outcome:
        if claim.found == "scale":
            return Outcome("", self._described(claim, selection))
        if claim.found == "baseline":
            mean = self._mean(claim, selection)
            return Outcome("", number(mean), estimate=mean)
        if claim.found in BY_DIRECTION:
            ours = self._mean(claim, selection)
            others = [self._mean(claim, each) for each in self._rivals(claim, selection)]
            hardest = max(others) if claim.found == "higher" else min(others)
            verdict = verdicts.by_direction(claim.found, ours, hardest)
            return Outcome(verdict, f"{number(ours)} against {number(hardest)}", estimate=ours)
        rows = self._rows(claim.table, selection, "estimate", "ci_low", "ci_high")
        if len(rows) > 1:
            raise _MissingError(f"{len(rows)} rows of {claim.table} match. Add to `rows`.")
        row = rows.iloc[0]
        estimate, low, high = row[["estimate", "ci_low", "ci_high"]].astype(float)
        side = "negative" if estimate < 0 else "positive"
        found = side if claim.found == "either" else claim.found
        verdict = verdicts.by_interval(found, claim.estimate, low, high)
        is_null = claim.found == "none" and verdict == verdicts.AGREES
        why = [f"The interval is {number(high - low)} wide."] * is_null
        why += [] if row.get("converged", True) else ["The fit did not converge."]
        shown = f"{number(estimate)} [{number(low)}, {number(high)}]"
        return Outcome(verdict, shown, " ".join(why), estimate, low, high)

    def _mean(self, claim: Claim, selection: dict[str, str]) -> float:
        values = self._rows(claim.table, selection, claim.column)[claim.column]
        if not pd.api.types.is_numeric_dtype(values):
            raise _MissingError(f"`{claim.column}` of {claim.table} holds no numbers.")
        # Where adaptation diverged, a loss is no number, and is worse than any.
        if claim.table.endswith((".effects", ".perplexity")):
            values = values.fillna(math.inf)
        if values.isna().all():
            raise _MissingError(f"`{claim.column}` of {claim.table} is empty there.")
        return float(values.mean())

    def _described(self, claim: Claim, selection: dict[str, str]) -> str:
        counted = re.fullmatch(r"count\((\w+)\)", claim.column)
        column = counted[1] if counted else claim.column
        values = self._rows(claim.table, selection, column)[column].dropna().drop_duplicates()
        if counted:
            return f"{len(values):,}"
        if not pd.api.types.is_numeric_dtype(values):
            return ", ".join(values[:_MOST_LEVELS]) + ", …" * (len(values) > _MOST_LEVELS)
        shown = [f"{each:,.6g}" if each < 1e6 else f"{each:,.0f}" for each in sorted(values)]
        return ", ".join(shown) if len(shown) <= _MOST_LEVELS else f"{shown[0]} to {shown[-1]}"

    def _rows(self, name: str, selection: dict[str, str], *needed: str) -> pd.DataFrame:
        if not name:
            raise _MissingError("No table measures this.")
        if name not in self._paths:
            raise _MissingError(f"The study has no table {name}.")
        rows = self._read(self._paths[name]).rename(columns=str.casefold)
        for column in (each for each in (*selection, *needed) if each not in rows):
            raise _MissingError(f"{name} has no column `{column}`. {suggestion(column, rows)}")
        for column in sorted(selection, key=lambda each: each == "term"):
            if column == "term" and len(rows) and rows["term"].isna().all():
                raise _MissingError(f"{name} could not be fitted: {rows['message'].iloc[0]}")
            rows = rows[_equals(rows[column], selection[column])]
            if rows.empty:
                raise _MissingError(f"{name} has no row with {column}={selection[column]}.")
        return rows


def _equals(column: pd.Series, value: str) -> pd.Series:
    if pd.api.types.is_float_dtype(column) or pd.api.types.is_integer_dtype(column):
        return column == pd.to_numeric(value.replace(",", "."), errors="coerce")
    return column.astype(str).str.casefold().str.split().str.join(" ") == value.casefold()


def _combined(outcomes: Sequence[Outcome]) -> Outcome:
    counts = Counter(each.verdict for each in outcomes)
    tally = ", ".join(f"{each}: {counts[each]}" for each in verdicts.VERDICTS if counts[each])
    return Outcome(verdicts.of_all(counts), f"{len(outcomes)} parts ({tally})")


class Outcomes(Frozen):
    """A claim under the paper's own analysis, and under the two that can stand beside it."""

    main: Outcome
    with_model: Outcome | None
    beside: Outcome | None


def _judged(checker: ClaimChecker, claim: Claim, earlier: dict[str, Outcomes]) -> Outcomes:
    if parts := [earlier[part] for part in claim.parts]:

        def combined(others: list[Outcome | None]) -> Outcome | None:
            chosen = [other or part.main for other, part in zip(others, parts, strict=True)]
            return _combined(chosen) if any(others) else None

        others = combined([p.with_model for p in parts]), combined([p.beside for p in parts])
        return Outcomes(_combined([part.main for part in parts]), *others)
    return Outcomes(
        checker.judge(claim),
        checker.judge(replace(claim, table=claim.with_model)) if claim.with_model else None,
        checker.judge(replace(claim, rows=claim.rows | claim.beside)) if claim.beside else None,
    )


def _row(claim: Claim, outcomes: Outcomes, is_generated: bool) -> dict[str, object]:
    def verdict(outcome: Outcome | None) -> str:
        given = outcome.verdict if outcome else ""
        return verdicts.NO_VERDICT if given and is_generated else given

    main, with_model, beside = outcomes.main, outcomes.with_model, outcomes.beside
    both = {verdict(main), verdict(with_model)}
    has_cases = len(cases(claim.rows)) > 1 or any(key.endswith(BUT) for key in claim.rows)
    is_hidden = is_generated and bool(claim.parts or has_cases)  # a tally
    return {
        "id": claim.id,
        "source": claim.source,
        "claim": claim.claim,
        "found": claim.found,
        "published": claim.published,
        "published_p": claim.p,
        "ours": "" if is_hidden else main.ours,
        "estimate": main.estimate,
        "ci_low": main.low,
        "ci_high": main.high,
        "verdict": verdict(main),
        "ours_with_model": with_model.ours if with_model and not is_hidden else "",
        "verdict_with_model": verdict(with_model),
        "changes_with_model": len(both - {"", verdicts.NOT_RUN}) > 1,
        "beside": "; ".join(f"{name}={'|'.join(each)}" for name, each in claim.beside.items()),
        "ours_beside": beside.ours if beside and not is_hidden else "",
        "verdict_beside": verdict(beside),
        "why": main.why,
        "note": claim.note,
    }


def write_scorecard(spec: Scorecard) -> None:
    checker, rows = ClaimChecker(spec.evidence), []
    earlier: dict[str, Outcomes] = {}
    for claim in read_claims(spec.claims):
        earlier[claim.id] = _judged(checker, claim, earlier)
        rows.append(_row(claim, earlier[claim.id], spec.is_generated))
    write_table(spec.table(), pd.DataFrame(rows), spec.notes)

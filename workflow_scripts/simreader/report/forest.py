"""Lays out the small forest plot of a finding, which `resources/report/findings.html` draws."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from simreader.core import Frozen
from simreader.experiments.base.findings import Finding, Results
from simreader.experiments.base.schema import Planted
from simreader.figures.labels import capitalised
from simreader.figures.numbers import format_number
from simreader.report.clauses import levels_of_rows
from simreader.report.competence import rests_on_failed_model

_MOST_ROWS = 12
_MARGIN = 4  # on each side, as a percentage of the plot's width
_SIGNS = {"positive": "above\xa00", "negative": "below\xa00"}


class ForestRow(Frozen):
    """A row is one estimate in a forest plot, with the texts beside it."""

    readers: str
    estimate: str
    interval: str
    # Those of `low`, `estimate`, `high`, `null` and `planted` that are known, in % of the width
    positions: dict[str, float]
    is_clear: bool
    planted: str
    has_not_learned: bool


class Forest(Frozen):
    """A forest plot shows the estimates of one finding on a common scale."""

    title: str
    unit: str
    rows: list[ForestRow]
    omitted: int  # how many rows had no room


def forest_of(
    finding: Finding, results: Results, truths: Sequence[Planted | None], failed: pd.DataFrame
) -> Forest:
    """Return the plot of a judged finding.

    `truths` has the known answer for each row, if any. `failed` has the models that have not
    learned their language.
    """
    points = _points(finding.rows, truths).head(_MOST_ROWS)
    positions = _as_percentages(points)
    levels = levels_of_rows(finding.rows)
    shown = []
    for index, point in points.iterrows():
        row = finding.rows.loc[index]
        interval = f"[{format_number(point['low'])}, {format_number(point['high'])}]"
        has_not_learned = not finding.of_people and rests_on_failed_model(row, results, failed)
        shown.append(
            ForestRow(
                readers=results.look.phrases(levels[index]) or "all",
                estimate=format_number(point["estimate"]),
                interval=interval if pd.notna(point["low"]) else "",
                positions=positions.loc[index].dropna().to_dict(),
                is_clear=bool(row["side"]),
                planted=_describe_truth(truths[index]),
                has_not_learned=has_not_learned,
            )
        )
    omitted = len(finding.rows) - len(shown)
    return Forest(title=capitalised(finding.title), unit=finding.unit, rows=shown, omitted=omitted)


def _points(rows: pd.DataFrame, truths: Sequence[Planted | None]) -> pd.DataFrame:
    """Return the numbers that are drawn for each row, with NaN for any that is not finite."""
    points = pd.DataFrame(
        {"low": rows["ci_low"], "estimate": rows["estimate"], "high": rows["ci_high"]}
    )
    points["null"] = rows.get("null", 0.0)
    points["planted"] = [_size_of_truth(truth) for truth in truths]
    return points.astype(float).where(np.isfinite)


def _as_percentages(points: pd.DataFrame) -> pd.DataFrame:
    least = points.min(axis=None)
    span = (points.max(axis=None) - least) or 1
    return (_MARGIN + (100 - 2 * _MARGIN) * (points - least) / span).round(1)


def _size_of_truth(truth: Planted | None) -> float:
    if truth is None or isinstance(truth.value, str):  # Only its sign may be known.
        return math.nan
    return truth.value


def _describe_truth(truth: Planted | None) -> str:
    if truth is None:
        return ""
    return _SIGNS[truth.value] if isinstance(truth.value, str) else format_number(truth.value)

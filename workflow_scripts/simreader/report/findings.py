"""Turns an experiment's estimates into the sentences and the small figure that open the report."""

import math
import pkgutil
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd

from simreader.core import Frozen
from simreader.core.formula import formula_columns
from simreader.core.prose import counted, listed
from simreader.experiments.findings import Finding, Results, coefficients
from simreader.experiments.kind import Kind
from simreader.experiments.look import Look, as_text, capital
from simreader.report.display import number

_SENTENCES, _MOST_LISTED, _MOST_ROWS = 2, 3, 12
_SIGNS = {"positive": "above\xa00", "negative": "below\xa00"}


class Row(Frozen):
    """An estimate in the small figure. Places are percentages of its width."""

    who: str
    estimate: str
    interval: str
    places: dict[str, float]  # of `low`, `estimate`, `high`, `null` and `planted`, where known
    is_clear: bool
    planted: str


class Forest(Frozen):
    title: str
    unit: str
    rows: list[Row]
    omitted: int


class Found(Frozen):
    sentences: list[str]
    forests: list[Forest]
    caveats: list[str]


def findings_of(results: Results, kind: Kind) -> Found:
    module = f"{kind.package}.findings"
    find = pkgutil.resolve_name(f"{module}:find") if find_spec(module) else coefficients
    fit_path = results.folder / f"{results.name}.fit.tsv"
    if not fit_path.exists():
        return Found(["This experiment has no fit. Its figures and tables follow below."], [], [])
    findings = [each for each in find(results) if len(each.rows)]
    planted, main = results.experiment.planted or [], findings[:_SENTENCES]
    clauses = [list(_clauses(each, results.look)) for each in main]
    if len(clauses) == 1 and len(clauses[0]) > 1:
        clauses = [clauses[0][:-1], clauses[0][-1:]]
    sentences = [f"{capital('; '.join(each))}." for each in clauses]
    known = [[_planted(row, planted) for _, row in each.rows.iterrows()] for each in findings]
    forests = [
        _forest(finding, results.look, truths)
        for place, (finding, truths) in enumerate(zip(findings, known, strict=True))
        if place < _SENTENCES or any(truths)
    ]
    caveats = [*_caveats(results, main), *(text for each in main for text in each.caveats)]
    used = [truth for truths in known for truth in truths]
    caveats += [each.note for each in planted if each.note and each in used]
    caveats += [
        f"No estimate fits the planted {each.where}." for each in planted if each not in used
    ]
    nothing = ["Nothing could be estimated."]
    return Found(sentences or nothing, forests, list(dict.fromkeys(caveats)))


def _levels(rows: pd.DataFrame) -> list[dict[str, object]]:
    """Which fit each row is from. What all rows share is left out, but for who the readers are."""
    columns = rows.columns[: rows.columns.get_loc("term")]
    readers = ("label", "model", "corpus", "people", "suite", "rate")
    kept = [name for name in columns if name in readers or rows[name].nunique(dropna=False) > 1]
    return [dict(zip(kept, row, strict=True)) for row in rows[kept].to_numpy()]


def _sides(rows: pd.DataFrame) -> pd.Series:
    """1 above the value of no effect, −1 below, and 0 if the interval holds it or is unsound."""
    null, is_sound = rows.get("null", 0), rows["converged"].eq(True)
    return ((rows["ci_low"] > null).astype(int) - (rows["ci_high"] < null)) * is_sound


def _clauses(finding: Finding, look: Look) -> Iterator[str]:
    rows = finding.rows.reset_index(drop=True)
    levels, unit = _levels(rows), finding.unit
    is_judged = rows["converged"].eq(True) & rows["ci_low"].notna()
    sides = _sides(rows).where(is_judged, 2)
    phrases = {1: finding.above, -1: finding.below, 0: finding.unclear}
    phrases[2] = "the fit gave no sound interval"

    def amount(place: int) -> str:
        nonlocal unit
        estimate, low, high = rows.loc[place, ["estimate", "ci_low", "ci_high"]]
        interval = f", 95% CI [{number(low)}, {number(high)}]" if is_judged[place] else ""
        text = f"{number(estimate)} {unit}".rstrip() + interval
        # After the first time, `ms for one standard deviation` is `ms`.
        unit = unit.partition(" for ")[0].partition(" a ")[0] * (not unit.startswith("times "))
        return text

    def whom(shared: dict[str, object]) -> str:
        return f"for {who} " if (who := look.phrases(shared, in_sentence=True)) else ""

    for side, phrase in phrases.items():
        estimates = rows.loc[sides == side, "estimate"]
        if len(rows) > _MOST_LISTED and len(estimates) > 1:
            own = [levels[place] for place in estimates.index]
            shared = {k: v for k, v in own[0].items() if all(each[k] == v for each in own)}
            of = sum(shared.items() <= each.items() for each in levels)
            cases = f"{len(own)} of {of}" if len(own) < of else f"all {of}" if of > 2 else "both"
            span = f"from {amount(estimates.idxmin())}, to {amount(estimates.idxmax())}"
            yield f"{phrase} {whom(shared)}in {cases} cases ({span})"
        elif len(estimates):
            yield f"{phrase} {listed(f'{whom(levels[n])}({amount(n)})' for n in estimates.index)}"


def _caveats(results: Results, findings: Sequence[Finding]) -> Iterator[str]:
    fit = results.table("fit")
    if len(failed := fit[fit["term"].isna()]):
        yield f"{counted(len(failed), 'fit')} could not be made: {failed['message'].iloc[0]}."
    shown = pd.concat([each.rows for each in findings] or [fit[:0]])
    if not shown["converged"].all():
        yield "Not every fit converged."
    yield from (f"{capital(each)}." for each in shown["warning"].dropna().unique()[:3])
    formulas = fit["formula"].dropna().unique()
    has_models = all({"model", "seed"} & {*formula_columns(each)} for each in formulas)
    if findings and not (has_models or results.has_row_for_each_model):
        yield (
            "The fit has no term for differences between seeds, so its intervals speak of these "
            "very models, and not of others trained like them."
        )
    if where := results.experiment.fit.where:
        kept = listed(f"`{column}` is {listed(values, 'or')}" for column, values in where.items())
        yield f"Only the rows where {kept} were fitted."


def _planted(row: pd.Series, planted: Sequence[Any]) -> Any:
    def fits(where: dict[str, str]) -> bool:
        return all(
            as_text(row.get(key)).casefold() == value.casefold() for key, value in where.items()
        )

    return next((each for each in planted[::-1] if fits(each.where)), None)


def _forest(finding: Finding, look: Look, truths: Sequence[Any]) -> Forest:
    rows = finding.rows.reset_index(drop=True)
    values = pd.DataFrame(
        {"low": rows["ci_low"], "estimate": rows["estimate"], "high": rows["ci_high"]}
    )
    values["null"] = rows.get("null", 0.0)
    values["planted"] = [t.value if t and t.value not in _SIGNS else math.nan for t in truths]
    values = values.astype(float).where(np.isfinite)[:_MOST_ROWS]
    least, most = values.min(axis=None), values.max(axis=None)
    places = (4 + 92 * (values - least) / (most - least or 1)).round(1)
    shown = [
        Row(
            look.phrases(levels) or "all",
            number(values["estimate"][n]),
            f"[{number(values['low'][n])}, {number(values['high'][n])}]"
            * bool(pd.notna(values["low"][n])),
            places.loc[n].dropna().to_dict(),
            bool(side),
            "" if truth is None else _SIGNS.get(truth.value) or number(truth.value),
        )
        for n, levels, side, truth in zip(
            values.index, _levels(rows), _sides(rows), truths, strict=False
        )
    ]
    return Forest(capital(finding.title), finding.unit, shown, len(rows) - len(shown))

"""Turns an experiment's estimates into the sentences and the small figure that open the report."""

import math
import pkgutil
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd

from simreader.core import Frozen
from simreader.core.model_specs import NETWORK
from simreader.core.prose import counted, listed
from simreader.experiments.base.findings import Finding, Results, coefficients
from simreader.experiments.base.kind import Kind
from simreader.figures.labels import Look, as_text, capital
from simreader.figures.numbers import number, p_relation
from simreader.report import competence
from simreader.report.family import judged
from simreader.stats.formula import Formula

_SENTENCES, _MOST_LISTED, _MOST_ROWS = 4, 3, 12
_NOTHING = "Nothing could be estimated."
_SIGNS = {"positive": "above\xa00", "negative": "below\xa00"}


class Row(Frozen):
    """An estimate in the small figure. Places are percentages of its width."""

    who: str
    estimate: str
    interval: str
    places: dict[str, float]  # of `low`, `estimate`, `high`, `null` and `planted`, where known
    is_clear: bool
    planted: str
    has_not_learned: bool


class Forest(Frozen):
    title: str
    unit: str
    rows: list[Row]
    omitted: int


class Found(Frozen):
    sentences: list[str]
    forests: list[Forest]
    caveats: list[str]


def judged_findings(results: Results, kind: Kind) -> list[Finding]:
    """Return what a kind of experiment finds in its tables, with each row's verdict."""
    module = f"{kind.package}.findings"
    find = pkgutil.resolve_name(f"{module}:find") if find_spec(module) else coefficients
    return judged([finding for finding in find(results) if len(finding.rows)], results)


def findings_of(results: Results, kind: Kind) -> Found:
    if not results.has_table("fit"):
        return Found(["This experiment has no fit. Its figures and tables follow below."], [], [])
    findings, planted = judged_findings(results, kind), results.experiment.planted or []
    stated = [place for place, finding in enumerate(findings) if not finding.is_control]
    stated, unstated = stated[:_SENTENCES], stated[_SENTENCES:]
    main = [findings[place] for place in stated]
    clauses = [list(_clauses(each, results.look)) for each in main]
    if len(clauses) == 1 and len(clauses[0]) > 1:
        clauses = [clauses[0][:-1], clauses[0][-1:]]
    sentences = [f"{capital('; '.join(each))}." for each in clauses]
    failed = competence.failed_models(results)
    known = [[_planted(row, planted) for _, row in each.rows.iterrows()] for each in findings]
    forests = [
        _forest(finding, results, truths, failed)
        for place, (finding, truths) in enumerate(zip(findings, known, strict=True))
        if place in stated or any(truths)
    ]
    caveats = [*_caveats(results, main), *(text for each in main for text in each.caveats)]
    if titles := dict.fromkeys(f"“{findings[place].title}”" for place in unstated):
        caveats.append(f"This summary leaves out {listed(titles)}. The tables below have all.")
    caveats += _adjustment(findings, results)
    used = [truth for truths in known for truth in truths]
    caveats += [each.note for each in planted if each.note and each in used]
    caveats += [
        f"No estimate fits the planted {each.where}." for each in planted if each not in used
    ]
    sentences = [*competence.warnings(results, failed), *(sentences or [_NOTHING])]
    return Found(sentences, forests, list(dict.fromkeys(caveats)))


def _levels(rows: pd.DataFrame) -> list[dict[str, object]]:
    """Which fit each row is from. What all rows share is left out, but for who the readers are."""
    columns = rows.columns[: rows.columns.get_loc("term")]
    readers = ("label", "model", "corpus", "people", "suite", "rate")
    if "model_type" in columns:  # among networks, it goes without saying
        rows = rows.assign(model_type=rows["model_type"].replace(NETWORK, ""))
    kept = [name for name in columns if name in readers or rows[name].nunique(dropna=False) > 1]
    return [dict(zip(kept, row, strict=True)) for row in rows[kept].to_numpy()]


def _clauses(finding: Finding, look: Look) -> Iterator[str]:
    rows = finding.rows
    levels, unit, is_judged = _levels(rows), finding.unit, rows["is_sound"]
    sides = rows["side"].where(is_judged, 2).where(rows["is_testable"], 3)
    phrases = {1: finding.above, -1: finding.below, 0: finding.unclear}
    phrases[2] = "the fit gave no sound interval"
    if finding.premise:
        phrases[3] = finding.premise.lacking

    def amount(place: int) -> str:
        nonlocal unit
        estimate, low, high = rows.loc[place, ["estimate", "ci_low", "ci_high"]]
        interval = f", 95% CI [{number(low)}, {number(high)}]" if is_judged[place] else ""
        text = f"{number(estimate)} {unit}".rstrip() + interval
        if pd.notna(p := rows.loc[place, "p_adjusted"]):
            text += f", adjusted p {p_relation(p)}"
        # After the first time, `ms for one standard deviation` is `ms`.
        unit = unit.partition(" for ")[0].partition(" a ")[0] * (not unit.startswith("times "))
        return text

    def whom(shared: dict[str, object], places: pd.Index | list[int]) -> str:
        who, seeds = look.phrases(shared, in_sentence=True), set(rows.loc[places, "only_seed"])
        if len(seeds) == 1 and "" not in seeds and "model" not in shared:
            who = f"seed {seeds.pop()} alone of {who or 'the models'}"
        return f"for {who} " if who else ""

    for side, phrase in phrases.items():
        estimates = rows.loc[sides == side, "estimate"]
        if len(rows) > _MOST_LISTED and len(estimates) > 1:
            own = [levels[place] for place in estimates.index]
            shared = {k: v for k, v in own[0].items() if all(each[k] == v for each in own)}
            of = sum(shared.items() <= each.items() for each in levels)
            cases = _how_many(len(own), of=of, is_denied=" not " in phrase)
            span = f"from {amount(estimates.idxmin())}, to {amount(estimates.idxmax())}"
            yield f"{phrase} {whom(shared, estimates.index)}in {cases} cases ({span})"
        elif len(estimates):
            parts = [f"{whom(levels[n], [n])}({amount(n)})" for n in estimates.index]
            yield f"{phrase} {listed(parts)}"


def _how_many(count: int, of: int, is_denied: bool) -> str:
    """Say in how many cases a phrase holds. "Not in all" would leave open that it does in some."""
    if count < of:
        return f"{count} of {of}"
    if is_denied:
        return f"any of the {of}"
    return f"all {of}" if of > 2 else "both"


def _caveats(results: Results, findings: Sequence[Finding]) -> Iterator[str]:
    fit = results.table("fit")
    if len(failed := fit[fit["term"].isna()]):
        yield f"{counted(len(failed), 'fit')} could not be made: {failed['message'].iloc[0]}."
    shown = pd.concat([each.rows for each in findings] or [fit[:0]])
    if not shown["converged"].all():
        yield "Not every fit converged."
    yield from (f"{capital(each)}." for each in shown["warning"].dropna().unique()[:3])
    if findings and _takes_seeds_for_items(fit, results):
        yield (
            "The study's formula has no term for `model`, so it takes chance differences between "
            "seeds for effects. Add `(1 | model)`, or leave the formula to the default."
        )
    if where := results.experiment.fit.where:
        kept = listed(f"`{column}` is {listed(values, 'or')}" for column, values in where.items())
        yield f"Only the rows where {kept} were fitted."


def _takes_seeds_for_items(fit: pd.DataFrame, results: Results) -> bool:
    """Return whether a formula is fitted to several seeds at once, with no term for them."""
    if "seeds" in fit or results.has_row_for_each_model:
        return False
    return any(
        len({model.seed for model in results.models_behind(row) if model.is_trained_network}) > 1
        for _, row in fit.dropna(subset="term").iterrows()
        if not {"model", "seed"} & {*Formula(row["formula"]).columns}
    )


def _adjustment(findings: Sequence[Finding], results: Results) -> Iterator[str]:
    """Say how the tests were adjusted, if they were."""
    if not any(finding.rows["p_adjusted"].notna().any() for finding in findings):
        return
    has_baselines = len({model.model_type for model in results.models}) > 1
    families = "one family for each type of model" if has_baselines else "one family"
    yield (
        f"These tests are {families}, adjusted by Holm's method, and an effect is called clear if "
        "its adjusted p is under .05. The intervals are not adjusted."
    )


def _planted(row: pd.Series, planted: Sequence[Any]) -> Any:
    def fits(where: dict[str, str]) -> bool:
        return all(
            as_text(row.get(key)).casefold() == value.casefold() for key, value in where.items()
        )

    return next((each for each in planted[::-1] if fits(each.where)), None)


def _forest(
    finding: Finding, results: Results, truths: Sequence[Any], failed: pd.DataFrame
) -> Forest:
    rows, look = finding.rows, results.look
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
            not finding.of_people and competence.has_failed(rows.loc[n], results, failed),
        )
        for n, levels, side, truth in zip(
            values.index, _levels(rows), rows["side"], truths, strict=False
        )
    ]
    return Forest(capital(finding.title), finding.unit, shown, len(rows) - len(shown))

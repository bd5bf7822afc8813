"""The job that sets our results beside published claims, each with its verdict."""

from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto

import pandas as pd

from simreader.core.tables import write_table
from simreader.scorecard import verdicts
from simreader.scorecard.claims import Claim, read_claims
from simreader.scorecard.evaluate import Outcome, combine, judge
from simreader.scorecard.lookup import Evidence
from simreader.scorecard.specs import Scorecard
from simreader.scorecard.verdicts import Verdict


class _Analysis(Enum):
    """A claim can be judged in three ways, of which only the first counts."""

    MAIN = auto()  # by the soundest fit that it names
    AS_PUBLISHED = auto()  # by the paper's formula, where that is another one
    BESIDE = auto()  # with the other setting that its `beside` gives


type _Outcomes = dict[_Analysis, Outcome]  # of one claim, which always has a main one


def write_scorecard(spec: Scorecard) -> None:
    """Judge the claims in their order, and write a table with a row for each."""
    evidence = Evidence(spec.evidence)
    earlier: dict[str, _Outcomes] = {}
    wordings: dict[str, str] = {}
    rows = []
    for claim in read_claims(spec.claims):
        if claim.parts:
            outcomes = _combine_parts([earlier[part] for part in claim.parts])
        else:
            outcomes = _judge_each_analysis(evidence, claim)
        for analysis, outcome in outcomes.items():
            premises = [(wordings[name], _under(analysis, earlier[name])) for name in claim.needs]
            outcomes[analysis] = _given_premises(outcome, premises)
        earlier[claim.id] = outcomes
        wordings[claim.id] = claim.claim
        if spec.is_generated:
            outcomes = _without_verdicts(claim, outcomes)
        rows.append(_row(claim, outcomes))
    write_table(spec.table(), pd.DataFrame(rows), spec.notes)


def _judge_each_analysis(evidence: Evidence, claim: Claim) -> _Outcomes:
    soundest = replace(claim, table=claim.with_model or claim.table)
    outcomes = {_Analysis.MAIN: judge(evidence, soundest)}
    if claim.with_model:
        outcomes[_Analysis.AS_PUBLISHED] = judge(evidence, claim)
    if claim.beside:
        with_other_setting = replace(soundest, rows=claim.rows | claim.beside)
        outcomes[_Analysis.BESIDE] = judge(evidence, with_other_setting)
    return outcomes


def _combine_parts(parts: Sequence[_Outcomes]) -> _Outcomes:
    """Return the outcomes of a claim of parts, under each analysis that any part has."""
    outcomes = {}
    for analysis in _Analysis:
        if any(analysis in part for part in parts):
            outcomes[analysis] = combine([_under(analysis, part) for part in parts])
    return outcomes


def _under(analysis: _Analysis, outcomes: _Outcomes) -> Outcome:
    """Return a claim's outcome under an analysis, or its main one if it has no such analysis."""
    return outcomes.get(analysis, outcomes[_Analysis.MAIN])


def _given_premises(outcome: Outcome, premises: Sequence[tuple[str, Outcome]]) -> Outcome:
    """Make a claim not testable if an effect that it presupposes was not found."""
    if outcome.verdict.name in (verdicts.UNJUDGED.name, verdicts.NOT_RUN, verdicts.NOT_TESTABLE):
        return outcome
    for wording, premise in premises:
        if premise.verdict.name not in (verdicts.AGREES, verdicts.SMALLER):
            result = f"where ours is {premise.result}" if premise.result else "which was not run"
            why = f"It presupposes the claim “{wording}”, {result}."
            return replace(outcome, verdict=verdicts.NO_PREMISE, why=why)
    return outcome


def _without_verdicts(claim: Claim, outcomes: _Outcomes) -> _Outcomes:
    """Remove every trace of a verdict, since generated data say nothing about a paper."""
    stripped = {}
    for analysis, outcome in outcomes.items():
        if outcome.verdict != verdicts.UNJUDGED:
            outcome = replace(outcome, verdict=Verdict(verdicts.NO_VERDICT))
        if claim.has_several_parts:  # Its result is a count of its parts' verdicts.
            outcome = replace(outcome, result="")
        stripped[analysis] = outcome
    return stripped


def _row(claim: Claim, outcomes: _Outcomes) -> dict[str, object]:
    blank = Outcome(verdict=verdicts.UNJUDGED)
    main = outcomes[_Analysis.MAIN]
    as_published = outcomes.get(_Analysis.AS_PUBLISHED, blank)
    beside = outcomes.get(_Analysis.BESIDE, blank)
    with_model = main if _Analysis.AS_PUBLISHED in outcomes else blank

    reached = {main.verdict.name, as_published.verdict.name}
    reached -= {verdicts.UNJUDGED.name, verdicts.NOT_RUN}
    other_setting = [f"{column}={'|'.join(levels)}" for column, levels in claim.beside.items()]
    return {
        "id": claim.id,
        "source": claim.source,
        "claim": claim.claim,
        "found": claim.finding,
        "published": claim.published,
        "published_p": claim.p,
        "ours": main.result,
        "estimate": main.estimate.value,
        "ci_low": main.estimate.low,
        "ci_high": main.estimate.high,
        "verdict": main.verdict.name,
        "ours_with_model": with_model.result,
        "verdict_with_model": with_model.verdict.name,
        "changes_with_model": len(reached) > 1,
        "beside": "; ".join(other_setting),
        "ours_beside": beside.result,
        "verdict_beside": beside.verdict.name,
        "why": main.why,
        "note": claim.note,
        "detail": main.verdict.detail,
        "ours_as_published": as_published.result,
        "verdict_as_published": as_published.verdict.name,
        "role": claim.role,
        "run": main.was_run,
    }

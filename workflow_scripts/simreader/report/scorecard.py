"""The job that sets our results beside published claims, each with its verdict."""

from dataclasses import replace

import pandas as pd

from simreader.core import Frozen
from simreader.core.tables import write_table
from simreader.report import verdicts
from simreader.report.claims import BUT, Claim, cases, read_claims
from simreader.report.evidence import Evidence
from simreader.report.judging import Outcome, combined, judge
from simreader.report.plan import Scorecard


class Outcomes(Frozen):
    """A claim under the soundest fit that it names, and under two that can stand beside that."""

    main: Outcome
    as_published: Outcome | None  # where the paper's formula is another one
    beside: Outcome | None


def _judged(evidence: Evidence, claim: Claim, earlier: dict[str, Outcomes]) -> Outcomes:
    if parts := [earlier[part] for part in claim.parts]:

        def instead(others: list[Outcome | None]) -> Outcome | None:
            chosen = [other or part.main for other, part in zip(others, parts, strict=True)]
            return combined(chosen) if any(others) else None

        others = instead([p.as_published for p in parts]), instead([p.beside for p in parts])
        return Outcomes(combined([part.main for part in parts]), *others)
    sound = replace(claim, table=claim.with_model or claim.table)
    return Outcomes(
        judge(evidence, sound),
        judge(evidence, claim) if claim.with_model else None,
        judge(evidence, replace(sound, rows=claim.rows | claim.beside)) if claim.beside else None,
    )


def _row(claim: Claim, outcomes: Outcomes, is_generated: bool) -> dict[str, object]:
    has_cases = len(cases(claim.rows)) > 1 or any(key.endswith(BUT) for key in claim.rows)

    def ours(outcome: Outcome | None) -> str:
        is_tally = bool(claim.parts or has_cases)
        return outcome.ours if outcome and not (is_generated and is_tally) else ""

    def verdict(outcome: Outcome | None) -> str:
        given = outcome.verdict.name if outcome else ""
        return verdicts.NO_VERDICT if given and is_generated else given

    main, as_published, beside = outcomes.main, outcomes.as_published, outcomes.beside
    with_model = main if as_published else None
    return {
        "id": claim.id,
        "source": claim.source,
        "claim": claim.claim,
        "found": claim.found,
        "published": claim.published,
        "published_p": claim.p,
        "ours": ours(main),
        "estimate": main.estimate.value,
        "ci_low": main.estimate.low,
        "ci_high": main.estimate.high,
        "verdict": verdict(main),
        "ours_with_model": ours(with_model),
        "verdict_with_model": verdict(with_model),
        "changes_with_model": len({verdict(main), verdict(as_published)} - {"", verdicts.NOT_RUN})
        > 1,
        "beside": "; ".join(f"{name}={'|'.join(each)}" for name, each in claim.beside.items()),
        "ours_beside": ours(beside),
        "verdict_beside": verdict(beside),
        "why": main.why,
        "note": claim.note,
        "detail": "" if is_generated else main.verdict.detail,
        "ours_as_published": ours(as_published),
        "verdict_as_published": verdict(as_published),
    }


def write_scorecard(spec: Scorecard) -> None:
    evidence, rows = Evidence(spec.evidence), []
    earlier: dict[str, Outcomes] = {}
    for claim in read_claims(spec.claims):
        earlier[claim.id] = _judged(evidence, claim, earlier)
        rows.append(_row(claim, earlier[claim.id], spec.is_generated))
    write_table(spec.table(), pd.DataFrame(rows), spec.notes)

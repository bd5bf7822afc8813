"""The job that sets our results beside published claims, each with its verdict."""

from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from simreader.core import Frozen
from simreader.core.tables import write_table
from simreader.scorecard import verdicts
from simreader.scorecard.claims import BUT, Claim, cases, read_claims
from simreader.scorecard.evaluate import Outcome, combined, judge
from simreader.scorecard.lookup import Evidence
from simreader.scorecard.specs import Scorecard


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


def _given_its_premises(claim: Claim, outcomes: Outcomes, earlier: dict[str, Outcomes]) -> Outcomes:
    """Make a claim not testable if an effect that it presupposes was not found."""

    def checked(outcome: Outcome, premises: Iterable[Outcome | None]) -> Outcome:
        if outcome.verdict.name in ("", verdicts.NOT_RUN, verdicts.NOT_TESTABLE):
            return outcome
        for name, premise in zip(claim.needs, premises, strict=True):
            premise = premise or earlier[name].main
            if premise.verdict.name not in (verdicts.AGREES, verdicts.SMALLER):
                verdict = verdicts.Verdict(verdicts.NOT_TESTABLE, f"{name} was not found")
                why = (
                    f"It presupposes the effect of the claim {name}, where ours is {premise.ours}."
                )
                return replace(outcome, verdict=verdict, why=why if premise.ours else premise.why)
        return outcome

    needed = [earlier[name] for name in claim.needs]
    as_published, beside = outcomes.as_published, outcomes.beside
    return Outcomes(
        main=checked(outcomes.main, (premise.main for premise in needed)),
        as_published=as_published and checked(as_published, (p.as_published for p in needed)),
        beside=beside and checked(beside, (premise.beside for premise in needed)),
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
        "role": claim.role,
    }


def write_scorecard(spec: Scorecard) -> None:
    evidence, rows = Evidence(spec.evidence), []
    earlier: dict[str, Outcomes] = {}
    for claim in read_claims(spec.claims):
        earlier[claim.id] = _given_its_premises(claim, _judged(evidence, claim, earlier), earlier)
        rows.append(_row(claim, earlier[claim.id], spec.is_generated))
    write_table(spec.table(), pd.DataFrame(rows), spec.notes)

"""Judges one claim by a study's tables."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from simreader.core import Frozen
from simreader.core.prose import counted, listed
from simreader.figures.labels import language_name
from simreader.figures.numbers import number
from simreader.scorecard import verdicts
from simreader.scorecard.claims import BY_DIRECTION, UNJUDGED, Claim
from simreader.scorecard.lookup import Case, Evidence, MissingError
from simreader.scorecard.verdicts import Verdict
from simreader.stats.pooling import Estimate, difference, over_seeds

_MOST_LEVELS = 6  # that are listed in one cell
_UNJUDGED = Verdict("")


class Outcome(Frozen):
    verdict: Verdict
    ours: str = ""
    why: str = ""
    estimate: Estimate = Estimate(math.nan)


def judge(evidence: Evidence, claim: Claim) -> Outcome:
    try:
        outcomes = [_case(evidence, claim, case) for case in evidence.cases(claim)]
    except MissingError as error:
        verdict = _UNJUDGED if claim.found in UNJUDGED else Verdict(verdicts.NOT_RUN)
        return Outcome(verdict, why=str(error))
    if claim.found in UNJUDGED:
        return replace(outcomes[0], ours="; ".join(each.ours for each in outcomes))
    return outcomes[0] if len(outcomes) == 1 else combined(outcomes)


def combined(outcomes: Sequence[Outcome]) -> Outcome:
    counts = Counter(each.verdict.name for each in outcomes)
    tally = ", ".join(f"{each}: {counts[each]}" for each in verdicts.VERDICTS if counts[each])
    verdict = verdicts.of_all(each.verdict for each in outcomes)
    untestable = (part.why for part in outcomes if part.verdict.name == verdicts.NOT_TESTABLE)
    return Outcome(verdict, f"{len(outcomes)} parts ({tally})", next(untestable, ""))


def _case(evidence: Evidence, claim: Claim, case: Case) -> Outcome:
    if claim.found == "scale":
        return Outcome(_UNJUDGED, _described(evidence, claim, case))
    if claim.found == "baseline":
        mean = float(evidence.values(claim, case)["value"].mean())
        return Outcome(_UNJUDGED, number(mean), estimate=Estimate(mean))
    outcome = _by_its_rule(evidence, claim, case)
    if outcome.verdict == verdicts.TOO_FEW_SIZES:  # no model could change that
        return outcome
    if len(failed := evidence.failed_models(claim, case)):
        worst = failed.loc[(failed["perplexity"] / failed["bigram"]).fillna(math.inf).idxmax()]
        why = (
            f"The models have not learned {language_name(worst['language'])}: {worst['label']} has "
            f"a perplexity of {number(worst['perplexity'])}, and a bigram model "
            f"{number(worst['bigram'])}."
        )
        return replace(outcome, verdict=verdicts.NOT_LEARNED, why=why)
    return outcome


def _by_its_rule(evidence: Evidence, claim: Claim, case: Case) -> Outcome:
    by_rule = _by_direction if claim.found in BY_DIRECTION else _by_interval
    sizes = evidence.sizes(claim, case)
    if sizes is None or sizes >= verdicts.FEWEST_SIZES:
        return by_rule(evidence, claim, case)
    why = f"The study has {counted(sizes, 'size')}."
    try:
        return replace(by_rule(evidence, claim, case), verdict=verdicts.TOO_FEW_SIZES, why=why)
    except MissingError as error:  # so few sizes may allow no such fit
        return Outcome(verdicts.TOO_FEW_SIZES, why=f"{why} {error}")


def _shown(estimate: Estimate) -> str:
    return f"{number(estimate.value)} [{number(estimate.low)}, {number(estimate.high)}]"


def _by_interval(evidence: Evidence, claim: Claim, case: Case) -> Outcome:
    rows, why = evidence.rows(claim.table, case, "estimate", "ci_low", "ci_high"), []
    if len(rows) == 1:
        estimate = Estimate(*rows[["estimate", "ci_low", "ci_high"]].iloc[0].astype(float))
        if "seeds" in rows and (seeds := rows["seeds"].iloc[0]) > 1:
            why = [f"The mean of {seeds:g} seeds."]
    elif _differ_only_in_seed(rows):
        estimate, why = over_seeds(rows), [f"The mean of {len(rows)} seeds."]
    else:
        raise MissingError(f"{len(rows)} rows of {claim.table} match. Add to `rows`.")
    side = "negative" if estimate.value < 0 else "positive"
    found = side if claim.found == "either" else claim.found
    verdict = verdicts.by_interval(found, claim.margin, estimate.low, estimate.high)
    if claim.is_null and not math.isnan(claim.margin):
        why.append(f"The bound is {claim.margin:g}.")
    if "converged" in rows and not rows["converged"].all():
        verdict = verdicts.NOT_CONVERGED
        why.append("The fit did not converge.")
    return Outcome(verdict, _shown(estimate), " ".join(why), estimate)


def _differ_only_in_seed(fits: pd.DataFrame) -> bool:
    """Models with one label are the same but for their seeds."""
    if not {"label", "model", "term", "se", "df"} <= set(fits) or not fits["model"].is_unique:
        return False
    levels = fits.loc[:, :"term"].drop(columns=["model", "seed"], errors="ignore")
    return len(levels.drop_duplicates()) == 1


class _Side(Frozen):
    mean: float
    rows: pd.DataFrame
    by_story: pd.DataFrame | None


def _side(evidence: Evidence, claim: Claim, case: Case) -> _Side:
    rows = evidence.values(claim, case)
    return _Side(float(rows["value"].mean()), rows, evidence.by_story(claim, case))


def _by_direction(evidence: Evidence, claim: Claim, case: Case) -> Outcome:
    """Ours must pass every rival, and the hardest one is shown."""
    rivals = [_side(evidence, claim, each) for each in evidence.rivals(claim, case)]
    rivals.sort(key=lambda rival: rival.mean, reverse=claim.found == "higher")
    ours = _side(evidence, claim, case)
    outcomes = [_against(claim.found, ours, rival) for rival in rivals]
    return replace(outcomes[0], verdict=verdicts.of_all(each.verdict for each in outcomes))


def _against(found: str, ours: _Side, other: _Side) -> Outcome:
    if ours.by_story is None or other.by_story is None:
        gap = difference(ours.rows, other.rows)
        why = f"The difference is {_shown(gap)}"
    else:
        gap = difference(ours.by_story, other.by_story)
        with np.errstate(over="ignore"):
            why = f"The ratio is {_shown(Estimate(*np.exp(gap[:3])))}"
    verdict = verdicts.by_direction(found, ours.mean, other.mean, gap.low, gap.high)
    why = f"{why}, by resampling {listed(gap.over)}." if gap.over else ""
    shown = f"{number(ours.mean)} against {number(other.mean)}"
    return Outcome(verdict, shown, why, Estimate(ours.mean))


def _described(evidence: Evidence, claim: Claim, case: Case) -> str:
    count = re.fullmatch(r"count\((\w+)\)", claim.column)
    column = count[1] if count else claim.column
    values = evidence.rows(claim.table, case, column)[column].dropna().drop_duplicates()
    if count:
        return f"{len(values):,}"
    if not pd.api.types.is_numeric_dtype(values):
        return ", ".join(values[:_MOST_LEVELS]) + ", …" * (len(values) > _MOST_LEVELS)
    shown = [f"{each:,.6g}" if each < 1e6 else f"{each:,.0f}" for each in sorted(values)]
    return ", ".join(shown) if len(shown) <= _MOST_LEVELS else f"{shown[0]} to {shown[-1]}"

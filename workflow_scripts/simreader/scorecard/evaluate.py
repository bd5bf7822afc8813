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
from simreader.figures.labels import capitalised, language_name
from simreader.figures.numbers import format_interval, format_number
from simreader.scorecard import verdicts
from simreader.scorecard.claims import BY_DIRECTION, DESCRIPTIVE, Case, Claim
from simreader.scorecard.lookup import Evidence, MissingError, is_of_estimates
from simreader.scorecard.verdicts import Verdict
from simreader.stats.pooling import Estimate, jackknife_difference, mean_over_seeds

_MOST_LEVELS = 6  # that are listed in one cell


class Outcome(Frozen):
    """An outcome is our result for a claim, with the verdict that follows from it."""

    verdict: Verdict
    result: str = ""  # as the scorecard's column `ours` shows it
    why: str = ""  # sentences that explain the result or the verdict
    estimate: Estimate = Estimate(math.nan)
    was_run: bool = True  # If not, `why` says what the study lacks.


class _Side(Frozen):
    """A side is one of the two cases that a claim of `higher` or `lower` compares."""

    mean: float
    rows: pd.DataFrame
    by_story: pd.DataFrame | None  # only a perplexity has these rows


def judge(evidence: Evidence, claim: Claim) -> Outcome:
    """Return the outcome of a claim over all of its cases."""
    try:
        outcomes = [_judge_case(evidence, claim, case) for case in evidence.cases(claim)]
    except MissingError as error:
        verdict = verdicts.UNJUDGED if claim.finding in DESCRIPTIVE else Verdict(verdicts.NOT_RUN)
        return Outcome(verdict=verdict, why=str(error), was_run=False)
    if claim.finding in DESCRIPTIVE:
        return replace(outcomes[0], result="; ".join(outcome.result for outcome in outcomes))
    if len(outcomes) == 1:
        return outcomes[0]
    return combine(outcomes)


def combine(parts: Sequence[Outcome]) -> Outcome:
    """Return the outcome of a claim of several parts, whose result is a count of their verdicts."""
    counts = Counter(part.verdict.name for part in parts)
    tally = ", ".join(f"{name}: {counts[name]}" for name in verdicts.VERDICTS if counts[name])
    untestable = [part for part in parts if part.verdict.name == verdicts.NOT_TESTABLE]
    return Outcome(
        verdict=verdicts.gravest(part.verdict for part in parts),
        result=f"{len(parts)} parts ({tally})",
        why=untestable[0].why if untestable else "",
        was_run=any(part.was_run for part in parts),
    )


def _judge_case(evidence: Evidence, claim: Claim, case: Case) -> Outcome:
    if claim.finding == "scale":
        return Outcome(verdict=verdicts.UNJUDGED, result=_describe_scale(evidence, claim, case))
    if claim.finding == "baseline":
        mean = float(evidence.values(claim, case)["value"].mean())
        return Outcome(
            verdict=verdicts.UNJUDGED, result=format_number(mean), estimate=Estimate(mean)
        )

    sizes = evidence.count_sizes(claim, case)
    if sizes is not None and sizes < verdicts.FEWEST_SIZES:
        # No model could change that, so competence is not checked.
        return _with_too_few_sizes(evidence, claim, case, sizes)
    outcome = _apply_rule(evidence, claim, case)
    failed = evidence.failed_models(claim, case)
    if len(failed):
        return replace(outcome, verdict=verdicts.NOT_LEARNED, why=_describe_worst_model(failed))
    return outcome


def _with_too_few_sizes(evidence: Evidence, claim: Claim, case: Case, sizes: int) -> Outcome:
    why = f"The study has {counted(sizes, 'size')}."
    try:
        outcome = _apply_rule(evidence, claim, case)
    except MissingError:  # So few sizes may allow no such fit.
        return Outcome(verdict=verdicts.TOO_FEW_SIZES, why=f"{why} It has no such fit.")
    return replace(outcome, verdict=verdicts.TOO_FEW_SIZES, why=why)


def _describe_worst_model(failed: pd.DataFrame) -> str:
    ratios = (failed["perplexity"] / failed["bigram"]).fillna(math.inf)
    worst = failed.loc[ratios.idxmax()]
    return (
        f"The models have not learned {language_name(worst['language'])}: “{worst['label']}” "
        f"has a perplexity of {format_number(worst['perplexity'])}, and a bigram model "
        f"{format_number(worst['bigram'])}."
    )


def _apply_rule(evidence: Evidence, claim: Claim, case: Case) -> Outcome:
    if claim.finding in BY_DIRECTION:
        return _judge_by_direction(evidence, claim, case)
    return _judge_by_interval(evidence, claim, case)


def _judge_by_interval(evidence: Evidence, claim: Claim, case: Case) -> Outcome:
    rows = evidence.rows(claim.table, case, "estimate", "ci_low", "ci_high")
    estimate, seeds = _estimate_and_seeds(rows, claim.table)
    # An accuracy is an effect in so far as it lies above chance.
    null = float(rows["null"].iloc[0]) if is_of_estimates(claim.table) else 0
    margin = replace(claim, estimate=claim.estimate - null).margin
    finding = claim.finding
    if finding == "either":
        finding = "negative" if estimate.value < null else "positive"
    verdict = verdicts.by_interval(finding, margin, estimate.low - null, estimate.high - null)

    remarks = []
    if null:
        remarks.append(f"No effect would be {format_number(null)}.")
    if seeds > 1:
        remarks.append(f"The mean of {seeds:g} seeds.")
    if claim.is_null and not math.isnan(claim.margin):
        remarks.append(f"The bound is {claim.margin:g}.")
    if "converged" in rows and not rows["converged"].all():
        verdict = verdicts.NOT_CONVERGED
        remarks.append("The fit did not converge.")
    if is_of_estimates(claim.table) and rows["verdict"].eq(verdicts.NOT_TESTABLE).any():
        verdict = verdicts.NO_PREMISE
        remarks.append(f"{capitalised(rows['statement'].iloc[0])}.")
    return Outcome(
        verdict=verdict, result=_with_interval(estimate), why=" ".join(remarks), estimate=estimate
    )


def _estimate_and_seeds(rows: pd.DataFrame, table: str) -> tuple[Estimate, float]:
    """Return the one estimate that these rows give, and how many seeds it is the mean of."""
    if len(rows) == 1:
        value, low, high = rows[["estimate", "ci_low", "ci_high"]].iloc[0].astype(float)
        seeds = rows["seeds"].iloc[0] if "seeds" in rows else 1
        return Estimate(value=value, low=low, high=high), seeds
    if not is_of_estimates(table) and _differ_only_in_seed(rows):
        return mean_over_seeds(rows), len(rows)
    raise MissingError(f"{len(rows)} rows of {table} match. Add to `rows`.")


def _differ_only_in_seed(fits: pd.DataFrame) -> bool:
    """Say whether the rows are one term in fits of models with one label, each with its seed."""
    if not {"label", "model", "term", "se", "df"} <= set(fits) or not fits["model"].is_unique:
        return False
    levels = fits.loc[:, :"term"].drop(columns=["model", "seed"], errors="ignore")
    return len(levels.drop_duplicates()) == 1


def _judge_by_direction(evidence: Evidence, claim: Claim, case: Case) -> Outcome:
    """Compare a case with every rival, and show its comparison with the hardest one."""
    rivals = [_side(evidence, claim, rival) for rival in evidence.rivals(claim, case)]
    rivals.sort(key=lambda rival: rival.mean, reverse=claim.finding == "higher")
    side = _side(evidence, claim, case)
    outcomes = [_compare(claim.finding, side, rival) for rival in rivals]
    return replace(outcomes[0], verdict=verdicts.gravest(outcome.verdict for outcome in outcomes))


def _side(evidence: Evidence, claim: Claim, case: Case) -> _Side:
    rows = evidence.values(claim, case)
    by_story = evidence.by_story(claim, case)
    return _Side(mean=float(rows["value"].mean()), rows=rows, by_story=by_story)


def _compare(finding: str, side: _Side, rival: _Side) -> Outcome:
    if side.by_story is None or rival.by_story is None:
        gap = jackknife_difference(side.rows, rival.rows)
        comparison = f"The difference is {_with_interval(gap)}"
    else:
        gap = jackknife_difference(side.by_story, rival.by_story)
        with np.errstate(over="ignore"):
            ratio = Estimate(value=np.exp(gap.value), low=np.exp(gap.low), high=np.exp(gap.high))
        comparison = f"The ratio is {_with_interval(ratio)}"
    verdict = verdicts.by_direction(
        finding, mean=side.mean, rival_mean=rival.mean, low=gap.low, high=gap.high
    )
    return Outcome(
        verdict=verdict,
        result=f"{format_number(side.mean)} against {format_number(rival.mean)}",
        why=f"{comparison}, by resampling {listed(gap.over)}." if gap.over else "",
        estimate=Estimate(side.mean),
    )


def _with_interval(estimate: Estimate) -> str:
    return f"{format_number(estimate.value)} {format_interval(estimate.low, estimate.high)}".strip()


def _describe_scale(evidence: Evidence, claim: Claim, case: Case) -> str:
    """Return the distinct values of a claim's column or, for `count(column)`, their number."""
    count = re.fullmatch(r"count\((\w+)\)", claim.column)
    column = count[1] if count else claim.column
    levels = evidence.rows(claim.table, case, column)[column].dropna().drop_duplicates()
    if count:
        return f"{len(levels):,}"
    are_too_many = len(levels) > _MOST_LEVELS
    if not pd.api.types.is_numeric_dtype(levels):
        names = ", ".join(levels.iloc[:_MOST_LEVELS])
        return f"{names}, …" if are_too_many else names
    numbers = [f"{level:,.6g}" if level < 1e6 else f"{level:,.0f}" for level in sorted(levels)]
    return f"{numbers[0]} to {numbers[-1]}" if are_too_many else ", ".join(numbers)

"""What the report says that a reading-time experiment found."""

from collections.abc import Iterator

import pandas as pd

from simreader.experiments.base.findings import (
    Finding,
    Premise,
    Results,
    as_estimates,
    coefficient_findings,
)
from simreader.figures.units import coefficient_unit, is_linear_on_binary, response_unit
from simreader.stats.formula import LaggedTerm

from .column_names import adaptive_name
from .comparison.specs import OVERALL
from .schema import ReadingTimes
from .specs import TIME_UNITS

_CONTROLS = ("length", "frequency", "position")
_PLAIN_FIT_CAVEAT = (
    "The plain measure is from the fit without the adaptive one, which is then added to it."
)
_JOINT_FIT_CAVEAT = "Each measure is fitted beside the others, and shows only what they leave."
_DELTA_LOGLIK_UNIT = "nats for 1,000 rows"


def find(results: Results) -> Iterator[Finding]:
    """Yield a comparison that was asked for, the models' measures, their spillover and controls."""
    experiment: ReadingTimes = results.experiment
    if experiment.compare:
        yield from _comparison_findings(results, has_match=bool(experiment.compare.match))

    fit = results.table("fit").dropna(subset="term")
    terms = set(fit["term"])
    measures = []
    for measure in experiment.predictors:
        measures += [measure, adaptive_name(measure)]
    explains_times = all(response_unit(formula) in TIME_UNITS for formula in fit["formula"])
    if not (explains_times and terms & set(measures)):
        yield from coefficient_findings(results)
        return

    caveats = _caveats(experiment, terms, measures)
    for lag in range(experiment.earlier_words + 1):
        for measure in measures:
            term = LaggedTerm(measure, lag).column
            if term in terms:
                table = _table_to_report(experiment, measure)
                yield from _slope_findings(results, term, table=table, caveats=caveats)
    for control in _CONTROLS:
        if control in terms:
            yield from _slope_findings(
                results, control, table="fit", caveats=caveats, is_control=True
            )


def _table_to_report(experiment: ReadingTimes, measure: str) -> str:
    """Return the fit from which a measure's slope is taken.

    Beside its adaptive version, a plain measure shows only what that leaves, which can even be
    negative.
    """
    if experiment.has_fit_without_adaptive and measure in experiment.predictors:
        return "fit-without-adaptive"
    return "fit"


def _caveats(experiment: ReadingTimes, terms: set[str], measures: list[str]) -> list[str]:
    caveats = []
    fitted_together = terms & set(measures)
    if experiment.has_fit_without_adaptive:
        caveats.append(_PLAIN_FIT_CAVEAT)
        fitted_together = terms & set(experiment.predictors)
    if len(fitted_together) > 1:
        caveats.append(_JOINT_FIT_CAVEAT)
    return caveats


def _slope_findings(
    results: Results, term: str, table: str, caveats: list[str], is_control: bool = False
) -> Iterator[Finding]:
    """Yield one term's findings, with one for each unit that its coefficients are in."""
    name = results.look.term(term)
    rows = results.term(term, table)
    units = pd.Series([coefficient_unit(row) for _, row in rows.iterrows()], index=rows.index)
    for unit, estimates in rows.groupby(units, sort=False):
        response = _describe_response(results, estimates)
        yield Finding(
            title=name,
            unit=f"{unit} for one standard deviation",
            short_unit=unit,
            rows=estimates,
            above=f"{response} rose with {name}",
            below=f"{response} fell with {name}",
            unclear=f"{response} did not clearly change with {name}",
            caveats=(*results.interaction_caveats(term), *caveats),
            is_control=is_control,
        )


def _describe_response(results: Results, estimates: pd.DataFrame) -> str:
    """Return the words for what rises when one of these coefficients is positive."""
    fit = estimates.iloc[0]
    is_of_share = fit["link"] in ("logit", "probit") or is_linear_on_binary(fit)
    response = "the share of 1s" if is_of_share else "reading times"
    if fit["link"] in ("inverse", "1/mu^2"):
        response = f"the inverse of {response}"
    if "measure" in estimates and estimates["measure"].nunique() == 1:
        response += f" in {results.look.name(fit['measure'], 'measure')}"
    return response


def _comparison_findings(results: Results, has_match: bool) -> Iterator[Finding]:
    delta_logliks = as_estimates(results.table("comparison.pooled"))
    if has_match:
        tests = results.table("comparison.match")
        models = "models with the readers' first language"
        yield Finding(
            title="advantage of a shared first language",
            unit=_DELTA_LOGLIK_UNIT,
            short_unit="nats",
            rows=as_estimates(tests[tests["design"] == OVERALL]),
            above=f"{models} predicted them better",
            below=f"{models} predicted them worse",
            unclear=f"{models} predicted them not clearly better",
            premise=Premise(
                rows=delta_logliks,
                by=(),
                lacking="the advantage of a shared first language is not testable, since no model "
                "clearly predicts these readers",
            ),
        )
    prediction = "the prediction of held-out times"
    yield Finding(
        title="held-out gain",
        unit=_DELTA_LOGLIK_UNIT,
        short_unit="nats",
        rows=delta_logliks,
        above=f"{prediction} improved",
        below=f"{prediction} got worse",
        unclear=f"{prediction} did not clearly improve",
    )

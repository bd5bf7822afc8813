"""What the report says that a reading-time experiment found."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from simreader.experiments.base.estimates.columns import Role
from simreader.experiments.base.estimates.terms import term_findings
from simreader.experiments.base.findings import (
    Finding,
    Premise,
    Results,
)
from simreader.figures.units import coefficient_unit, is_linear_on_binary
from simreader.stats.estimands import Estimand
from simreader.stats.formula import Formula, LaggedTerm
from simreader.stats.lme4 import fixed_columns

from .column_names import adaptive_name
from .comparison.specs import OVERALL
from .schema import ReadingTimes

_TIMES = ("rt", "log_rt")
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

    measures = []
    for measure in experiment.predictors:
        measures += [measure, adaptive_name(measure)]
    formulas = results.table("fit").dropna(subset="term")["formula"].unique()
    predictors = {column for formula in formulas for column in fixed_columns(formula)}
    explains_times = all(Formula(formula).response_columns[0] in _TIMES for formula in formulas)
    if not (explains_times and predictors & set(measures)):
        yield from term_findings(results)
        return

    fit_by_term = {}
    for lag in range(experiment.earlier_words + 1):
        for measure in measures:
            fit_by_term[LaggedTerm(measure, lag).column] = _table_to_report(experiment, measure)
    fit_by_term |= dict.fromkeys(_CONTROLS, "fit")
    fit_by_term = {term: fit for term, fit in fit_by_term.items() if term in predictors}

    slopes: dict[str, dict[str, pd.DataFrame]] = {}
    for fit in dict.fromkeys(["fit", *fit_by_term.values()]):
        terms = [term for term in fit_by_term if fit in (fit_by_term[term], "fit")]
        estimands = [Estimand(slopes=(term,)) for term in terms]
        tables = results.saved_fits(fit).estimate(estimands)
        slopes[fit] = dict(zip(terms, tables, strict=True))
    caveats = _caveats(experiment, predictors, measures)
    for term, fit in fit_by_term.items():
        yield from _slope_findings(results, term, slopes[fit][term], caveats)
    for term, fit in fit_by_term.items():
        if fit != "fit":
            yield from _slopes_beside_adaptive(results, term, slopes["fit"][term])


def _slopes_beside_adaptive(results: Results, term: str, rows: pd.DataFrame) -> Iterator[Finding]:
    """Yield what is left of a plain measure's slope in the fit that has the adaptive one too."""
    beside = "beside its adaptive version"
    for finding in _slope_findings(results, term, rows, caveats=[]):
        yield replace(
            finding,
            title=f"{finding.title}, {beside}",
            above=f"{finding.above}, {beside},",
            below=f"{finding.below}, {beside},",
            unclear=f"{finding.unclear}, {beside},",
            role=Role.FURTHER,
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
    results: Results, term: str, rows: pd.DataFrame, caveats: list[str]
) -> Iterator[Finding]:
    """Yield one predictor's findings, with one for each unit that its slopes are in."""
    name = results.look.term(term)
    is_control = term in _CONTROLS
    units = pd.Series([coefficient_unit(row) for _, row in rows.iterrows()], index=rows.index)
    for unit, estimates in rows.groupby(units, sort=False):
        response = _describe_response(results, estimates)
        yield Finding(
            title=name,
            unit=f"{unit} for one standard deviation",
            rows=estimates,
            above=f"{response} rose with {name}",
            below=f"{response} fell with {name}",
            unclear=f"{response} did not clearly change with {name}",
            caveats=() if is_control else tuple(caveats),
            role=Role.CONTROL if is_control else Role.FINDING,
        )


def _describe_response(results: Results, estimates: pd.DataFrame) -> str:
    """Return the words for what rises when a predictor slows readers down, or raises a share."""
    fit = estimates.iloc[0]
    is_of_share = fit["link"] in ("logit", "probit") or is_linear_on_binary(fit)
    response = "the share of 1s" if is_of_share else "reading times"
    if "measure" in estimates and estimates["measure"].nunique() == 1:
        response += f" in {results.look.name(fit['measure'], 'measure')}"
    return response


def _comparison_findings(results: Results, has_match: bool) -> Iterator[Finding]:
    delta_logliks = results.with_recipes(
        results.table("comparison.pooled"), "comparison.by-sentence", value="gain", unit="sentence"
    )
    if has_match:
        tests = results.table("comparison.match")
        models = "models with the readers' first language"
        yield Finding(
            title="advantage of a shared first language",
            unit=_DELTA_LOGLIK_UNIT,
            rows=results.with_recipes(
                tests[tests["design"] == OVERALL],
                "comparison.by-text",
                value="advantage",
                unit="text",
            ),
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
        rows=delta_logliks,
        above=f"{prediction} improved",
        below=f"{prediction} got worse",
        unclear=f"{prediction} did not clearly improve",
    )

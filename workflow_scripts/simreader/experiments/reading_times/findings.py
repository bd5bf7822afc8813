"""What the report says that a reading-time experiment found."""

from collections.abc import Iterator

import pandas as pd

from simreader.experiments.base.findings import (
    Finding,
    Premise,
    Results,
    as_estimates,
    coefficients,
)
from simreader.figures.units import coefficient_unit, is_linear_on_binary, response_unit
from simreader.stats.formula import LaggedTerm

from .specs import adaptive_name

_CONTROLS = ("length", "frequency", "position")
_ALONE = "The plain measure is from the fit without the adaptive one, which is then added to it."
_BESIDE = "Each measure is fitted beside the others, and shows only what they leave."


def find(results: Results) -> Iterator[Finding]:
    """Yield a comparison that was asked for, the models' measures, their spillover and controls."""
    experiment = results.experiment
    if experiment.compare:
        yield from _comparison(results, bool(experiment.compare.match))
    fit = results.table("fit").dropna(subset="term")
    terms = set(fit["term"])
    measures = [
        name for measure in experiment.predictors for name in (measure, adaptive_name(measure))
    ]
    is_of_times = all(response_unit(formula).endswith("ms") for formula in fit["formula"])
    if not (terms & set(measures) and is_of_times):
        yield from coefficients(results)
        return
    # Beside its adaptive twin, a measure shows only what that leaves, which can even be negative.
    has_twin = experiment.has_fit_without_adaptive
    caveats = [_ALONE] if has_twin else []
    if len(terms & set(experiment.predictors if has_twin else measures)) > 1:
        caveats.append(_BESIDE)
    for lag in range(experiment.earlier_words + 1):
        for measure in measures:
            term = LaggedTerm(measure, lag).column
            if term in terms:
                is_alone = has_twin and measure in experiment.predictors
                table = "fit-without-adaptive" if is_alone else "fit"
                yield from _slopes(results, term, table, caveats)
    for control in _CONTROLS:
        if control in terms:
            yield from _slopes(results, control, "fit", caveats, is_control=True)


def _slopes(
    results: Results, term: str, table: str, caveats: list[str], is_control: bool = False
) -> Iterator[Finding]:
    """Yield one term's findings, with one for each unit that its coefficients are in."""
    name, rows = results.look.term(term), results.term(term, table)
    units = pd.Series([coefficient_unit(row) for _, row in rows.iterrows()], rows.index)
    for unit, estimates in rows.groupby(units, sort=False):
        fit = estimates.iloc[0]
        is_of_share = fit["link"] in ("logit", "probit") or is_linear_on_binary(fit)
        what = "the share of 1s" if is_of_share else "reading times"
        if fit["link"] in ("inverse", "1/mu^2"):  # a positive coefficient then means shorter times
            what = f"the inverse of {what}"
        if "measure" in estimates and estimates["measure"].nunique() == 1:
            what += f" in {results.look.name(estimates['measure'].iloc[0], 'measure')}"
        yield Finding(
            title=name,
            unit=f"{unit} for one standard deviation",
            rows=estimates,
            above=f"{what} rose with {name}",
            below=f"{what} fell with {name}",
            unclear=f"{what} did not clearly change with {name}",
            caveats=(*results.interacting(term), *caveats),
            is_control=is_control,
        )


def _comparison(results: Results, has_match: bool) -> Iterator[Finding]:
    unit = "nats for 1,000 rows"
    gains = as_estimates(results.table("comparison.pooled"))
    if has_match:
        tests, what = results.table("comparison.match"), "models with the readers' first language"
        yield Finding(
            title="advantage of a shared first language",
            unit=unit,
            rows=as_estimates(tests[tests["design"] == "all"]),
            above=f"{what} predicted them better",
            below=f"{what} predicted them worse",
            unclear=f"{what} predicted them not clearly better",
            premise=Premise(
                rows=gains,
                by=(),
                lacking="the advantage of a shared first language is not testable, since no model "
                "clearly predicts these readers",
            ),
        )
    what = "the prediction of held-out times"
    phrases = f"{what} improved", f"{what} got worse", f"{what} did not clearly improve"
    yield Finding("held-out gain", unit, gains, *phrases)

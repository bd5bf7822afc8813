"""The report states what a contrast found from these estimates and phrases."""

from collections.abc import Iterator
from dataclasses import replace

from simreader.experiments.base.estimates.columns import Role
from simreader.experiments.base.estimates.terms import term_findings
from simreader.experiments.base.findings import Finding, Results, of_response
from simreader.figures.units import measure_name, measure_unit
from simreader.stats.estimands import Comparison, Estimand

from .factors.in_models import factors_in_models
from .milliseconds.specs import PEOPLE
from .people.findings import people_findings
from .plan_corpora import CORPORA_FIT
from .points import find_points
from .wording import Response, effect_finding, with_baselines_apart

_MOST_BASELINES = 4  # corpora whose n-gram models a sentence can hold


def find(results: Results) -> Iterator[Finding]:
    """Yield the models' effect and its differences, then people's, and then the models' factors."""
    contrast = results.experiment
    has_effect_in_models = bool(contrast.models and contrast.effect)
    if has_effect_in_models:
        yield from _effect_in_models(results)
    if contrast.people:
        yield from people_findings(results)
    if contrast.models and contrast.fit.formula and not contrast.effect:
        yield from term_findings(results)
    elif contrast.models and contrast.factors:
        yield from factors_in_models(results)
    if contrast.milliseconds:
        yield from _effect_in_milliseconds(results)
    if has_effect_in_models:
        yield from find_points(results)


def _effect_in_models(results: Results) -> Iterator[Finding]:
    """Yield the main fit's mean effects, and the differences between corpora or another factor."""
    means = results.mean("effect", as_levels=["log_size"])
    if means.empty:
        yield from term_findings(results)
        return
    contrast = results.experiment
    measure = measure_name(contrast.measure)
    unit = measure_unit(contrast.measure)
    baselines = _describe_baselines(results, unit)
    response = Response(name=measure, where=measure, unit=unit, rows=means)
    finding = effect_finding(results, response, caveats=(baselines,) if baselines else ())
    yield from with_baselines_apart(results, finding)

    corpora_fit = f"fit-{CORPORA_FIT}"
    if not contrast.fit.formula and results.has_table(corpora_fit):
        yield from _differences(results, fit=corpora_fit, factor="corpus", unit=unit)
        return
    # A fit whose only predictor is a factor asks whether its levels differ.
    estimands = results.saved_fits().estimands_of_terms()
    if len(estimands) == 1 and estimands[0].comparisons:
        yield from _differences(results, fit="fit", factor=estimands[0].term, unit=unit)


def _describe_baselines(results: Results, unit: str) -> str | None:
    """Say what mere counts of the same text give, since that much needs no network."""
    if not results.has_table("baselines"):
        return None
    table = results.table("baselines")
    if table.empty:
        return None
    cell = [name for name in ("language", "region") if name in table and table[name].nunique() > 1]
    cell.append("corpus")
    cells = table.groupby(cell, sort=False)
    if len(cells) > _MOST_BASELINES:
        return "The table of n-gram models has what mere counts give on the same items."
    parts = []
    for levels, rows in cells:
        unigram, fivegram = (f"{effect:.2f}".replace("-", "−") for effect in rows["effect"])
        name = results.look.phrases(dict(zip(cell, levels, strict=True)))
        parts.append(f"{unigram} and {fivegram} for {name}")
    return f"On the same items, a unigram and a 5-gram model give, in {unit}: {'; '.join(parts)}."


def _effect_in_milliseconds(results: Results) -> Iterator[Finding]:
    """Yield the predicted effect. Beside people's own times, it is a further result."""
    summary = results.table("milliseconds.summary")
    predictions = summary[summary["source"] != PEOPLE].rename(columns={"source": "label"})
    rows = results.with_recipes(
        predictions, "milliseconds.effects", value="effect", unit="item", seed="model"
    )
    measure = "predicted reading time"
    finding = effect_finding(results, Response(name=measure, where=measure, unit="ms", rows=rows))
    if results.experiment.people:
        finding = replace(finding, role=Role.FURTHER)
    yield from with_baselines_apart(results, finding)


def _differences(results: Results, *, fit: str, factor: str, unit: str) -> Iterator[Finding]:
    """Yield the differences in the effect between a factor's levels, in the study's order."""
    order = dict.fromkeys(str(getattr(model, factor, "")) for model in results.models)
    comparison = Comparison(factor, order=tuple(order))
    estimand = Estimand(comparisons=(comparison,), as_levels=("log_size",))
    yield Finding(
        title=f"Differences in the effect by {results.look.heading(factor).lower()}",
        unit=unit,
        rows=of_response(results.estimate(estimand, fit), "effect"),
        above="the effect was more positive",
        below="the effect was more negative",
        unclear="the effect did not clearly differ",
        compares_groups=True,
    )

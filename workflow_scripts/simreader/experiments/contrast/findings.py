"""The report states what a contrast found from these estimates and phrases."""

from collections.abc import Iterator

import pandas as pd

from simreader.core.contrast_expression import condition_weights
from simreader.experiments.base.estimates.terms import term_findings
from simreader.experiments.base.findings import Finding, Results, as_estimates, of_response
from simreader.figures.units import coefficient_unit, effect_name, measure_name, measure_unit
from simreader.stats.estimands import Comparison, Estimand

from .milliseconds.specs import PEOPLE
from .plan_corpora import CORPORA_FIT
from .points import find_points

_MOST_BASELINES = 4  # corpora whose n-gram models a sentence can hold


def find(results: Results) -> Iterator[Finding]:
    """Yield the models' effect and its differences, and then the effect in reading times."""
    contrast = results.experiment
    means = results.mean("effect", as_levels=["log_size"])
    if means.empty:
        yield from term_findings(results)
    else:
        yield from _effects_in_models(results, means)
    if contrast.people:
        yield from _effect_in_people(results)
    elif contrast.milliseconds:
        yield _effect_in_milliseconds(results)
    yield from find_points(results)


def _effects_in_models(results: Results, means: pd.DataFrame) -> Iterator[Finding]:
    """Yield the main fit's mean effects, and the differences between corpora or another factor."""
    contrast = results.experiment
    measure = measure_name(contrast.measure)
    unit = measure_unit(contrast.measure)
    caveats = []
    if baselines := _describe_baselines(results, unit):
        caveats.append(baselines)
    yield _effect_finding(
        results, means, where=measure, measure=measure, unit=unit, caveats=tuple(caveats)
    )

    corpora_fit = f"fit-{CORPORA_FIT}"
    if not contrast.fit.formula and results.has_table(corpora_fit):
        yield from _differences(results, fit=corpora_fit, factor="corpus", unit=unit)
    elif len(factors := results.saved_fits().factors) == 1:
        # A fit with one factor asks whether its levels differ.
        yield from _differences(results, fit="fit", factor=factors[0], unit=unit)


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


def _effect_in_people(results: Results) -> Iterator[Finding]:
    """Yield the effect in people, averaged over the fit's other factors."""
    rows = results.estimate(Estimand(slopes=("contrast",)), fit="people.fit")
    if len(rows):
        yield _effect_finding(
            results,
            rows,
            where="people",
            measure="reading time",
            unit=coefficient_unit(rows.iloc[0]),
            of_people=True,
        )


def _effect_in_milliseconds(results: Results) -> Finding:
    summary = results.table("milliseconds.summary")
    predictions = summary[summary["source"] != PEOPLE].rename(columns={"source": "label"})
    measure = "predicted reading time"
    return _effect_finding(
        results, as_estimates(predictions), where=measure, measure=measure, unit="ms"
    )


def _effect_finding(
    results: Results,
    rows: pd.DataFrame,
    *,
    where: str,
    measure: str,
    unit: str,
    caveats: tuple[str, ...] = (),
    of_people: bool = False,
) -> Finding:
    """Return estimates of the effect with their phrases. `where` ends the finding's title.

    A plain difference is worded by its two conditions, and any other effect by its sign.
    """
    effect = results.experiment.effect
    weights = condition_weights(effect)
    if sorted(weights.values()) == [-1, 1]:
        condition_by_weight = {weight: condition for condition, weight in weights.items()}
        first = results.look.name(condition_by_weight[1], "condition")
        second = results.look.name(condition_by_weight[-1], "condition")
        above = f"{measure} was higher in the {first} than in the {second} condition"
        below = f"{measure} was lower in the {first} than in the {second} condition"
        unclear = f"{measure} did not clearly differ between the {first} and the {second} condition"
    else:
        subject = f"the effect {effect_name(effect)} in {measure}"
        above = f"{subject} was above 0"
        below = f"{subject} was below 0"
        unclear = f"{subject} was not clearly different from 0"
    return Finding(
        title=f"{effect_name(effect)}, in {where}",
        unit=unit,
        rows=rows,
        above=above,
        below=below,
        unclear=unclear,
        caveats=caveats,
        of_people=of_people,
    )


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

"""States what people's fits found: the factors' effects, the contrast's `effect`, and the rest."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from simreader.core.contrast_expression import condition_weights
from simreader.core.prose import as_text
from simreader.experiments.base.estimates.columns import Role
from simreader.experiments.base.estimates.terms import term_findings
from simreader.experiments.base.findings import Finding, Results
from simreader.figures.units import effect_name
from simreader.stats.estimands import Comparison, Estimand
from simreader.stats.groups import determines
from simreader.stats.saved_fits import SavedFits

from ..factors.in_people import factors_in_people
from ..factors.questions import GROUPS, comparison_of
from ..factors.specs import Factor
from ..wording import by_response, effect_finding, with_baselines_apart
from .specs import EFFECT, PEOPLE_FIT

_NOT_IN_FORMULA = "The formula of `people_fit` cannot give the effect {}, so its terms are stated."


def people_findings(results: Results) -> Iterator[Finding]:
    """Yield the findings of people's main fit, and then those of the study's further fits."""
    contrast = results.experiment
    saved = results.saved_fits(PEOPLE_FIT)
    groups = Factor(name=GROUPS, levels=tuple(saved.data[GROUPS].unique()))
    stated: set[frozenset[str]] = set()
    findings: list[Finding] = []
    if contrast.factors:
        factors = (
            [*contrast.factor_specs, groups] if len(groups.levels) > 1 else contrast.factor_specs
        )
        findings += factors_in_people(results, saved, factors)
    caveats: tuple[str, ...] = ()
    if contrast.effect:
        if estimand := _estimand_of_effect(saved, condition_weights(contrast.effect)):
            findings += _effect_findings(results, saved, estimand, groups)
            if len(estimand.predictors) == 1:
                stated |= {
                    frozenset(estimand.predictors),
                    frozenset([*estimand.predictors, GROUPS]),
                }
        else:
            caveats = (_NOT_IN_FORMULA.format(effect_name(contrast.effect)),)
    if contrast.people_fit.formula:
        stated |= {_columns_of(finding) for finding in findings if len(finding.rows)}
        findings += _other_terms(results, saved, stated)
    for finding in findings:
        yield replace(finding, caveats=(*finding.caveats, *caveats))
    for name in contrast.people_fits:
        yield from term_findings(results, f"{PEOPLE_FIT}-{name}", Role.FURTHER)


def _estimand_of_effect(saved: SavedFits, weights: dict[str, float]) -> Estimand | None:
    """Return the contrast's effect in terms of what the formula has, or None if it cannot."""
    effects = saved.estimands_of_terms()
    if Estimand(slopes=(EFFECT,)) in effects:
        return Estimand(slopes=(EFFECT,))
    if "condition" in saved.factors:
        return Estimand(comparisons=(Comparison("condition", weights=tuple(weights.items())),))
    columns = [name for name in saved.factors if determines(saved.data, ["condition"], [name])]
    estimand = _as_crossed_comparisons(saved.data, columns, weights) if columns else None
    terms = [set(effect.predictors) for effect in effects]
    return estimand if estimand and set(estimand.predictors) in terms else None


def _as_crossed_comparisons(
    rows: pd.DataFrame, factors: list[str], weights: dict[str, float]
) -> Estimand | None:
    """Write conditions' weights as a product of weights for each factor, if they are one.

    Every main effect, simple effect and interaction is such a product.
    """
    conditions = rows.drop_duplicates("condition").set_index("condition")[factors]
    conditions = conditions.map(as_text).assign(_weight=pd.Series(weights)).fillna({"_weight": 0})
    by_cell = conditions.groupby(factors)["_weight"]
    if by_cell.nunique().max() > 1:  # The effect tells apart what the formula takes as one.
        return None
    levels = [sorted(conditions[name].unique()) for name in factors]
    cells = pd.MultiIndex.from_product(levels) if len(factors) > 1 else levels[0]
    table = by_cell.sum().reindex(cells, fill_value=0).to_numpy().reshape([*map(len, levels)])

    # A product is determined by its lines through its largest cell.
    largest = np.unravel_index(np.abs(table).argmax(), table.shape)
    lines = [
        table[(*largest[:axis], slice(None), *largest[axis + 1 :])] / table[largest]
        for axis in range(table.ndim)
    ]
    if not np.allclose(table, table[largest] * np.prod(np.meshgrid(*lines, indexing="ij"), axis=0)):
        return None
    # A factor whose levels all weigh the same is averaged over.
    is_averaged = [np.allclose(line, 1) for line in lines]
    scale = table[largest] * np.prod(np.array(table.shape)[is_averaged])
    comparisons = []
    for axis in np.flatnonzero(np.logical_not(is_averaged)):
        of_levels = zip(levels[axis], map(float, scale * lines[axis]), strict=True)
        comparisons.append(Comparison(factors[axis], weights=tuple(of_levels)))
        scale = 1
    return Estimand(comparisons=tuple(comparisons))


def _effect_findings(
    results: Results, saved: SavedFits, estimand: Estimand, groups: Factor
) -> Iterator[Finding]:
    """Yield the effect over all groups that share a fit, how they differ in it, and each one's."""
    difference = replace(
        estimand,
        comparisons=(*estimand.comparisons, comparison_of(groups)),
        jointly=len(groups.levels) > 2,
    )
    overall, between, in_each = saved.estimate(
        [estimand, difference, replace(estimand, by=(GROUPS,))]
    )
    for response in by_response(results, overall.assign(term=EFFECT)):
        yield from with_baselines_apart(results, effect_finding(results, response))
    if between.empty:
        return
    if not results.experiment.factors:
        for response in by_response(results, between):
            finding = _difference_between_groups(results, effect_finding(results, response), groups)
            yield from with_baselines_apart(results, finding)
    for response in by_response(results, in_each.assign(term=EFFECT)):
        finding = effect_finding(results, response)
        yield replace(finding, title=f"{finding.title}, in each group", role=Role.FURTHER)


def _difference_between_groups(results: Results, effect: Finding, groups: Factor) -> Finding:
    subject = f"the effect {effect.title}"
    above = f"{subject}, differed between the groups"
    below = ""
    if len(groups.levels) == 2:
        first, second = (results.look.phrase(level, GROUPS) for level in groups.levels)
        above = f"{subject}, was more positive for {first} than for {second}"
        below = f"{subject}, was more negative for {first} than for {second}"
    return replace(
        effect,
        title=f"{effect.title}: differences between groups",
        above=above,
        below=below,
        unclear=f"{subject}, did not clearly differ between the groups",
        compares_groups=True,
    )


def _other_terms(
    results: Results, saved: SavedFits, stated: set[frozenset[str]]
) -> Iterator[Finding]:
    """Yield the further terms of the study's formula. Those without a condition are controls."""
    design = {*results.experiment.factors}
    for estimand in saved.estimands_of_terms():
        design.update(
            column
            for column in estimand.predictors
            if determines(saved.data, ["condition"], [column])
        )
    for finding in term_findings(results, PEOPLE_FIT):
        columns = _columns_of(finding)
        # `other_1` and the like are an arbitrary mix of the differences that the effect leaves.
        is_arbitrary = any(column.removeprefix("other_").isdecimal() for column in columns)
        if columns not in stated and not is_arbitrary:
            finding = replace(finding, role=Role.FINDING if columns & design else Role.CONTROL)
            yield from with_baselines_apart(results, finding)


def _columns_of(finding: Finding) -> frozenset[str]:
    """Return the predictors whose effect a finding is."""
    return frozenset(finding.rows["term"].iloc[0].split(":"))

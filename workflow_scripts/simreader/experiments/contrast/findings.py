"""The report states what a contrast found from these estimates and phrases."""

from collections.abc import Iterator

import pandas as pd

from simreader.core.contrast_expression import condition_weights
from simreader.core.prose import listed
from simreader.experiments.base.findings import Finding, Results, as_estimates, coefficient_findings
from simreader.figures.units import coefficient_unit, effect_name, measure_name, measure_unit
from simreader.stats.coding import read_references
from simreader.stats.lme4 import fixed_columns

from .milliseconds.specs import PEOPLE
from .plan_corpora import CORPORA_FIT

_MOST_BASELINES = 4  # corpora whose n-gram models a sentence can hold
_PLURALS = {"architecture": "architectures", "log_size": "sizes", "corpus": "training texts"}


def find(results: Results) -> Iterator[Finding]:
    """Yield the models' effect and its differences, and then the effect in reading times."""
    contrast = results.experiment
    means = results.table("fit.means")
    if means.empty:
        yield from coefficient_findings(results)
    else:
        yield from _effects_in_models(results, means)
    if contrast.people:
        yield from _effect_in_people(results)
    elif contrast.milliseconds:
        yield _effect_in_milliseconds(results)


def _effects_in_models(results: Results, means: pd.DataFrame) -> Iterator[Finding]:
    """Yield the main fit's mean effects, and the differences between corpora or another factor."""
    contrast = results.experiment
    measure = measure_name(contrast.measure)
    unit = measure_unit(contrast.measure)
    predictors = _fixed_predictors(means)

    caveats = []
    averaged_over = [_PLURALS.get(name, f"`{name}`") for name in predictors if name not in means]
    if averaged_over:
        caveats.append(f"The models' estimates are means over {listed(averaged_over)}.")
    if baselines := _describe_baselines(results, unit):
        caveats.append(baselines)
    yield _effect_finding(
        results, means, where=measure, measure=measure, unit=unit, caveats=tuple(caveats)
    )

    corpora_fit = f"fit-{CORPORA_FIT}"
    if not contrast.fit.formula and results.has_table(corpora_fit):
        yield from _differences(results, fit=corpora_fit, factor="corpus", unit=unit)
    elif len(predictors) == 1:  # A fit with one factor asks whether its levels differ.
        yield from _differences(results, fit="fit", factor=predictors[0], unit=unit)


def _fixed_predictors(means: pd.DataFrame) -> list[str]:
    """Return the columns that are fixed effects in any of a table's formulas."""
    predictors: list[str] = []
    for formula in means["formula"].unique():
        predictors += fixed_columns(formula)
    return list(dict.fromkeys(predictors))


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
    """Yield the coefficient `contrast` of people's fits, unless none of them could be made."""
    rows = results.term("contrast", "people.fit")
    if len(rows):
        yield _effect_finding(
            results,
            rows,
            where="people",
            measure="reading time",
            unit=coefficient_unit(rows.iloc[0]),
            caveats=results.interaction_caveats("contrast", "people.fit"),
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
    """Yield the differences of a factor's levels from its reference, for each reference."""
    table = results.table(fit).dropna(subset=["term", "reference"])
    levels = results.table("effects")[factor].dropna().astype(str).unique()
    level_by_term = {f"{factor}{level}": level for level in levels}  # as R names coefficients
    reference_by_row = [read_references(cell).get(factor) for cell in table["reference"]]
    for reference in levels:
        rows = table.loc[[level == reference for level in reference_by_row]]
        # Without an intercept, the coefficients are the levels' means and not their differences.
        if "(Intercept)" not in set(rows["term"]):
            continue
        rows = rows[rows["term"].isin(level_by_term)].drop(columns=factor, errors="ignore")
        rows.insert(rows.columns.get_loc("term"), factor, rows["term"].map(level_by_term))
        reference_name = results.look.phrases({factor: reference}, in_sentence=True)
        opening = f"compared with {reference_name}, the effect was"
        yield Finding(
            title=f"Difference from {reference_name}",
            unit=unit,
            rows=rows,
            above=f"{opening} more positive",
            below=f"{opening} more negative",
            unclear=f"{opening} not clearly different",
        )

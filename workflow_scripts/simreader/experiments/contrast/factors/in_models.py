"""States the factors' effects in the models, as means over items and seeds."""

import math
from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from simreader.experiments.base.estimates.columns import Role
from simreader.experiments.base.estimates.verdicts import ALPHA
from simreader.experiments.base.findings import Finding, Results
from simreader.figures.units import measure_name, measure_unit
from simreader.stats.pooling import crossed_variances, degrees_of_freedom, mean_over_units

from ..wording import Response, at_place, with_baselines_apart
from .item_effects import COLUMNS_OF_CELL, EFFECT_OF
from .questions import Question, main_questions
from .wording import factor_finding

ITEM_EFFECTS = "factors"  # the table that `item_effects` gives


def factors_in_models(results: Results) -> Iterator[Finding]:
    """Yield each main effect and interaction, and the simple effects of those with p under .05."""
    contrast = results.experiment
    means = _means(results)
    if means.empty:
        return
    follow_ups = []
    for question in main_questions(contrast.factor_specs):
        finding = _finding(results, question, means)
        yield from with_baselines_apart(results, finding)
        rows = finding.rows
        is_followed = rows["p"].lt(ALPHA) & ~rows["region"].isin(contrast.baseline_regions)
        followed = rows.loc[is_followed, rows.columns.intersection(COLUMNS_OF_CELL)]
        follow_ups += [(one, followed.drop_duplicates()) for one in question.follow_ups()]

    places = [name for name in ("language", "region") if name in means]
    for question, cells in follow_ups:
        for levels, of_place in means.merge(cells).groupby(places, sort=False):
            place = {
                name: level
                for name, level in zip(places, levels, strict=True)
                if means[name].nunique() > 1
            }
            finding = replace(_finding(results, question, of_place), role=Role.FURTHER)
            yield at_place(finding, results.look.phrases(place))


def _means(results: Results) -> pd.DataFrame:
    """Return each difference's mean for each label of models, language and region."""
    effects = results.table(ITEM_EFFECTS).dropna(subset="effect")
    columns = [name for name in (*COLUMNS_OF_CELL, EFFECT_OF) if name in effects]
    rows = []
    for levels, of_cell in effects.groupby(columns, sort=False):
        items_by_seeds = of_cell.pivot(index="item", columns="model", values="effect")
        mean = mean_over_units(items_by_seeds)
        row = dict(zip(columns, levels, strict=True))
        row |= {"estimate": mean.value, "ci_low": mean.low, "ci_high": mean.high, "p": mean.p}
        variances = crossed_variances(items_by_seeds)
        if se := math.sqrt(sum(variance for variance, _ in variances)):
            row |= {"se": se, "t": mean.value / se, "df": degrees_of_freedom(variances)}
        rows.append(row | {"n": items_by_seeds.size})
    if not rows:
        return pd.DataFrame()
    return results.with_recipes(
        pd.DataFrame(rows), ITEM_EFFECTS, value="effect", unit="item", seed="model"
    )


def _finding(results: Results, question: Question, means: pd.DataFrame) -> Finding:
    tables = []
    for difference in question.differences():
        rows = means[means[EFFECT_OF] == difference.name].drop(columns=EFFECT_OF)
        for column, level in difference.columns.items():
            name = f"by_{column}" if column in means else column
            rows.insert(rows.columns.get_loc("term"), name, level)
        tables.append(rows.assign(term=question.estimand.term))
    measure = measure_name(results.experiment.measure)
    unit = measure_unit(results.experiment.measure)
    rows = pd.concat(tables, ignore_index=True)
    response = Response(name=measure, where=measure, unit=unit, rows=rows)
    return factor_finding(results.look, question, response)

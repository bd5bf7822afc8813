"""The words in which a contrast's findings and figures speak of its effect and its measures."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from simreader.core import Frozen
from simreader.core.contrast_expression import condition_weights
from simreader.experiments.base.estimates.columns import Role
from simreader.experiments.base.findings import Finding, Results
from simreader.figures.labels import Look
from simreader.figures.units import coefficient_unit, effect_name
from simreader.stats.formula import Formula

_NAMES_OF_MEASURES = {
    "rt": "reading time",
    "correct": "accuracy",
    "regression": "regression rate",
}


class Response(Frozen):
    """A response is what some estimates are of, in the words of a sentence and of a title."""

    name: str  # such as `reading time`
    where: str  # such as `people`, which ends a title
    unit: str
    rows: pd.DataFrame
    of_people: bool = False


def name_of_measure(look: Look, measure: str) -> str:
    """Return the name of one of people's measures, such as `gaze duration`."""
    return (
        look.study_label(measure)
        or _NAMES_OF_MEASURES.get(measure)
        or look.name(measure, "measure")
    )


def by_response(results: Results, rows: pd.DataFrame) -> Iterator[Response]:
    """Divide estimates of people by what their formulas explain, and by their units."""
    names = [_name_of_response(results.look, row) for _, row in rows.iterrows()]
    units = [coefficient_unit(row) for _, row in rows.iterrows()]
    for (name, unit), part in rows.groupby([pd.Index(names), pd.Index(units)], sort=False):
        where = f"people's {name}" if "measure" in rows else "people"
        yield Response(name=name, where=where, unit=unit, rows=part, of_people=True)


def _name_of_response(look: Look, row: pd.Series) -> str:
    column = Formula(row["formula"]).response_columns[0]
    if column not in ("rt", "log_rt", "residual_rt"):
        return "accuracy" if column == "correct" else f"`{column}`"
    name = name_of_measure(look, row.get("measure", "rt"))
    return f"residual {name}" if column == "residual_rt" else name


def effect_finding(results: Results, response: Response, caveats: tuple[str, ...] = ()) -> Finding:
    """Return estimates of the contrast's `effect` with their phrases.

    A plain difference is worded by its two conditions, and any other effect by its sign.
    """
    effect = results.experiment.effect
    weights = condition_weights(effect)
    measure = response.name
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
        title=f"{effect_name(effect)}, in {response.where}",
        unit=response.unit,
        rows=response.rows,
        above=above,
        below=below,
        unclear=unclear,
        caveats=caveats,
        of_people=response.of_people,
    )


def with_baselines_apart(results: Results, finding: Finding) -> Iterator[Finding]:
    """Yield a finding without the regions before the target, and then those as controls."""
    rows = finding.rows
    regions = rows.get("region", pd.Series(None, index=rows.index))
    baselines = results.experiment.baseline_regions
    yield replace(finding, rows=rows[~regions.isin(baselines)])
    for region in baselines:
        control = replace(finding, rows=rows[regions == region], role=Role.CONTROL)
        yield at_place(control, results.look.phrase(region, "region"))


def at_place(finding: Finding, place: str) -> Finding:
    """Put a place, such as a region, into a finding's words, since all of its rows share it."""
    if not place:
        return finding
    return replace(
        finding,
        title=f"{finding.title} ({place})",
        above=f"at {place}, {finding.above}",
        below=f"at {place}, {finding.below}",
        unclear=f"at {place}, {finding.unclear}",
    )

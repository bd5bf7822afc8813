"""The figure shows the effect in people's reading times above the same effect in models."""

from typing import Any

import pandas as pd

from simreader.core import Frozen
from simreader.core.tables import read_noted_table
from simreader.experiments import style
from simreader.figures.units import effect_name, measure_name, measure_unit

from ..means import summarise_effects
from ..panels import draw_at_levels, room_for_ticks, split_into_panels, varying_columns
from ..points import BESIDE_PEOPLE, cell_beside_people
from ..wording import name_of_measure
from .specs import EFFECT, PeopleFigure


class _Comparison(Frozen):
    """Two panels, one above the other, show people and models for one language and region."""

    levels: dict[str, Any]
    people: pd.DataFrame
    models: pd.DataFrame


def draw(spec: PeopleFigure, effects: pd.DataFrame) -> style.Drawing:
    """Draw people's estimates in the upper row of panels, and the models' means in the lower."""
    estimates, _ = read_noted_table(str(spec.estimates), ["people"])
    estimates = estimates[(estimates["fit"] == spec.fit) & (estimates["term"] == EFFECT)]
    if estimates.empty:
        return None
    first = estimates.iloc[0]
    if "measure" in estimates:
        estimates = estimates[estimates["measure"] == first["measure"]]
    people = _estimates_of_effect(style.ordered(estimates))
    cell = cell_beside_people(effects)
    raw_means = summarise_effects(effects, cell)
    means, intervals_source = style.with_intervals(spec, raw_means, BESIDE_PEOPLE, cell)
    comparisons = _pair_people_with_models(people, means)

    styles = style.line_styles(means["architecture"].unique())
    canvas, grid = style.panels(2, len(comparisons), sharey="row")
    room = room_for_ticks(canvas, len(comparisons))
    for (upper, lower), comparison in zip(grid.T, comparisons, strict=True):
        _draw_people(upper, comparison.people, room)
        upper.set_title(spec.look.phrases(comparison.levels))
        draw_at_levels(
            lower,
            comparison.models,
            x="corpus",
            levels=list(comparison.models["corpus"].unique()),
            colour="architecture",
            styles=styles,
            room=room,
        )
        lower.set_xlabel(spec.look.heading("corpus"))
    for axes in grid.flat:
        axes.axhline(0, **style.ZERO)
    if first["reversed"]:
        grid[0, 0].invert_yaxis()
    grid[0, 0].set_ylabel(f"People ({first['unit']})")
    grid[1, 0].set_ylabel(f"Models ({measure_unit(spec.measure)})")
    style.add_legend(canvas, styles, "architecture")

    caption = (
        f"The effect is {effect_name(spec.effect)}, for models in {measure_name(spec.measure)}. "
        f"Above: {_about_estimates(spec, first)}, with their fit's 95% interval. Below: the "
        f"models' means over items, seeds and sizes, with {intervals_source}. The units differ, "
        "and so may the items: compare directions."
    )
    if first["reversed"]:
        caption += " People's scale falls as their times rise, so its axis is turned: up is slower."
    shown = pd.concat([people.assign(effect=people["estimate"]), means])
    return canvas, shown, caption


def _about_estimates(spec: PeopleFigure, estimate: pd.Series) -> str:
    """Return the caption's words for what people's points are."""
    words = "the estimate for people"
    if "measure" in estimate:
        words += f" in {name_of_measure(spec.look, estimate['measure'])}"
    if pd.notna(estimate["averaged_over"]):
        words += f" (averaged: {estimate['averaged_over'].replace('`', '')})"
    return words


def _estimates_of_effect(fits: pd.DataFrame) -> pd.DataFrame:
    """Return the effect in each of people's fits."""
    columns = ["people", "language", "estimate", "se", "ci_low", "ci_high"]
    if "region" in fits and fits["region"].notna().any():
        columns.append("region")
    # A formula that pools the groups leaves the table without a column for them.
    estimates = fits.reindex(columns=columns).astype({"people": object})
    return estimates.fillna({"people": "all" if estimates["people"].notna().any() else "people"})


def _pair_people_with_models(people: pd.DataFrame, means: pd.DataFrame) -> list[_Comparison]:
    """Set the models of each language and region beside the people who were timed on those."""
    has_several_regions = means["region"].nunique() > 1
    peoples_regions = people.get("region", pd.Series(None, index=people.index))
    comparisons = []
    for panel in split_into_panels(means, varying_columns(means, ["language", "region"])):
        matching = people
        if has_several_regions:
            matching = people[peoples_regions.isin(panel.rows["region"])]
        if "language" in means:
            languages = matching["language"]
            matching = matching[languages.isna() | languages.isin(panel.rows["language"])]
        comparisons.append(_Comparison(levels=panel.levels, people=matching, models=panel.rows))

    without_region = people[~peoples_regions.isin(means["region"])]
    if has_several_regions and len(without_region):
        comparisons.append(
            _Comparison(levels={"region": "not stated"}, people=without_region, models=means[:0])
        )
    return comparisons


def _draw_people(axes: Any, people: pd.DataFrame, room: int) -> None:
    if len(people):
        style.draw_bars(axes, range(len(people)), people, "estimate", color="k", marker="o")
    style.name_ticks(axes, list(people["people"]), "people", room)

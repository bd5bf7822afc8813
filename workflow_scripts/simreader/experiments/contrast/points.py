"""The points of a contrast's figures are chosen here, and estimated for its table of estimates."""

from collections.abc import Iterator, Sequence

import pandas as pd

from simreader.experiments.base.estimates.points import points_of_figure
from simreader.experiments.base.findings import Finding, Results
from simreader.figures.specs import Layout
from simreader.figures.units import measure_unit
from simreader.stats.groups import determines
from simreader.stats.specs import FitSpec

from .layout import ChosenLayout, choose_layout
from .means import design_columns
from .specs import DEFAULT_FORMULA

# Each figure finds its points in the table under one of these questions.
OF_MAIN_FIGURE = "The effect at each point of its figure"
BESIDE_PEOPLE = "The effect in the models that are drawn beside people"
OF_SNAPSHOTS = "The effect during training"


def find_points(results: Results) -> Iterator[Finding]:
    """Yield the points of each figure that draws the models' effect with intervals."""
    contrast = results.experiment
    effects = results.table("effects")
    if effects.empty:
        return
    asked = contrast.figure
    panels = [asked.panels] if isinstance(asked.panels, str) else asked.panels
    layout = choose_layout(
        Layout(x=asked.x, colour=asked.colour, panels=None if panels is None else tuple(panels)),
        results.fit_spec(),
        effects,
    )
    drawn = effects.dropna(subset=layout.columns)
    if len(drawn):
        yield _points(results, OF_MAIN_FIGURE, drawn, cell_of_main_figure(drawn, layout))
    if contrast.people:
        yield _points(results, BESIDE_PEOPLE, effects, cell_beside_people(effects))
    if contrast.snapshots and len(snapshots := results.table("snapshots.effects")):
        yield _points_of_snapshots(results, snapshots)


def cell_of_main_figure(effects: pd.DataFrame, layout: ChosenLayout) -> list[str]:
    """Return the columns that the figure shows, after those that are constant within a point."""
    design = design_columns(effects)
    constant = [name for name in design if determines(effects, layout.columns, [name])]
    return list(dict.fromkeys([*constant, *layout.columns]))


def cell_beside_people(effects: pd.DataFrame) -> list[str]:
    """Return the columns that tell apart the models' points under people's."""
    return [name for name in design_columns(effects) if name != "size"]


def cell_of_snapshots(effects: pd.DataFrame) -> list[str]:
    """Return the columns that tell apart the points of the figure of snapshots."""
    return [*design_columns(effects), "snapshot"]


def _points(results: Results, title: str, effects: pd.DataFrame, cell: Sequence[str]) -> Finding:
    # If the figure needs a fit of its own, the default formula has terms for these two columns.
    apart = [name for name in cell if name not in ("architecture", "size")]
    if "model_type" not in apart and determines(effects, cell, ["model_type"]):
        apart.append("model_type")
    spare = FitSpec(
        study=results.fit_spec().study,
        name=f"the fit for each {', '.join(apart)}" if apart else "the fit of all rows",
        notes=(),
        data=str(results.path("effects")),
        default=DEFAULT_FORMULA,
        by=tuple(apart),
        counts_seeds=True,
    )
    return points_of_figure(
        title,
        effects,
        cell,
        response="effect",
        unit=measure_unit(results.experiment.measure),
        main=results.saved_fits(),
        spare=spare,
    )


def _points_of_snapshots(results: Results, effects: pd.DataFrame) -> Finding:
    spare = FitSpec(
        study=results.fit_spec().study,
        name="the fit of the snapshots",
        notes=(),
        data=str(results.path("snapshots.effects")),
        default=f"{__package__}.formula:snapshot_formula",
        by=tuple(design_columns(effects)),
    )
    return points_of_figure(
        OF_SNAPSHOTS,
        effects,
        cell_of_snapshots(effects),
        response="effect",
        unit=measure_unit(results.experiment.measure),
        main=None,
        spare=spare,
    )

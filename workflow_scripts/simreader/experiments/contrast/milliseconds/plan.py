"""Plans the conversion of a contrast's effect into milliseconds, and its figures."""

from simreader.core.specs import FrequencySource
from simreader.experiments import Effects, ExperimentPlanner, TableSpec
from simreader.experiments.base.offers import TimesFit
from simreader.figures.specs import Layout
from simreader.stats.specs import FitSpec

from ..schema import Contrast, Milliseconds
from ..specs import ContrastEffects, ContrastFigure


class MillisecondEffects(Effects):
    module = "milliseconds.effects"
    labels = ("source",)
    tables = (*Effects.tables, "summary")

    contrast: ContrastEffects
    words: str  # the contrast's tables
    kept: str
    fit: str  # the reading-time experiment's
    scales: str
    norms: FrequencySource | None
    by: tuple[str, ...]
    observed: tuple[TableSpec, ...]
    people: str | None  # the table of their trials


class MillisecondFigure(ContrastFigure):
    summary: str
    by: tuple[str, ...]
    conversion: str  # the experiment's title


def plan_milliseconds(
    planner: ExperimentPlanner,
    contrast: Contrast,
    asked: Milliseconds,
    effects: ContrastEffects,
    people_fit: FitSpec | None,
) -> None:
    """Plan the effect that a reading-time experiment's fit predicts for the contrast's items."""
    times_fit = planner.take_offer(TimesFit, asked.times, "milliseconds", "times")
    fitted_models = {model.folder for model in times_fit.models}
    for model in effects.models:
        if model.folder not in fitted_models:
            raise planner.builder.file.error(
                planner.key("milliseconds", "times"),
                f"the models of '{model.group}' take no part in it",
            )
    observed = tuple(
        planner.table(table, "effects", "milliseconds", "observed", index)
        for index, table in enumerate(asked.observed or ())
    )
    converted = planner.among(lambda model: model.entry in effects.models).add_effects(
        MillisecondEffects,
        "milliseconds",
        contrast=effects,
        competence=effects.competence,
        words=str(effects.table("words")),
        kept=str(effects.table("effects")),
        fit=times_fit.coefficients,
        scales=times_fit.scales,
        norms=times_fit.norms,
        by=tuple(asked.by or ()),
        observed=observed,
        people=people_fit.data if people_fit and not observed else None,
    )

    def add_figure(part: str, module: str, title: str) -> None:
        planner.add_figure(
            converted,
            part,
            MillisecondFigure,
            module=module,
            title=title,
            layout=Layout(),
            effect=contrast.effect,
            summary=str(converted.table("summary")),
            by=converted.by,
            conversion=times_fit.title,
        )

    add_figure("milliseconds", "milliseconds.figure", f"{planner.title} in milliseconds")
    if observed or people_fit:
        add_figure("by_item", "milliseconds.figure_by_item", f"{planner.title}, item by item")

"""The conversion of a contrast's effect into milliseconds is planned here, with its figures."""

from simreader.experiments import ExperimentPlanner
from simreader.experiments.base.offers import TimesFit
from simreader.figures.specs import Layout

from ..people.specs import PeopleEffects
from ..schema import Contrast, Milliseconds
from ..specs import ContrastEffects
from .specs import MillisecondEffects, MillisecondFigure


def plan_milliseconds(
    planner: ExperimentPlanner,
    contrast: Contrast,
    settings: Milliseconds,
    effects: ContrastEffects,
    people: PeopleEffects | None,
) -> None:
    """Plan the effect that a reading-time experiment's fit predicts for the contrast's items."""
    times_fit = planner.take_offer(TimesFit, settings.times, "milliseconds", "times")
    fitted_folders = {model.folder for model in times_fit.models}
    for model in effects.models:
        if model.folder not in fitted_folders:
            raise planner.builder.file.error(
                planner.key("milliseconds", "times"),
                f"the models of '{model.group}' take no part in it",
            )
    observed = tuple(
        planner.table(table, "effects", "milliseconds", "observed", index)
        for index, table in enumerate(settings.observed or ())
    )
    readers = planner.among(lambda model: model.entry in effects.models)
    converted = readers.add_effects(
        MillisecondEffects,
        "milliseconds",
        contrast=effects,
        competence=effects.competence,
        words=str(effects.table("words")),
        kept=str(effects.table("effects")),
        fit=times_fit.coefficients,
        scales=times_fit.scales,
        norms=times_fit.norms,
        by=tuple(settings.by or ()),
        observed=observed,
        people=str(people.table("effects")) if people and not observed else None,
    )

    def add_figure(part: str, *, module: str, title: str) -> None:
        planner.add_figure(
            converted,
            part,
            MillisecondFigure,
            module=module,
            title=title,
            layout=Layout(),  # The study's choice of columns is meant for the effect in bits.
            effect=contrast.effect,
            summary=str(converted.table("summary")),
            by=converted.by,
            conversion=times_fit.title,
        )

    add_figure(
        "milliseconds", module="milliseconds.figure", title=f"{planner.title} in milliseconds"
    )
    if observed or people:
        add_figure(
            "by_item", module="milliseconds.figure_by_item", title=f"{planner.title}, item by item"
        )

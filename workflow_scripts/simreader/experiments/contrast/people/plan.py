"""Plans the fit of people's times, and the figure that sets it beside the models."""

from dataclasses import replace

from simreader.core import Frozen
from simreader.core.specs import Trimming
from simreader.experiments import Effects, ExperimentPlanner, TableSpec
from simreader.experiments.base.planner import changed_fit
from simreader.stats.formula import Formula
from simreader.stats.specs import FitSpec

from ..schema import Contrast
from ..specs import ContrastEffects, ContrastFigure


class Readers(Frozen):
    label: str
    language: str
    times: TableSpec
    region: str | None = None
    per: str = "trial"
    stimuli: TableSpec | None = None  # whose regions the times are of, unless they are by trial
    regions: tuple[str, ...] = ()
    trimming: Trimming = Trimming()


class PeopleEffects(Effects):
    module = "people.effects"
    labels = ("people",)

    groups: tuple[Readers, ...]
    weights: tuple[tuple[str, float], ...]


class PeopleFigure(ContrastFigure):
    fit: str  # the table of the people's fit


def plan_people(
    planner: ExperimentPlanner, contrast: Contrast, effects: ContrastEffects, main_fit: FitSpec
) -> FitSpec:
    """Plan the table of people's trials, its fit and its figure, and return the fit."""
    groups = _groups_of_readers(planner, contrast, effects)
    trials = replace(planner, listed=[]).add_effects(
        PeopleEffects, "people", groups=groups, weights=effects.weights
    )
    others = [f"other_{number}" for number in range(1, len(effects.weights) - 1)]
    terms = ["contrast", *others, "(contrast | reader)", "(contrast | item)"]
    by = ["people", "language"]
    if any(group.region or group.stimuli for group in groups):
        by.append("region")
    default = planner.default_fit(
        trials,
        formula=Formula.of("log_rt", terms).text,
        by=tuple(by),
        place=planner.place("people_fit"),
    )
    fit = planner.add_fit(changed_fit(default, contrast.people_fit))
    planner.add_figure(
        effects,
        "people",
        PeopleFigure,
        module="people.figure",
        main_fit=main_fit,
        title=f"{planner.title} in people and in models",
        effect=contrast.effect,
        fit=str(fit.table()),
    )
    return fit


def _groups_of_readers(
    planner: ExperimentPlanner, contrast: Contrast, effects: ContrastEffects
) -> tuple[Readers, ...]:
    items = {stimulus_set.language: stimulus_set.stimuli for stimulus_set in effects.sets}
    groups = []
    for index, table in enumerate(contrast.people or ()):
        language = table.language or ""
        group = Readers(
            label=table.label,
            language=language,
            times=planner.table(table, "people", "people", index),
            region=table.region,
            trimming=table.exclude.trimming(),
        )
        if table.per != "trial":
            if len(items) > 1 and language not in items:
                raise planner.error("people", f"`per: {table.per}` needs the items' `language`")
            stimuli = items.get(language, effects.sets[0].stimuli)
            group = replace(group, per=table.per, stimuli=stimuli, regions=effects.regions)
        groups.append(group)
    return tuple(groups)

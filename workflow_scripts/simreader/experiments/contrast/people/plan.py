"""The fit of people's times is planned here, with the figure that sets it beside the models."""

from dataclasses import replace

from simreader.experiments import ExperimentPlanner
from simreader.experiments.base.estimates.plan import add_estimates
from simreader.experiments.base.fit_settings import changed_fit
from simreader.stats.formula import Formula
from simreader.stats.specs import FitSpec

from ..schema import Contrast
from ..specs import ContrastEffects
from .specs import PeopleEffects, PeopleFigure, ReaderGroup


def plan_people(
    planner: ExperimentPlanner, contrast: Contrast, effects: ContrastEffects
) -> FitSpec:
    """Plan the table of people's trials and its fit, and return the fit."""
    groups = _reader_groups(planner, contrast, effects)
    # People's times depend on no model, so their job need not wait for any.
    without_models = planner.among(lambda model: False)
    trials = without_models.add_effects(
        PeopleEffects, "people", groups=groups, weights=effects.weights
    )

    # These are the predictors that `condition_codes` makes.
    other_differences = [f"other_{number}" for number in range(1, len(effects.weights) - 1)]
    terms = ["contrast", *other_differences, "(contrast | reader)", "(contrast | item)"]
    by = ["people", "language"]
    if any(group.region or group.stimuli for group in groups):
        by.append("region")
    default = planner.default_fit(
        trials,
        formula=Formula.of("log_rt", terms).text,
        by=tuple(by),
        place=planner.place("people_fit"),
    )
    return planner.add_fit(changed_fit(default, contrast.people_fit))


def plan_figure_of_people(
    planner: ExperimentPlanner,
    contrast: Contrast,
    effects: ContrastEffects,
    *,
    main_fit: FitSpec,
    people_fit: FitSpec,
) -> None:
    """Plan the figure that sets people's effect beside the models'. All fits must come first."""
    planner.add_figure(
        effects,
        "people",
        PeopleFigure,
        module="people.figure",
        main_fit=main_fit,
        title=f"{planner.title} in people and in models",
        effect=contrast.effect,
        estimates=add_estimates(planner),
        fit=people_fit.name,
    )


def _reader_groups(
    planner: ExperimentPlanner, contrast: Contrast, effects: ContrastEffects
) -> tuple[ReaderGroup, ...]:
    """Return a group for each table of `people`, with its items if it has times for regions."""
    items = {stimulus_set.language: stimulus_set.stimuli for stimulus_set in effects.sets}
    groups = []
    for index, table in enumerate(contrast.people or ()):
        language = table.language or ""
        group = ReaderGroup(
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

"""A contrast is planned here, with its options: factors, people, frequency and the like."""

from simreader.experiments import ExperimentPlanner
from simreader.experiments.base.estimates.plan import add_estimates
from simreader.experiments.base.offers import ItemEffects
from simreader.stats.specs import FitSpec

from .factors.plan import plan_figure_of_means
from .milliseconds.plan import plan_milliseconds
from .people.plan import plan_figure_of_people, plan_people
from .people.specs import PeopleEffects
from .plan_models import add_effects, add_effects_of_snapshots, add_fits, add_fits_without_effect
from .schema import Contrast
from .specs import ContrastEffects, ContrastFigure


def plan_contrast(planner: ExperimentPlanner, contrast: Contrast) -> None:
    """Add all of one contrast's jobs to the plan, from its scores to its figures."""
    if not contrast.models:
        people_alone = plan_people(planner, contrast, effects=None)
        plan_figure_of_means(planner, contrast.factor_specs, people=people_alone, models=None)
        return
    effects = add_effects(planner, contrast, snapshots=False)
    items = {stimulus_set.language: stimulus_set.stimuli for stimulus_set in effects.sets}
    planner.add_audit(items, dict(effects.weights))
    main_fit = add_fits(planner, contrast, effects) if contrast.effect else None
    if not contrast.effect:
        add_fits_without_effect(planner, contrast, effects)
    people = plan_people(planner, contrast, effects) if contrast.people else None
    if people or contrast.factors:
        plan_figure_of_means(planner, contrast.factor_specs, people=people, models=effects)
    if main_fit:
        _plan_uses_of_effect(planner, contrast, effects, main_fit=main_fit, people=people)


def _plan_uses_of_effect(
    planner: ExperimentPlanner,
    contrast: Contrast,
    effects: ContrastEffects,
    *,
    main_fit: FitSpec,
    people: PeopleEffects | None,
) -> None:
    """Plan what is made of the models' one `effect`: its figures, its milliseconds and the like."""
    planner.offer(
        ItemEffects(
            title=planner.title,
            models=effects.models,
            table=str(effects.table("effects")),
            languages=tuple(stimulus_set.language for stimulus_set in effects.sets),
        )
    )
    if contrast.frequency:
        planner.add_figure(
            effects,
            "frequency",
            ContrastFigure,
            effect=contrast.effect,
            title=f"{planner.title} and word frequency",
        )
    if contrast.milliseconds:
        plan_milliseconds(planner, contrast, contrast.milliseconds, effects, people)
    snapshots = add_effects_of_snapshots(planner, contrast) if contrast.snapshots else None

    # These figures read the table of estimates, which needs all of the above.
    estimates = add_estimates(planner)
    planner.add_figure(
        effects, spec=ContrastFigure, main_fit=main_fit, estimates=estimates, effect=contrast.effect
    )
    if people:
        plan_figure_of_people(planner, contrast, effects, main_fit=main_fit, people=people)
    if snapshots:
        planner.add_figure(
            snapshots,
            "snapshots",
            ContrastFigure,
            estimates=estimates,
            effect=contrast.effect,
            title=f"{planner.title} during training",
        )

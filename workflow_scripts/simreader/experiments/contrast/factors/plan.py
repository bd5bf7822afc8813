"""The default fit of crossed factors, and the figure of the conditions' means."""

from collections.abc import Sequence
from dataclasses import replace

from simreader.experiments import Effects, ExperimentPlanner
from simreader.experiments.base.schema import Fit
from simreader.stats.formula import Formula
from simreader.stats.specs import Coding, FitSpec

from .specs import Factor, MeansFigure


def factorial_fit(
    fit: FitSpec,
    settings: Fit,
    *,
    response: str,
    factors: Sequence[Factor],
) -> FitSpec:
    """Return a default fit of all main effects and interactions, before `settings` change it.

    Helmert codes sum to 0, and with two levels they are +0.5 and -0.5. With more levels they are
    orthogonal, as uncorrelated slopes need. A factor without `levels` has those of the data.
    """
    constant = [column for column, kept in settings.where.items() if len(kept) == 1]
    crossed = [
        factor.name for factor in factors if factor.name not in (*constant, *(settings.by or ()))
    ]
    # The coefficient is the second level less the first, and the study's effect is the reverse.
    levels = {
        factor.name: factor.levels[::-1] if len(factor.levels) == 2 else factor.levels
        for factor in factors
        if factor.levels
    }
    return replace(
        fit,
        formula=Formula.of(response, [" * ".join(crossed)] if crossed else []).text,
        groupings=("reader", "item"),
        coding=tuple(Coding(column=factor.name, scheme="helmert") for factor in factors),
        levels=tuple(levels.items()),
    )


def plan_figure_of_means(
    planner: ExperimentPlanner,
    factors: tuple[Factor, ...],
    *,
    people: Effects | None,
    models: Effects | None,
) -> None:
    """Plan the figure of the tables `means` that one or both of these jobs write."""
    jobs = [job for job in (people, models) if job]
    planner.add_figure(
        jobs[-1],
        "means",
        MeansFigure,
        module="factors.figure",
        data=str(jobs[0].table("means")),
        labels=jobs[0].labels,
        title=f"{planner.title}: the conditions' means",
        people=str(people.table("means")) if people else None,
        models=str(models.table("means")) if models else None,
        factors=factors,
    )

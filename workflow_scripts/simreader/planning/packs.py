"""Puts small models of one shape into packs. One alone would leave most of a GPU idle."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import batched

from simreader.core.model_specs import NetworkSpec, PackSpec, Schedule, TrainingSpec
from simreader.planning.builder import PlanBuilder, PlannedModel
from simreader.planning.cost import combined_cost
from simreader.planning.plan import Job, job_id

_LARGEST_PACKED_SIZE = 256


def plan_packs(builder: PlanBuilder, models: Sequence[PlannedModel]) -> None:
    """Add jobs that each train up to `compute.models_per_job` of these models together."""
    for trainings in _alike_trainings(models):
        for members in batched(trainings, builder.study.compute.models_per_job):
            if len(members) > 1:
                _add_pack(builder, members)
    # A pack is added after its members, whose jobs now need it.
    builder.jobs = _in_order_of_needs(builder.jobs)


def _alike_trainings(models: Sequence[PlannedModel]) -> list[list[TrainingSpec]]:
    """Return the trainings that can be packed, in lists that share a shape and a schedule."""
    # They go by folder, since two groups of the study can name the same model.
    alike: dict[tuple[NetworkSpec, Schedule], dict[str, TrainingSpec]] = defaultdict(dict)
    for model in models:
        spec = model.spec
        if not isinstance(spec, TrainingSpec) or spec.shape.size > _LARGEST_PACKED_SIZE:
            continue
        # A later stage could find itself in the pack of the one that it waits for.
        if spec.start is None:
            alike[spec.shape, spec.schedule][model.entry.folder] = spec
    return [list(by_folder.values()) for by_folder in alike.values()]


def _add_pack(builder: PlanBuilder, members: tuple[TrainingSpec, ...]) -> None:
    member_jobs = [_job_of(builder, member) for member in members]
    pack = PackSpec(members=members)
    builder.add(pack, combined_cost([job.cost for job in member_jobs]))
    pack_job = _job_of(builder, pack)
    for job in member_jobs:
        builder.jobs[job.id] = replace(job, rule="packed", needs=[*job.needs, pack_job.id])


def _job_of(builder: PlanBuilder, spec: TrainingSpec | PackSpec) -> Job:
    return builder.jobs[job_id(spec.step, spec.folder.name)]


def _in_order_of_needs(jobs: dict[str, Job]) -> dict[str, Job]:
    """Put each job after those that it needs, and otherwise keep their order."""
    ordered: dict[str, Job] = {}

    def place(job: Job) -> None:
        if job.id in ordered:
            return
        for needed_id in job.needs:
            place(jobs[needed_id])
        ordered[job.id] = job

    for job in jobs.values():
        place(job)
    return ordered

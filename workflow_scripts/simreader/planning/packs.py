"""Puts small models of one shape into packs. One alone would leave most of a GPU idle."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import batched

from simreader.core.model_specs import Pack, Training
from simreader.planning.builder import PlanBuilder, PlannedModel
from simreader.planning.cost import JobCost, together

_LARGEST = 256


def plan_packs(builder: PlanBuilder, models: Sequence[PlannedModel]) -> None:
    most = builder.study.compute.models_per_job
    alike = defaultdict[object, dict[str, Training]](dict)
    for spec in (model.spec for model in models):
        # A later stage could find itself in the pack of the one that it waits for.
        if isinstance(spec, Training) and spec.shape.size <= _LARGEST and not spec.start:
            alike[spec.shape, spec.schedule][f"train {spec.folder.name}"] = spec
    jobs = builder.jobs
    for members in (dict(some) for each in alike.values() for some in batched(each.items(), most)):
        if len(members) > 1:
            cost = together([JobCost(**jobs[each].cost) for each in members])
            pack = f"pack {builder.add(Pack(tuple(members.values())), cost).folder.name}"
            for each in members:
                jobs[each] = replace(jobs[each], rule="packed", needs=[*jobs[each].needs, pack])
    ordered = {}

    def place(name: str) -> None:
        for need in (each for each in jobs[name].needs if each not in ordered):
            place(need)
        ordered[name] = jobs[name]

    for name in jobs:
        place(name)
    builder.jobs = ordered

"""Plans a group of models that are another group's with less memory."""

from dataclasses import replace
from itertools import product

from simreader.config import model_groups as groups
from simreader.core.model_specs import Forgetful, Memory
from simreader.planning.builder import PlanBuilder, PlannedModel
from simreader.planning.imported_models import with_memory


def plan_forgetful(
    builder: PlanBuilder, name: str, group: groups.Forgetful, bases: list[PlannedModel]
) -> list[PlannedModel]:
    if any(isinstance(base.spec, Forgetful) for base in bases):
        raise builder.file.error(("models", name, "like"), "that group has less memory already")
    models, lengths = [], list[int | None](group.memory or ()) or [None]
    for words, decay, base in product(lengths, group.decay or [0.0], bases):
        memory = Memory(words, decay, group.samples)
        spec = builder.add(Forgetful(base.entry.folder, memory))
        entry = replace(with_memory(base.entry, memory), folder=str(spec.folder), group=name)
        # Each word is read again after each thing that may be left of its context.
        passes = min(words or 20, 1 / (decay or 0.05)) * (group.samples if decay else 1)
        models.append(replace(base, entry=entry, spec=spec, is_network=False, passes=round(passes)))
    return models

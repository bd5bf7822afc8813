"""Plans a group of models that are another group's with less memory."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from simreader.config import model_groups
from simreader.core.model_specs import MASKED, LossyContextSpec, MemoryLimit
from simreader.planning.builder import PlanBuilder, PlannedModel

_WORDS_IN_A_CONTEXT = 20  # that cost estimates assume where nothing limits them


def plan_lossy_context(
    builder: PlanBuilder,
    name: str,
    group: model_groups.LossyContextModels,
    originals: list[PlannedModel],
) -> list[PlannedModel]:
    """Plan a version of each original model for each of the group's limits on memory."""
    if any(isinstance(original.spec, LossyContextSpec) for original in originals):
        raise builder.file.error(("models", name, "like"), "that group has less memory already")
    if any(original.entry.model_type == MASKED for original in originals):
        raise builder.file.error(("models", name, "like"), "a masked model cannot have less memory")
    word_limits: Sequence[int | None] = group.memory or [None]
    decays = group.decay or [0.0]
    models = []
    for words, decay, original in product(word_limits, decays, originals):
        memory = MemoryLimit(words=words, decay=decay, samples=group.samples)
        spec = LossyContextSpec(
            model=original.entry.folder, memory=memory, model_label=original.spec.label
        )
        builder.add(spec)
        entry = replace(original.entry.as_version(str(memory)), folder=str(spec.folder), group=name)
        models.append(
            replace(original, entry=entry, spec=spec, is_network=False, passes=_passes(memory))
        )
    return models


def _passes(memory: MemoryLimit) -> int:
    """Estimate how often each word is read: once for each context that it may be left in."""
    words = memory.words or _WORDS_IN_A_CONTEXT
    if not memory.decay:
        return min(words, _WORDS_IN_A_CONTEXT)
    return round(min(words, 1 / memory.decay) * memory.samples)

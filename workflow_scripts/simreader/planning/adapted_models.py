"""Plans a group of models that are another group's after they have adapted to some sentences."""

from dataclasses import replace
from itertools import product
from pathlib import Path

from simreader.config.model_groups import AdaptedModels
from simreader.core.model_specs import MASKED, AdaptedModelSpec
from simreader.planning.builder import PlanBuilder, PlannedModel
from simreader.planning.cost import scoring_cost

_BYTES_IN_A_SENTENCE = 60  # for the estimate of the cost


def plan_adapted(
    builder: PlanBuilder, name: str, group: AdaptedModels, originals: list[PlannedModel]
) -> list[PlannedModel]:
    """Plan an adapted version of each original model at each of the group's rates."""
    _check_can_adapt(builder, name, group, originals)
    key = ("models", name, "adapt")
    text = builder.find_single_file(key, group.adapt, "text")[0]
    if not text.is_local:
        raise builder.file.error(
            key, "it should be a file of your own, with one sentence on each line"
        )
    sentences = 1 + Path(text.path).stat().st_size // _BYTES_IN_A_SENTENCE

    models = []
    for rate, original in product(group.rate, originals):
        spec = AdaptedModelSpec(
            model=original.entry.folder,
            text=text,
            rate=rate,
            carry_gradients=group.carry_gradients,
            language=group.language if original.needs_language else None,
            model_label=original.spec.label,
        )
        cost = scoring_cost(original.parameters, sentences, adapting=True)
        builder.add(spec, replace(cost, disk_mb=4e-6 * original.parameters))
        version = f"{name} at {rate:g}" if len(group.rate) > 1 else name
        entry = replace(original.entry.as_version(version), folder=str(spec.folder), group=name)
        models.append(replace(original, entry=entry, spec=spec))
    return models


def _check_can_adapt(
    builder: PlanBuilder, name: str, group: AdaptedModels, originals: list[PlannedModel]
) -> None:
    for original in originals:
        if not original.is_network or original.entry.model_type == MASKED:
            message = "n-grams, masked models and models with less memory cannot adapt"
            raise builder.file.error(("models", name, "like"), message)
        if original.needs_language and not (group.language and original.reads(group.language)):
            languages = " or ".join(sorted(original.languages or ()))
            raise builder.file.error(
                ("models", name, "adapt"),
                f"the corpus '{original.entry.corpus}' has `entries: separate`, so this group "
                f"needs the `language` of its sentences: {languages}",
            )

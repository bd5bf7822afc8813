"""The report's methods section describes a contrast with these sentences."""

from collections.abc import Iterator

from simreader.core.prose import listed
from simreader.figures.units import effect_name, measure_name

from .people.methods import ReadTable, describe_people
from .schema import Contrast


def describe(who: str, contrast: Contrast) -> Iterator[str]:
    """Yield the sentences on one contrast. `who` names its models, as a sentence's subject."""
    if contrast.factors:
        factors = [
            f"{factor.name} ({listed(factor.levels, 'or')})" for factor in contrast.factor_specs
        ]
        yield f"The design had the {'factors' if len(factors) > 1 else 'factor'} {listed(factors)}."
    if not contrast.models:
        if contrast.effect:
            yield f"The effect is {effect_name(contrast.effect)}."
        return
    item_files = listed(table.path for table in contrast.stimuli or ())
    measure = f"the {measure_name(contrast.measure)} of the marked words"
    if contrast.effect:
        yield (
            f"{who} read the items of {item_files}. The effect is {effect_name(contrast.effect)} "
            f"in {measure}."
        )
    else:
        yield f"{who} read the items of {item_files}, and {measure} was analysed."
    if contrast.factors and (contrast.effect or not contrast.fit.formula):
        yield (
            "For the models, each main effect and interaction was taken within items, and tested "
            "over items and any seeds."
        )
    if contrast.frequency:
        yield (
            "The same difference in log2 training counts was used as a predictor, with each item's "
            "mean apart from the seeds' deviations from it."
        )
    if contrast.snapshots:
        yield "Snapshots from training were scored in the same way."
    if contrast.milliseconds:
        yield (
            "Each word's reading time was predicted by the fixed effects of the same model's fit "
            f"in “{contrast.milliseconds.times}”, and the effect was taken of those times too."
        )


def describe_choices(contrast: Contrast, read_table: ReadTable) -> Iterator[str]:
    """Yield the sentences that depend on the data: people's counts, and their response."""
    if contrast.people:
        yield from describe_people(contrast, read_table)

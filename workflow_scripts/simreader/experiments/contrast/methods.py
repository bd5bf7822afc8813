"""The report's methods section describes a contrast with these sentences."""

from collections.abc import Iterator

from simreader.core.prose import listed
from simreader.figures.units import effect_name, measure_name

from .schema import Contrast


def describe(who: str, contrast: Contrast) -> Iterator[str]:
    """Yield the sentences on one contrast. `who` names its models, as a sentence's subject."""
    item_files = listed(table.path for table in contrast.stimuli)
    yield (
        f"{who} read the items of {item_files}. The effect is {effect_name(contrast.effect)} in "
        f"the {measure_name(contrast.measure)} of the marked words."
    )
    if contrast.frequency:
        yield (
            "The same difference in log2 training counts was used as a predictor, with each item's "
            "mean apart from the seeds' deviations from it."
        )
    if contrast.snapshots:
        yield "Snapshots from training were scored in the same way."
    if contrast.people:
        time_files = listed(table.path for table in contrast.people)
        yield f"The same contrast was fitted to the log reading times of {time_files}."
        for table in contrast.people:
            if excluded := table.exclude.reasons():
                yield f"Of {table.path}, {listed(excluded)} were left out."
    if contrast.milliseconds:
        yield (
            "Each word's reading time was predicted by the fixed effects of the same model's fit "
            f"in “{contrast.milliseconds.times}”, and the effect was taken of those times too."
        )

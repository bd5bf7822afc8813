"""What the methods section says of a trial-order experiment."""

from collections.abc import Iterator

from simreader.core.prose import counted
from simreader.figures.units import measure_name

from .schema import TrialOrder


def describe(who: str, experiment: TrialOrder) -> Iterator[str]:
    """Yield the sentences on the design, with `who` as the words for its models."""
    measure = measure_name(experiment.measure)
    region = counted(experiment.region, "word")
    yield (
        f"{who} read lists of {experiment.stimuli.path}, each from their trained weights, adapting "
        f"after every sentence at {experiment.rate_in_words}. The measure is mean {measure} over "
        f"{region} from the disambiguating one on, less a linear fit on trial number."
    )

"""What the methods section says of a trial-order experiment."""

from collections.abc import Iterator

from simreader.core.prose import counted
from simreader.figures.units import measure_name

from .schema import TrialOrder


def describe(who: str, experiment: TrialOrder) -> Iterator[str]:
    yield (
        f"{who} read lists of {experiment.stimuli.path}, each from their trained weights, adapting "
        f"after every sentence at {experiment.rate_in_words}. The measure is mean "
        f"{measure_name(experiment.measure)} over {counted(experiment.region, 'word')} from the "
        "disambiguating one on, less a linear fit on trial number."
    )

"""What the methods section says of a priming experiment."""

from collections.abc import Iterator

from simreader.core.prose import counted, listed
from simreader.figures.units import measure_name

from .schema import Priming


def describe(who: str, experiment: Priming) -> Iterator[str]:
    """Yield the sentences on the design, with `who` as the words for its models."""
    primes = counted(experiment.primes, "prime")
    structures = listed(experiment.conditions, "or")
    fillers = counted(experiment.filler_sentences, "filler")
    filler_texts = listed(f"“{text}”" for text in dict.fromkeys(experiment.fillers.values()))
    yield (
        f"{who} adapted to {primes} of {experiment.stimuli.path} ({structures}) among {fillers} "
        f"from {filler_texts}, at the rates {listed(experiment.rates)}, and were then frozen and "
        f"tested. This was done for {counted(experiment.samples, 'sample')}."
    )
    if experiment.measure != "surprisal":
        yield f"The measure is the mean {measure_name(experiment.measure)} of a word."
    if experiment.targets:
        yield f"They were also tested on {experiment.targets.path}."

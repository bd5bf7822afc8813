"""What the methods section says of a priming experiment."""

from collections.abc import Iterator

from simreader.core.prose import counted, listed
from simreader.figures.units import measure_name

from .schema import Priming


def describe(who: str, priming: Priming) -> Iterator[str]:
    fillers = listed(f"“{text}”" for text in dict.fromkeys(priming.fillers.values()))
    yield (
        f"{who} adapted to {counted(priming.primes, 'prime')} of {priming.stimuli.path} "
        f"({listed(priming.conditions, 'or')}) among {counted(priming.filler_sentences, 'filler')} "
        f"from {fillers}, at the rates {listed(priming.rates)}, and were then frozen and tested. "
        f"This was done for {counted(priming.samples, 'sample')}."
    )
    if priming.measure != "surprisal":
        yield f"The measure is the mean {measure_name(priming.measure)} of a word."
    if priming.targets:
        yield f"They were also tested on {priming.targets.path}."

"""What the methods section says of a priming experiment."""

from collections.abc import Iterator

from simreader.core.prose import counted, listed
from simreader.figures.units import measure_name

from .schema import Priming


def describe(who: str, experiment: Priming) -> Iterator[str]:
    """Yield the sentences on the design, with `who` as the words for its models."""
    source = experiment.stimuli.path
    structures = listed(experiment.structures, "or") if experiment.structures else "each structure"
    if experiment.has_given_lists:
        primes = f"the primes of each list of {source}"
        repeats = "Each list was read from the trained weights."
    else:
        primes = f"{counted(experiment.primes, 'prime')} of {source}"
        repeats = f"This was done for {counted(experiment.samples, 'sample')}."
    yield (
        f"{who} adapted to {primes} ({structures}) {_describe_fillers(experiment)}, at the rates "
        f"{listed(experiment.rates)}. The weights were then frozen for the test. {repeats}"
    )
    if experiment.has_matrix:
        measure = measure_name(experiment.measure)
        yield (
            f"The adaptation effect is the fall in a test sentence's mean {measure} for a word, "
            f"with its {measure} before adaptation regressed out (Prasad, van Schijndel and "
            "Linzen, 2019). That regression was made for each model and rate."
        )
    if experiment.measure != "surprisal":
        yield f"The measure is the mean {measure_name(experiment.measure)} of a word."
    if experiment.targets:
        yield f"The test also had {experiment.targets.path}."


def _describe_fillers(experiment: Priming) -> str:
    if not experiment.filler_count:
        return "without fillers"
    texts = listed(f"“{text}”" for text in dict.fromkeys(experiment.fillers.values()))
    return f"among {counted(experiment.filler_count, 'filler')} from {texts}"

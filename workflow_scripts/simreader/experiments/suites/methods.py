"""What the methods section says of test suites."""

from collections.abc import Iterator

from simreader.core.prose import listed
from simreader.figures.units import measure_name

from .schema import Suites


def describe(who: str, experiment: Suites) -> Iterator[str]:
    """Yield the sentences on the design, with `who` as the words for its models."""
    items = f"the first {experiment.items:,} items" if experiment.items else "all items"
    yield f"{who} read {items} of each suite in {listed(experiment.suites)}."
    yield f"Predictions were judged on {measure_name(experiment.measure)}, and ties were left out."
    if not experiment.fit.formula:
        yield "Accuracy was tested against how often they would hold by chance."

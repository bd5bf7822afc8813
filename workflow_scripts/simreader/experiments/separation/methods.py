"""What the methods section says of a separation."""

from collections.abc import Iterator

from simreader.core.prose import listed

from .schema import Separation


def describe(who: str, experiment: Separation) -> Iterator[str]:
    """Yield the sentence on the design, with `who` as the words for its models."""
    texts = listed(f"“{text}”" for text in experiment.texts)
    yield (
        f"{who} read up to {experiment.sentences:,} test sentences each of {texts}, and the last "
        "layer's states after each known token were compared. Only models that know both "
        "languages can take part."
    )

"""Describes the experiment in the report's methods section."""

from collections.abc import Iterator

from .schema import Length


def describe(who: str, experiment: Length) -> Iterator[str]:
    """Yield whole sentences. `who` names the experiment's models, and can begin a sentence."""
    yield f"{who} read {experiment.sentences}, and surprisal was averaged over each sentence."

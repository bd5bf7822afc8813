from collections.abc import Iterator

from .schema import Length


def describe(who: str, experiment: Length) -> Iterator[str]:
    yield f"{who} read {experiment.sentences}, and surprisal was averaged over each sentence."

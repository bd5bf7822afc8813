"""The table of per-word measures. It names their code, so that planning loads no torch."""

from collections.abc import Iterable

from simreader.core import Frozen


class MeasureRow(Frozen):
    file: str  # in this folder. Its `of_words` makes a value for each word from those of tokens.
    printed: str
    unit: str = "bits"
    needs_entropy: bool = False  # of each distribution, which costs a further pass over it


# By column
MEASURES = {
    "surprisal": MeasureRow("surprisal", "surprisal"),
    "entropy": MeasureRow("entropy", "entropy", needs_entropy=True),
    "entropy_reduction": MeasureRow("entropy_reduction", "entropy reduction", needs_entropy=True),
}


def needs_entropy(measures: Iterable[str]) -> bool:
    return any(MEASURES[name].needs_entropy for name in measures)

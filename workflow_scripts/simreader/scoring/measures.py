"""The word-level measures, each of which makes a value for every word from those of its tokens.

To add one, write a function like `surprisal` below, and give it a row in `MEASURES`. It then is a
column of `simreader score` and of `api.score`, and a study can name it as its `measure`.

Planning imports this file and must start quickly. So use the arrays' own methods, or import numpy
inside the function that needs it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from simreader.core import Frozen

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Indices = NDArray[np.int64]


class TokenScores(Frozen):
    """The scores of some sentences' tokens in a row, and where each word's tokens are.

    Each sentence ends with an `<eos>` that belongs to no word, so there is always a token `after`.
    """

    surprisal: Floats  # of each token, in bits
    entropy: Floats  # of the distribution that predicts each token, in bits
    first: Indices  # for each word, the index of its first token
    after: Indices  # for each word, the index of the token after its last

    def sum_by_word(self, token_values: Floats) -> Floats:
        """Add up a value over each word's tokens. A word without tokens gets 0."""
        import numpy as np

        # This sums from each edge to the next, so every other sum is of a gap between words.
        edges = np.column_stack([self.first, self.after]).ravel()
        sums = np.add.reduceat(token_values, edges)[::2]
        return np.where(self.after > self.first, sums, 0)


def surprisal(tokens: TokenScores) -> Floats:
    """Return each word's surprisal, which is the sum over its tokens."""
    return tokens.sum_by_word(tokens.surprisal)


def entropy(tokens: TokenScores) -> Floats:
    """Return the entropy of the distribution that predicts each word's first token."""
    return tokens.entropy[tokens.first]


def entropy_reduction(tokens: TokenScores) -> Floats:
    """Return the fall in entropy from before each word to after it, or 0 where entropy rises."""
    fall = tokens.entropy[tokens.first] - tokens.entropy[tokens.after]
    return fall.clip(min=0)


class MeasureRow(Frozen):
    """How a measure is computed, and how figures and the report name it."""

    compute: Callable[[TokenScores], Floats]
    printed: str
    unit: str = "bits"
    # Entropy costs a further pass over each distribution, so it is NaN unless a measure asks.
    needs_entropy: bool = False


# By the name of the measure's column
MEASURES = {
    "surprisal": MeasureRow(compute=surprisal, printed="surprisal"),
    "entropy": MeasureRow(compute=entropy, printed="entropy", needs_entropy=True),
    "entropy_reduction": MeasureRow(
        compute=entropy_reduction, printed="entropy reduction", needs_entropy=True
    ),
}

# A masked model gives only this measure, and no other model gives it.
PSEUDO_SURPRISAL = "pseudo_surprisal"
MASKED_MEASURES = {PSEUDO_SURPRISAL: MeasureRow(compute=surprisal, printed="pseudo-surprisal")}
ALL_MEASURES = MEASURES | MASKED_MEASURES


def surprisal_column(measure: str) -> str:
    """Return the column that every table of scores has, in an experiment with this measure."""
    return PSEUDO_SURPRISAL if measure == PSEUDO_SURPRISAL else "surprisal"


def needs_entropy(measures: Iterable[str]) -> bool:
    """Say whether any of the named measures needs the tokens' entropy."""
    return any(ALL_MEASURES[name].needs_entropy for name in measures)

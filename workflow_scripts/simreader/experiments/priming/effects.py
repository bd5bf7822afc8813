"""The job that sets a priming experiment's results against those without adaptation."""

import numpy as np

from simreader.experiments import MODEL_COLUMNS, Levels
from simreader.experiments.effect_tables import model_rows, read_scores, write_effects
from simreader.materials.published import is_at_hand

from .plan import PrimingEffects
from .pools import read_pools

PRIMING_COLUMNS = (
    *MODEL_COLUMNS, "prime", "sample", "rate", "test", "surprisal", "perplexity", "change",
    "priming",
)  # fmt: skip
_CONTROLLED = {"neither": "shared syntax", "target neither": "target syntax"}


def gather(spec: PrimingEffects) -> None:
    """`surprisal` is in bits a token, and `change` is that minus its value at rate 0.

    `priming` is how much less surprising new sentences are after primes of their own structure than
    after the same primes in the other, which takes out what words and fillers taught.
    """
    scores = read_scores(spec.scores, spec.labels).astype({"surprisal": float})
    run = ["model", "prime", "sample"]
    before = scores[scores["rate"] == 0].set_index([*run, "test"])["surprisal"].rename("before")
    scores["change"] = scores["surprisal"] - scores.join(before, on=[*run, "test"])["before"]
    # What is `neither` after one prime is `shared syntax` after the other.
    swapped = scores["prime"].map(dict(zip(spec.structures, spec.structures[::-1], strict=True)))
    control = scores.assign(prime=swapped, test=scores["test"].map(_CONTROLLED)).dropna(
        subset="test"
    )
    cell = [*run, "rate", "test"]
    unprimed = scores.join(control.set_index(cell)["surprisal"].rename("unprimed"), on=cell)
    scores["priming"] = unprimed["unprimed"] - scores["surprisal"]
    with np.errstate(over="ignore"):
        scores["perplexity"] = np.exp2(scores["surprisal"])
    effects = model_rows(spec).merge(scores, on="model")[list(PRIMING_COLUMNS)]
    write_effects(spec, {"effects": effects})


def columns(spec: PrimingEffects) -> Levels:
    if is_at_hand(spec.stimuli):
        read_pools(spec.stimuli, spec.structures)
    if spec.targets and is_at_hand(spec.targets):
        read_pools(spec.targets, spec.structures, ["test"])
    return dict.fromkeys(PRIMING_COLUMNS) | {"prime": set(spec.structures)}

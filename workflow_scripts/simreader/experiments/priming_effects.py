"""The job that sets a priming experiment's results against those without adaptation."""

import numpy as np

from simreader.experiments.design import caveats, model_table, read_scores, write_dropped
from simreader.study.experiment_specs import MODEL_COLUMNS, PrimingEffects
from simreader.tables import write_table

PRIMING_COLUMNS = (
    *MODEL_COLUMNS, "prime", "sample", "rate", "test", "surprisal", "perplexity", "change",
    "priming",
)  # fmt: skip
_CONTROLLED = {"neither": "shared syntax", "target neither": "target syntax"}


def gather_priming(spec: PrimingEffects) -> None:
    """`surprisal` is in bits a token, and `change` is that minus its value at rate 0.

    `priming` is how much less surprising new sentences are after primes of their own structure than
    after the same primes in the other, which takes out what words and fillers taught.
    """
    scores = read_scores(spec.scores).astype({"surprisal": float})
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
    effects = model_table(spec).merge(scores, on="model")[list(PRIMING_COLUMNS)]
    write_table(spec.table("effects"), effects, caveats(spec))
    write_dropped(spec)

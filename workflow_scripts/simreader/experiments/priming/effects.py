"""The job that sets a priming experiment's results against those without adaptation."""

import numpy as np

from simreader.experiments import MODEL_COLUMNS, Levels
from simreader.experiments.effect_tables import model_rows, read_scores, write_effects
from simreader.materials.published import is_at_hand, read_materials

from .plan import PrimingEffects
from .pools import read_pools

PRIMING_COLUMNS = (
    *MODEL_COLUMNS, "prime", "sample", "rate", "test", "surprisal", "perplexity", "change",
    "priming",
)  # fmt: skip
_OURS = ("item", "condition", "sentence", "pool")
_CONTROLLED = {"neither": "shared syntax", "target neither": "target syntax"}


def gather(spec: PrimingEffects) -> None:
    """`surprisal` is in bits a token, and `change` is the measure minus its value at rate 0.

    `priming` is how much lower it is in new sentences after primes of their own structure than
    after the same primes in the other, which takes out what words and fillers taught.
    """
    scores = read_scores(spec.scores, spec.labels).astype(
        dict.fromkeys(["surprisal", *spec.measures], float)
    )
    measure = spec.measure
    run = ["model", "prime", "sample"]
    before = scores[scores["rate"] == 0].set_index([*run, "test"])[measure].rename("before")
    scores["change"] = scores[measure] - scores.join(before, on=[*run, "test"])["before"]
    # What is `neither` after one prime is `shared syntax` after the other.
    swapped = scores["prime"].map(dict(zip(spec.structures, spec.structures[::-1], strict=True)))
    control = scores.assign(prime=swapped, test=scores["test"].map(_CONTROLLED)).dropna(
        subset="test"
    )
    cell = [*run, "rate", "test"]
    unprimed = scores.join(control.set_index(cell)[measure].rename("unprimed"), on=cell)
    scores["priming"] = unprimed["unprimed"] - scores[measure]
    with np.errstate(over="ignore"):
        scores["perplexity"] = np.exp2(scores["surprisal"])
    effects = model_rows(spec).merge(scores, on="model")[[*PRIMING_COLUMNS, *spec.measures]]
    sheets = (read_materials(each, _OURS).cells for each in (spec.stimuli, spec.targets) if each)
    why = "it is in no table, since a row there is a mean over many sentences"
    unused = [
        (f"your column `{name}`", why) for each in sheets for name in each if name not in _OURS
    ]
    write_effects(spec, {"effects": effects}, (), unused)


def columns(spec: PrimingEffects) -> Levels:
    if is_at_hand(spec.stimuli):
        read_pools(spec.stimuli, spec.structures)
    if spec.targets and is_at_hand(spec.targets):
        read_pools(spec.targets, spec.structures, ["test"])
    return dict.fromkeys([*PRIMING_COLUMNS, *spec.measures]) | {"prime": set(spec.structures)}

"""The job that sets a priming experiment's results against those without adaptation."""

import numpy as np
import pandas as pd

from simreader.experiments import MODEL_COLUMNS, Levels
from simreader.experiments.effect_tables import (
    column_warning,
    model_rows,
    read_scores,
    write_effects,
)
from simreader.materials.datasets import is_available, read_materials

from .plan import PrimingEffects
from .pools import read_pools

PRIMING_COLUMNS = (
    *MODEL_COLUMNS, "prime", "sample", "rate", "test", "surprisal", "perplexity", "change",
    "priming", "while_adapting",
)  # fmt: skip
_OURS = ("item", "condition", "sentence", "pool")
_CONTROLLED = {"neither": "shared syntax", "target neither": "target syntax"}
_TEST = ["model", "prime", "sample", "rate", "test"]


def gather(spec: PrimingEffects) -> None:
    """Write each test's means, each sentence's values, and each item's priming.

    `surprisal` is in bits a token, and `change` is the measure minus its value at rate 0.
    `priming` is how much lower it is in new sentences after primes of their own structure than
    after the same primes in the other, which takes out what words and fillers taught.
    """
    items = _with_differences(spec, _per_unit(spec, read_scores(spec.scores, spec.labels)))
    values = ["surprisal", *spec.measures, "change", "priming", "while_adapting"]
    tests = items.groupby(_TEST, sort=False)[values].mean(skipna=False).reset_index()
    with np.errstate(over="ignore"):
        tests["perplexity"] = np.exp2(tests["surprisal"])
    # One structure's primes may simply teach more than the other's, which cancels in their mean.
    primed = items[items["test"].isin(_CONTROLLED.values()) & (items["rate"] > 0)]
    by_item = primed.groupby(["model", "sample", "rate", "test", "item"], sort=False)
    models = model_rows(spec)
    tables = {
        "effects": models.merge(tests, on="model")[[*PRIMING_COLUMNS, *spec.measures]],
        "items": models.merge(items.drop(columns="while_adapting"), on="model"),
        "priming": models.merge(by_item["priming"].mean(skipna=False).reset_index(), on="model"),
    }
    sheets = (read_materials(each, _OURS).cells for each in (spec.stimuli, spec.targets) if each)
    why = "it is in no table, since a priming experiment reads only our own columns"
    unused = [column_warning(name, why) for sheet in sheets for name in sheet if name not in _OURS]
    write_effects(spec, tables, (), unused)


def _per_unit(spec: PrimingEffects, scores: pd.DataFrame) -> pd.DataFrame:
    """Divide each sentence's sums by the mean length of its test's sentences.

    The plain mean over a test's sentences is then its mean for a token, or for a word.
    """
    lengths = scores.groupby(_TEST, sort=False)[["tokens", "word_count"]].transform("mean")
    scores = scores.astype({"while_adapting": float}).drop(columns=["tokens", "word_count"])
    for measure in ("surprisal", *spec.measures):
        unit = "tokens" if measure == "surprisal" else "word_count"
        scores[measure] = scores[measure].astype(float) / lengths[unit].astype(float)
    return scores


def _with_differences(spec: PrimingEffects, items: pd.DataFrame) -> pd.DataFrame:
    sentence = ["model", "prime", "sample", "test", "item"]
    fixed = items[items["rate"] == 0].set_index(sentence)[spec.measure].rename("other")
    change = items[spec.measure] - items.join(fixed, on=sentence)["other"]
    # What is `neither` after one prime is `shared syntax` after the other.
    first, second = spec.structures
    control = items[items["test"].isin(_CONTROLLED)]
    control = control.assign(
        prime=control["prime"].map({first: second, second: first}),
        test=control["test"].map(_CONTROLLED),
    )
    unprimed = control.set_index([*sentence, "rate"])[spec.measure].rename("other")
    priming = items.join(unprimed, on=[*sentence, "rate"])["other"] - items[spec.measure]
    return items.assign(change=change, priming=priming)


def columns(spec: PrimingEffects) -> Levels:
    if is_available(spec.stimuli):
        read_pools(spec.stimuli, spec.structures)
    if spec.targets and is_available(spec.targets):
        read_pools(spec.targets, spec.structures, ["test"])
    return dict.fromkeys([*PRIMING_COLUMNS, *spec.measures, "item"]) | {
        "prime": set(spec.structures)
    }

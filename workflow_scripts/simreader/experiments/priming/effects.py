"""The job that sets a priming experiment's results against those without adaptation."""

import numpy as np
import pandas as pd

from simreader.experiments import MODEL_COLUMNS, Levels
from simreader.experiments.effect_tables import (
    Omission,
    column_warning,
    dropped_item,
    model_rows,
    read_scores,
    write_effects,
)
from simreader.materials.datasets import is_available

from .adaptation_effect import adaptation_effects
from .design import ADAPTATION_COLUMNS, CONTROL_FOR, SHARED_SYNTAX
from .item_files import POOL_COLUMNS, read_item_files
from .patterns import ItemFiles
from .pools import TEST_POOL, read_lists, read_pools
from .specs import PrimingEffects

PRIMING_COLUMNS = (
    *MODEL_COLUMNS,
    "prime",
    "sample",
    "rate",
    "test",
    "surprisal",
    "perplexity",
    "change",
    "priming",
    "while_adapting",
)
# These columns identify one test of one adapted model.
_TEST_KEY = ["model", "prime", "sample", "rate", "test"]
# These identify one sentence of a test, which is read once at each rate.
_SENTENCE_KEY = ["model", "prime", "sample", "test", "tested", "item"]


def gather(spec: PrimingEffects) -> None:
    """Write each test's means, each sentence's values, and each item's priming.

    `surprisal` is in bits a token, and `change` is the measure minus its value at rate 0.
    `priming` is how much lower it is in new sentences after primes of their own structure than
    after the same primes in the others, which takes out what words and fillers taught.
    """
    scores = read_scores(spec.scores, spec.labels)
    sentences = _divide_by_mean_length(spec, scores.drop(columns="per_word", errors="ignore"))
    sentences = sentences.assign(
        change=_change_from_rate_zero(spec, sentences),
        priming=_priming_against_control(spec, sentences),
    )
    models = model_rows(spec)
    test_means = models.merge(_means_by_test(spec, sentences), on="model")
    # With two structures, the prime and the test say which one a sentence has.
    unwanted = ["while_adapting"] if _shows_tested(spec) else ["while_adapting", "tested"]
    tables = {
        "effects": test_means[[*PRIMING_COLUMNS, *spec.measures]],
        "items": models.merge(sentences.drop(columns=unwanted), on="model"),
        "priming": models.merge(_priming_by_item(sentences), on="model"),
    }
    if spec.matrix:
        tables["adaptation"] = models.merge(adaptation_effects(scores), on="model")
    dropped = _untested_items(spec, scores)
    write_effects(spec, tables, dropped, exclusions=_unused_column_warnings(spec))


def columns(spec: PrimingEffects) -> Levels:
    """Check the tables of items that are on disk, and return the columns that a fit can name."""
    if is_available(spec.stimuli.table):
        read = read_lists if spec.has_given_lists else read_pools
        read(spec.stimuli, spec.structures)
    if spec.targets and is_available(spec.targets.table):
        read_pools(spec.targets, spec.structures, names=[TEST_POOL])
    levels: Levels = dict.fromkeys([*PRIMING_COLUMNS, *spec.measures, "item"])
    levels["prime"] = set(spec.structures)
    if _shows_tested(spec):
        levels["tested"] = set(spec.structures)
    if spec.matrix:
        levels |= dict.fromkeys(ADAPTATION_COLUMNS)
    return levels


def _shows_tested(spec: PrimingEffects) -> bool:
    return spec.matrix or len(spec.structures) > 2


def _divide_by_mean_length(spec: PrimingEffects, scores: pd.DataFrame) -> pd.DataFrame:
    """Divide each sentence's sums by the mean length of its test's sentences of that structure.

    The plain mean over a test's sentences is then its mean for a token, or for a word.
    """
    length_columns = ["tokens", "word_count"]
    by_structure = scores.groupby([*_TEST_KEY, "tested"], sort=False)
    mean_lengths = by_structure[length_columns].transform("mean")
    sentences = scores.astype({"while_adapting": float}).drop(columns=length_columns)
    for measure in ("surprisal", *spec.measures):
        mean_length = mean_lengths["tokens" if measure == "surprisal" else "word_count"]
        sentences[measure] = sentences[measure].astype(float) / mean_length.astype(float)
    return sentences


def _change_from_rate_zero(spec: PrimingEffects, sentences: pd.DataFrame) -> pd.Series:
    """Return each sentence's measure, less its value for the model that did not adapt."""
    at_rate_zero = sentences[sentences["rate"] == 0]
    unadapted = at_rate_zero.set_index(_SENTENCE_KEY)[spec.measure].rename("unadapted")
    joined = sentences.join(unadapted, on=_SENTENCE_KEY)
    return sentences[spec.measure] - joined["unadapted"]


def _priming_against_control(spec: PrimingEffects, sentences: pd.DataFrame) -> pd.Series:
    """Return each primed sentence's mean measure after the other structures' primes, less its own.

    A sentence of any other test has no control, and gets NaN.
    """
    controls = sentences[sentences["test"].isin(CONTROL_FOR)]
    # Each control is filed under the prime and the test of the row that it is the control for.
    controls = controls.assign(prime=controls["tested"], test=controls["test"].map(CONTROL_FOR))
    key = [*_SENTENCE_KEY, "rate"]
    unprimed = controls.groupby(key)[spec.measure].mean(skipna=False).rename("unprimed")
    joined = sentences.join(unprimed, on=key)
    return joined["unprimed"] - sentences[spec.measure]


def _means_by_test(spec: PrimingEffects, sentences: pd.DataFrame) -> pd.DataFrame:
    averaged = ["surprisal", *spec.measures, "change", "priming", "while_adapting"]
    means = sentences.groupby(_TEST_KEY, sort=False)[averaged].mean(skipna=False).reset_index()
    # Where adaptation diverged, the perplexity can be too large for a float.
    with np.errstate(over="ignore"):
        means["perplexity"] = np.exp2(means["surprisal"])
    return means


def _priming_by_item(sentences: pd.DataFrame) -> pd.DataFrame:
    """Return each item's mean priming over the structures.

    One structure's primes may simply teach more than another's, which cancels in this mean.
    """
    is_primed = sentences["test"].isin(CONTROL_FOR.values()) & (sentences["rate"] > 0)
    by_item = sentences[is_primed].groupby(["model", "sample", "rate", "test", "item"], sort=False)
    return by_item["priming"].mean(skipna=False).reset_index()


def _untested_items(spec: PrimingEffects, scores: pd.DataFrame) -> list[Omission]:
    """Return the test items of given lists that were left out, which only unknown words cause."""
    if not spec.has_given_lists or scores.empty:
        return []
    tested = set(scores.loc[scores["test"] == SHARED_SYNTAX, "item"])
    lists = read_lists(spec.stimuli, spec.structures).values()
    items = dict.fromkeys(item for given in lists for item in given.tests.index)
    why = "some model does not know one of its words"
    return [dropped_item(item, why) for item in items if item not in tested]


def _unused_column_warnings(spec: PrimingEffects) -> list[Omission]:
    why = "it is in no table, since a priming experiment reads only our own columns"
    warnings = []
    for column in _unused_columns(spec.stimuli):
        if column != "list":
            warnings.append(column_warning(column, why))
        elif not spec.has_given_lists:
            warnings.append(column_warning(column, "it is used only with `lists: given`"))
    if spec.targets:
        warnings += [column_warning(column, why) for column in _unused_columns(spec.targets)]
    return warnings


def _unused_columns(items: ItemFiles) -> list[str]:
    in_paths = {column for values in items.named for column, _ in values}
    cells = read_item_files(items, default_pool=TEST_POOL).cells
    return [column for column in cells if column not in {*POOL_COLUMNS, *in_paths}]

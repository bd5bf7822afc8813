"""The job in which one model adapts to one structure, at each rate, and is then tested."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from simreader.core import Frozen, SimreaderError
from simreader.corpora.streams import Stream
from simreader.experiments import TableSpec
from simreader.experiments.measuring import AdaptiveReader, Model, Rows, align, unknown_tokens
from simreader.models.predict import predict
from simreader.models.record import has_diverged
from simreader.models.store import load_model
from simreader.scoring.measures import needs_entropy
from simreader.scoring.words import Sentence, word_table

from .design import NEITHER, SHARED_SYNTAX, SHARED_WORDS, TARGET_NEITHER, TARGET_SYNTAX
from .fillers import FillerSampler, prepared_filler_sampler, raw_filler_sampler
from .plan import PrimingScores
from .pools import POOLS, PRIME_POOL, TEST_POOL, Pools, read_pools


class _TestSet(Frozen):
    """A model reads these sentences once it has adapted."""

    name: str
    model: Model  # with the vocabulary for the sentences' language, and the trained weights
    items: pd.Index
    sentences: list[Sentence]


def measure(spec: PrimingScores, model: Model) -> Rows:
    """Yield a row for each test sentence, after each sample of primes at each rate."""
    pools = _read_known_items(spec, spec.stimuli, spec.language, POOLS)
    draw_fillers = _filler_sampler(spec)
    if spec.targets:
        target_pools = _read_known_items(spec, spec.targets, spec.target_language, [TEST_POOL])
        target_model = load_model(model.folder, language=spec.target_language)

    for sample in range(1, spec.samples + 1):
        adaptation_set, tests = _draw_sample(spec, model, pools, draw_fillers, sample)
        if spec.targets:
            tests += _draw_target_tests(spec, target_model, target_pools[TEST_POOL], sample)
        for rate in spec.rates:
            for row in _adapt_and_test(spec, model, rate, adaptation_set, tests):
                yield row | {"prime": spec.primed_structure, "sample": sample, "rate": rate}


def _filler_sampler(spec: PrimingScores) -> FillerSampler:
    if spec.raw_fillers:
        return raw_filler_sampler(spec.raw_fillers, count=spec.filler_count, seed=spec.seed)
    return prepared_filler_sampler(Path(spec.fillers), count=spec.filler_count)


def _draw_sample(
    spec: PrimingScores, model: Model, pools: Pools, draw_fillers: FillerSampler, sample: int
) -> tuple[list[Stream], list[_TestSet]]:
    """Return a sample's primes shuffled into its fillers, and its tests in the primes' language."""
    primed, other = spec.structures
    # Every model and both structures get the same items in the same places. The fillers are
    # drawn last, since how many random numbers they take depends on the text that they come from.
    random = np.random.RandomState([spec.seed, sample])
    prime_items = pools[PRIME_POOL].sample(spec.prime_count, random_state=random)
    new_items = pools[TEST_POOL].sample(spec.prime_count, random_state=random)
    order = random.permutation(spec.prime_count + spec.filler_count)
    fillers = draw_fillers(random)

    sentences = _align_all(model, [*prime_items[primed], *fillers])
    adaptation_set = [sentences[index].encode(model.vocabulary) for index in order]
    tests = [
        _test_set(SHARED_WORDS, model, prime_items[other]),
        _test_set(SHARED_SYNTAX, model, new_items[primed]),
        _test_set(NEITHER, model, new_items[other]),
    ]
    return adaptation_set, tests


def _draw_target_tests(
    spec: PrimingScores, model: Model, pool: pd.DataFrame, sample: int
) -> list[_TestSet]:
    """Return a sample's tests in the targets' language."""
    primed, other = spec.structures
    # With a generator of their own, the targets do not depend on what the fillers took.
    random = np.random.RandomState([spec.seed, sample, 1])
    items = pool.sample(spec.prime_count, random_state=random)
    return [
        _test_set(TARGET_SYNTAX, model, items[primed]),
        _test_set(TARGET_NEITHER, model, items[other]),
    ]


def _test_set(name: str, model: Model, sentence_by_item: pd.Series) -> _TestSet:
    sentences = _align_all(model, sentence_by_item)
    return _TestSet(name=name, model=model, items=sentence_by_item.index, sentences=sentences)


def _align_all(model: Model, sentences: Iterable[str]) -> list[Sentence]:
    return [align(model, sentence.split()) for sentence in sentences]


def _adapt_and_test(
    spec: PrimingScores,
    model: Model,
    rate: float,
    adaptation_set: list[Stream],
    tests: list[_TestSet],
) -> Rows:
    """Adapt a copy of the model at one rate, freeze it, and yield a row for each test sentence."""
    reader = AdaptiveReader(model, rate, spec.carry_gradients)
    while_adapting = math.nan
    if rate > 0:
        surprisals = [prediction.surprisal for prediction in reader.read(adaptation_set)]
        while_adapting = np.concatenate(surprisals).mean()
    for test in tests:
        adapted_model = replace(test.model, network=reader.network)
        sums = _sentence_sums(adapted_model, test.sentences, spec.measures)
        rows = sums.assign(while_adapting=while_adapting, test=test.name, item=test.items)
        yield from rows.to_dict("records")


def _sentence_sums(
    model: Model, sentences: list[Sentence], measures: Sequence[str]
) -> pd.DataFrame:
    """Return each sentence's numbers of tokens and of words, and each measure's sum over it."""
    encoded = [sentence.encode(model.vocabulary) for sentence in sentences]
    predictions = predict(model.network, encoded, model.vocabulary.eos, needs_entropy(measures))
    sums = pd.DataFrame(
        {
            "tokens": [len(prediction.surprisal) for prediction in predictions],
            "word_count": [len(sentence.words) for sentence in sentences],
            "surprisal": [prediction.surprisal.sum(dtype=float) for prediction in predictions],
        }
    )
    if measures:
        by_sentence = word_table(model.vocabulary, sentences, predictions).groupby("sentence")
        sums[list(measures)] = by_sentence[list(measures)].sum(skipna=False).to_numpy()
    return sums


def _read_known_items(
    spec: PrimingScores, table: TableSpec, language: str | None, pool_names: Sequence[str]
) -> Pools:
    """Return the pools without the items that have a word unknown to any of the compared models.

    With those items, the two pools would share the word `<unk>`.
    """
    pools = read_pools(table, spec.structures, pool_names)
    for folder in spec.compared:
        if not has_diverged(folder):
            model = load_model(Path(folder), language=language)
            pools = {name: _items_known_to(model, pool) for name, pool in pools.items()}
    for name, pool in pools.items():
        if len(pool) < spec.prime_count:
            raise SimreaderError(
                f"{table.file.path}: all models know all words of {len(pool)} items in the pool "
                f"`{name}`, and `primes` is {spec.prime_count}. Lower it, or add `extra_words`."
            )
    return pools


def _items_known_to(model: Model, pool: pd.DataFrame) -> pd.DataFrame:
    """Keep the items in which the model knows every word, in both structures."""

    def knows_all_words(sentence: str) -> bool:
        tokens = align(model, sentence.split()).tokens
        return not unknown_tokens(model.vocabulary, tokens)

    return pool[pool.map(knows_all_words).all(axis=1)]

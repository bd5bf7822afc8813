"""What a model reads in each run of a priming experiment: a given list, or a sample of items."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from simreader.core import Frozen, SimreaderError
from simreader.experiments.measuring import Model, align, unknown_tokens
from simreader.models.record import has_diverged
from simreader.models.store import load_model

from .design import NEITHER, SHARED_SYNTAX, SHARED_WORDS, TARGET_NEITHER, TARGET_SYNTAX
from .fillers import FillerSampler, no_fillers, prepared_filler_sampler, raw_filler_sampler
from .patterns import ItemFiles
from .pools import POOLS, PRIME_POOL, TEST_POOL, Pools, read_lists, read_pools
from .specs import PrimingScores


class TestSet(Frozen):
    """A model reads these sentences of one structure once it has adapted."""

    test: str
    structure: str
    sentences: pd.Series  # by item


class Sample(Frozen):
    """A sample is one run: the sentences that a model adapts to in order, and then its tests."""

    name: int | str
    adaptation_set: list[str]
    tests: list[TestSet]


def samples_of(spec: PrimingScores) -> Iterator[Sample]:
    """Yield each sample. Every model and every structure gets the same items in the same places."""
    return _given_lists(spec) if spec.has_given_lists else _drawn_samples(spec)


def _drawn_samples(spec: PrimingScores) -> Iterator[Sample]:
    pools = _read_known_items(spec, spec.stimuli, spec.language, POOLS)
    targets = _read_targets(spec)
    draw_fillers = _filler_sampler(spec)
    for number in range(1, spec.samples + 1):
        # The fillers are drawn last, since how many random numbers they take depends on their text.
        random = np.random.RandomState([spec.seed, number])
        primes = pools[PRIME_POOL].sample(spec.prime_count, random_state=random)
        new_items = pools[TEST_POOL].sample(spec.prime_count, random_state=random)
        order = random.permutation(spec.prime_count + spec.filler_count)
        sentences = [*primes[spec.primed_structure], *draw_fillers(random)]

        tests = [TestSet(SHARED_WORDS, other, primes[other]) for other in spec.structures[1:]]
        tests += _tests(spec, new_items, if_primed=SHARED_SYNTAX, otherwise=NEITHER)
        if targets is not None:
            # With a generator of their own, the targets do not depend on what the fillers took.
            random = np.random.RandomState([spec.seed, number, 1])
            drawn = targets.sample(spec.prime_count, random_state=random)
            tests += _tests(spec, drawn, if_primed=TARGET_SYNTAX, otherwise=TARGET_NEITHER)
        yield Sample(name=number, adaptation_set=[sentences[index] for index in order], tests=tests)


def _given_lists(spec: PrimingScores) -> Iterator[Sample]:
    lists = read_lists(spec.stimuli, spec.structures)
    all_tests = {name: given.tests for name, given in lists.items()}
    known_tests = _known_to_all(spec, all_tests, spec.language)
    _require_tests(spec.stimuli, list(known_tests.values()))
    targets = _read_targets(spec)
    draw_fillers = _filler_sampler(spec)
    for number, (name, given) in enumerate(lists.items(), 1):
        random = np.random.RandomState([spec.seed, number])
        sentences = _among_fillers(spec, given.primes[spec.primed_structure], draw_fillers, random)
        tests = []
        if len(known_tests[name]):
            tests += _tests(spec, known_tests[name], if_primed=SHARED_SYNTAX, otherwise=NEITHER)
        if targets is not None:
            tests += _tests(spec, targets, if_primed=TARGET_SYNTAX, otherwise=TARGET_NEITHER)
        yield Sample(name=name, adaptation_set=sentences, tests=tests)


def _among_fillers(
    spec: PrimingScores,
    primes: list[str],
    draw_fillers: FillerSampler,
    random: np.random.RandomState,
) -> list[str]:
    """Return the primes in their own order, with fillers at random places among them."""
    is_prime = random.permutation(len(primes) + spec.filler_count) < len(primes)
    primes_left = iter(primes)
    fillers_left = iter(draw_fillers(random))
    return [next(primes_left if wants_prime else fillers_left) for wants_prime in is_prime]


def _tests(
    spec: PrimingScores, items: pd.DataFrame, *, if_primed: str, otherwise: str
) -> list[TestSet]:
    """Return these items in each structure, under the name of the test that each belongs to."""
    primed, *others = spec.structures
    return [
        TestSet(if_primed, primed, items[primed]),
        *(TestSet(otherwise, other, items[other]) for other in others),
    ]


def _filler_sampler(spec: PrimingScores) -> FillerSampler:
    if spec.raw_fillers:
        return raw_filler_sampler(spec.raw_fillers, count=spec.filler_count, seed=spec.seed)
    if spec.fillers:
        return prepared_filler_sampler(Path(spec.fillers), count=spec.filler_count)
    return no_fillers


def _read_targets(spec: PrimingScores) -> pd.DataFrame | None:
    if spec.targets is None:
        return None
    return _read_known_items(spec, spec.targets, spec.target_language, [TEST_POOL])[TEST_POOL]


def _read_known_items(
    spec: PrimingScores, items: ItemFiles, language: str | None, pool_names: Sequence[str]
) -> Pools:
    """Return the pools' known items, or refuse them if they are too few."""
    pools = _known_to_all(spec, read_pools(items, spec.structures, pool_names), language)
    if spec.has_given_lists:
        _require_tests(items, list(pools.values()))
        return pools
    for name, pool in pools.items():
        if len(pool) < spec.prime_count:
            raise SimreaderError(
                f"{items.table.file.path}: all models know all words of {len(pool)} items in the "
                f"pool `{name}`, and `primes` is {spec.prime_count}. Lower it, or add "
                "`extra_words`. With `lists: given`, the items are read as they stand."
            )
    return pools


def _require_tests(items: ItemFiles, pools: list[pd.DataFrame]) -> None:
    if all(pool.empty for pool in pools):
        raise SimreaderError(
            f"{items.table.file.path}: every test item has a word that some model does not know. "
            "Add `extra_words`, or keep such items with `unknown: keep`."
        )


def _known_to_all(spec: PrimingScores, pools: Pools, language: str | None) -> Pools:
    """Return the pools without the items that have a word unknown to any of the compared models.

    With those items, the primes and the tests would share the word `<unk>`.
    """
    for folder in spec.compared:
        if not has_diverged(folder):
            model = load_model(Path(folder), language=language)
            pools = {name: _items_known_to(model, pool) for name, pool in pools.items()}
    return pools


def _items_known_to(model: Model, pool: pd.DataFrame) -> pd.DataFrame:
    """Keep the items in which the model knows every word, in every structure."""

    def knows_all_words(sentence: str) -> bool:
        tokens = align(model, sentence.split()).tokens
        return not unknown_tokens(model.vocabulary, tokens)

    return pool[pool.map(knows_all_words).all(axis=1)]

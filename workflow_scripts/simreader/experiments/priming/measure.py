"""The job in which one model adapts to one structure, at each rate, and is then tested."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from simreader.core import SimreaderError
from simreader.experiments import TableSpec
from simreader.experiments.measuring import AdaptiveReader, Model, Rows, align, unknown_tokens
from simreader.models.predict import predict
from simreader.models.record import has_diverged
from simreader.models.store import load_model
from simreader.scoring.measures import needs_entropy
from simreader.scoring.words import Sentence, word_table

from .fillers import prepared_fillers, raw_fillers
from .plan import PrimingScores
from .pools import POOLS, read_pools


def measure(spec: PrimingScores, model: Model) -> Rows:
    """Yield a row for each test sentence, after each sample of primes at each rate."""
    language, target_language = spec.language, spec.target_language
    primed, other = spec.structures
    pools = _known_items(spec, spec.stimuli, language, POOLS)
    draw_fillers = raw_fillers(spec) if spec.raw_fillers else prepared_fillers(spec)
    if spec.targets:
        targets = _known_items(spec, spec.targets, target_language, ["test"])["test"]
        abroad = load_model(model.folder, language=target_language)
    for sample in range(1, spec.samples + 1):
        # Every model and both structures get the same items in the same places.
        random = np.random.RandomState([spec.seed, sample])
        old, new = (pool.sample(spec.sizes[0], random_state=random) for pool in pools.values())
        order = random.permutation(sum(spec.sizes))
        sentences = _aligned(model, [*old[primed], *draw_fillers(random)])
        reading = [sentences[place].encode(model.vocabulary) for place in order]
        tests = {
            "shared words": (model, old[other]),
            "shared syntax": (model, new[primed]),
            "neither": (model, new[other]),
        }
        if spec.targets:
            random = np.random.RandomState([spec.seed, sample, 1])  # whatever the fillers took
            drawn = targets.sample(spec.sizes[0], random_state=random)
            tests["target syntax"] = abroad, drawn[primed]
            tests["target neither"] = abroad, drawn[other]
        aligned = {test: _aligned(*tests[test]) for test in tests}
        for rate in spec.rates:
            reader = AdaptiveReader(model, rate, spec.carry_gradients)
            run = {"prime": primed, "sample": sample, "rate": rate, "while_adapting": math.nan}
            if rate:
                surprisals = [prediction.surprisal for prediction in reader.read(reading)]
                run["while_adapting"] = np.concatenate(surprisals).mean()
            for test, (lexical, items) in tests.items():
                adapted = replace(lexical, network=reader.network)
                sums = _sums(adapted, aligned[test], spec.measures)
                yield from sums.assign(**run, test=test, item=items.index).to_dict("records")


def _aligned(model: Model, sentences: Iterable[str]) -> list[Sentence]:
    return [align(model, sentence.split()) for sentence in sentences]


def _sums(model: Model, sentences: list[Sentence], measures: Sequence[str]) -> pd.DataFrame:
    """Return each sentence's numbers of tokens and of words, and each measure's sum over it."""
    encoded = [sentence.encode(model.vocabulary) for sentence in sentences]
    scores = predict(model.network, encoded, model.vocabulary.eos, needs_entropy(measures))
    sums = pd.DataFrame(
        {
            "tokens": [len(prediction.surprisal) for prediction in scores],
            "word_count": [len(sentence.words) for sentence in sentences],
            "surprisal": [prediction.surprisal.sum(dtype=float) for prediction in scores],
        }
    )
    if measures:
        words = word_table(model.vocabulary, sentences, scores).groupby("sentence")
        sums[list(measures)] = words[list(measures)].sum(skipna=False).to_numpy()
    return sums


def _known_items(
    spec: PrimingScores, sheet: TableSpec, language: str | None, wanted: Sequence[str]
) -> dict[str, pd.DataFrame]:
    """Items with an unknown word are out, or the two pools would share `<unk>`."""
    pools = read_pools(sheet, spec.structures, wanted)
    for folder in spec.compared:
        if not has_diverged(folder):
            model = load_model(Path(folder), language=language)
            pools = {name: pool[_is_known(model, pool)] for name, pool in pools.items()}
    for name, pool in pools.items():
        if len(pool) < spec.sizes[0]:
            raise SimreaderError(
                f"{sheet.file.path}: all models know all words of {len(pool)} items in the "
                f"pool `{name}`, and `primes` is {spec.sizes[0]}. Lower it, or add `extra_words`."
            )
    return pools


def _is_known(model: Model, pool: pd.DataFrame) -> pd.Series:
    return pool.map(
        lambda text: not unknown_tokens(model.vocabulary, align(model, text.split()).tokens)
    ).all(axis=1)

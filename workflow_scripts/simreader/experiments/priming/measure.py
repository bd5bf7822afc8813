"""The job in which one model adapts to one structure, at each rate, and is then tested."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from simreader.core import SimreaderError
from simreader.corpora.streams import Stream, as_sentences, load_streams, select
from simreader.corpora.vocabulary import Vocabulary
from simreader.experiments import TableSpec
from simreader.experiments.measuring import AdaptiveReader, Model, Rows, align, unknown_tokens
from simreader.models.predict import predict
from simreader.models.record import has_diverged
from simreader.models.store import load_model

from .plan import PrimingScores
from .pools import POOLS, read_pools


def measure(spec: PrimingScores, model: Model) -> Rows:
    language, target_language = spec.language, spec.target_language
    primed, other = spec.structures
    pools, draw_fillers = _known_items(spec, spec.stimuli, language, POOLS), _fillers(spec)
    if spec.targets:
        targets = _known_items(spec, spec.targets, target_language, ["test"])["test"]
        abroad = load_model(model.folder, language=target_language)

    def encode(sentences: pd.Series | list[str], model: Model = model) -> list[Stream]:
        return [align(model, each.split()).encode(model.vocabulary) for each in sentences]

    for sample in range(1, spec.samples + 1):
        # Every model and both structures get the same items in the same places.
        random = np.random.RandomState([spec.seed, sample])
        old, new = (pool.sample(spec.sizes[0], random_state=random) for pool in pools.values())
        order = random.permutation(sum(spec.sizes))
        reading = encode(old[primed]) + encode(draw_fillers(random))
        tests = {
            "shared words": encode(old[other]),
            "shared syntax": encode(new[primed]),
            "neither": encode(new[other]),
        }
        if spec.targets:
            drawn = targets.sample(spec.sizes[0], random_state=random)
            tests["target syntax"] = encode(drawn[primed], abroad)
            tests["target neither"] = encode(drawn[other], abroad)
        for rate in spec.rates:
            reader = AdaptiveReader(model, rate, spec.carry_gradients)
            if rate:
                reader.read(reading[place] for place in order)
            for test, sentences in tests.items():
                predictions = predict(reader.network, sentences, model.vocabulary.eos)
                bits = np.concatenate([each.surprisal for each in predictions]).mean()
                row = {"prime": primed, "sample": sample, "rate": rate, "test": test}
                yield row | {"surprisal": bits}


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


def _fillers(spec: PrimingScores) -> Callable[[np.random.RandomState], list[str]]:
    """A function that draws sentences from the training part of a text."""
    folder, wanted = Path(spec.fillers), spec.sizes[1]
    stream, words = load_streams(folder)["train"], Vocabulary.load(folder).words
    if (count := int((stream == 0).sum())) < wanted:
        raise SimreaderError(
            f"{folder} has {count} training sentences, and `filler_sentences` is {wanted}."
        )

    def draw(random: np.random.RandomState) -> list[str]:
        chosen = as_sentences(select(stream, random.permutation(count)[:wanted]))
        return [" ".join(words[token] for token in sentence) for sentence in chosen]

    return draw

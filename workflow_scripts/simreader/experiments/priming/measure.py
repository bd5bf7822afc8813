"""The job in which one model adapts to one structure, at each rate, and is then tested."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from simreader.core import SimreaderError
from simreader.corpora.streams import as_sentences, load_streams, select
from simreader.corpora.vocabulary import Vocabulary
from simreader.experiments import TableSpec
from simreader.experiments.measuring import AdaptiveReader, Model, Rows, align, unknown_tokens
from simreader.models.predict import predict
from simreader.models.record import has_diverged
from simreader.models.store import load_model
from simreader.scoring.measures import needs_entropy
from simreader.scoring.words import Sentence, word_table

from .plan import PrimingScores
from .pools import POOLS, read_pools


def measure(spec: PrimingScores, model: Model) -> Rows:
    language, target_language = spec.language, spec.target_language
    primed, other = spec.structures
    pools, draw_fillers = _known_items(spec, spec.stimuli, language, POOLS), _fillers(spec)
    if spec.targets:
        targets = _known_items(spec, spec.targets, target_language, ["test"])["test"]
        abroad = load_model(model.folder, language=target_language)

    def split(sentences: pd.Series | list[str], model: Model = model) -> list[Sentence]:
        return [align(model, each.split()) for each in sentences]

    for sample in range(1, spec.samples + 1):
        # Every model and both structures get the same items in the same places.
        random = np.random.RandomState([spec.seed, sample])
        old, new = (pool.sample(spec.sizes[0], random_state=random) for pool in pools.values())
        order = random.permutation(sum(spec.sizes))
        reading = [
            each.encode(model.vocabulary) for each in split([*old[primed], *draw_fillers(random)])
        ]
        tests = {
            "shared words": (model, split(old[other])),
            "shared syntax": (model, split(new[primed])),
            "neither": (model, split(new[other])),
        }
        if spec.targets:
            drawn = targets.sample(spec.sizes[0], random_state=random)
            tests["target syntax"] = abroad, split(drawn[primed], abroad)
            tests["target neither"] = abroad, split(drawn[other], abroad)
        for rate in spec.rates:
            reader = AdaptiveReader(model, rate, spec.carry_gradients)
            if rate:
                reader.read(reading[place] for place in order)
            for test, (lexical, sentences) in tests.items():
                row = {"prime": primed, "sample": sample, "rate": rate, "test": test}
                yield row | _means(
                    replace(lexical, network=reader.network), sentences, spec.measures
                )


def _means(model: Model, sentences: list[Sentence], measures: Sequence[str]) -> dict[str, float]:
    """Surprisal for a token, as perplexity needs it, and any other measure for a word."""
    encoded = [each.encode(model.vocabulary) for each in sentences]
    scores = predict(model.network, encoded, model.vocabulary.eos, needs_entropy(measures))
    means = {"surprisal": np.concatenate([each.surprisal for each in scores]).mean()}
    if measures:
        means |= word_table(model.vocabulary, sentences, scores)[list(measures)].mean(skipna=False)
    return means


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

"""The job in which one model adapts to one structure, at each rate, and is then tested."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from simreader.experiments.measuring import AdaptiveReader, Model, Rows, align
from simreader.models.predict import predict
from simreader.models.store import load_model
from simreader.scoring.measures import needs_entropy
from simreader.scoring.words import Sentence, word_table

from .design import TESTS_IN_PRIMES_LANGUAGE
from .samples import Sample, samples_of
from .specs import PrimingScores


def measure(spec: PrimingScores, model: Model) -> Rows:
    """Yield a row for each test sentence, after each sample of primes at each rate."""
    target_model = model
    if spec.targets:
        target_model = load_model(model.folder, language=spec.target_language)
    for sample in samples_of(spec):
        for row in _adapt_and_test(spec, sample, model, target_model):
            yield row | {"prime": spec.primed_structure, "sample": sample.name}


def _adapt_and_test(spec: PrimingScores, sample: Sample, model: Model, target_model: Model) -> Rows:
    """Adapt a copy of the model at each rate, freeze it, and yield a row for each test sentence.

    `target_model` is the same model, with its vocabulary for the targets' language.
    """
    aligned = _align_all(model, sample.adaptation_set)
    adaptation_set = [sentence.encode(model.vocabulary) for sentence in aligned]
    tests = []
    for test_set in sample.tests:
        tested_model = model if test_set.test in TESTS_IN_PRIMES_LANGUAGE else target_model
        tests.append((test_set, tested_model, _align_all(tested_model, test_set.sentences)))

    for rate in spec.rates:
        reader = AdaptiveReader(model, rate, spec.carry_gradients)
        while_adapting = math.nan
        if rate > 0:
            surprisals = [prediction.surprisal for prediction in reader.read(adaptation_set)]
            while_adapting = np.concatenate(surprisals).mean()
        for test_set, tested_model, sentences in tests:
            adapted_model = replace(tested_model, network=reader.network)
            rows = _sentence_scores(spec, adapted_model, sentences).assign(
                rate=rate,
                while_adapting=while_adapting,
                test=test_set.test,
                tested=test_set.structure,
                item=test_set.sentences.index,
            )
            yield from rows.to_dict("records")


def _align_all(model: Model, sentences: Iterable[str]) -> list[Sentence]:
    return [align(model, sentence.split()) for sentence in sentences]


def _sentence_scores(spec: PrimingScores, model: Model, sentences: list[Sentence]) -> pd.DataFrame:
    """Return each sentence's numbers of tokens and of words, and each measure's sum over it.

    For a matrix, `per_word` is the measure's mean over the words that the model knows.
    """
    measures = list(spec.measures)
    encoded = [sentence.encode(model.vocabulary) for sentence in sentences]
    predictions = predict(model.network, encoded, model.vocabulary.eos, needs_entropy(measures))
    scores = pd.DataFrame(
        {
            "tokens": [len(prediction.surprisal) for prediction in predictions],
            "word_count": [len(sentence.words) for sentence in sentences],
            "surprisal": [prediction.surprisal.sum(dtype=float) for prediction in predictions],
        },
        index=range(1, len(sentences) + 1),  # as `word_table` numbers them
    )
    if measures or spec.matrix:
        words = word_table(model.vocabulary, sentences, predictions)
        if measures:
            scores[measures] = words.groupby("sentence")[measures].sum(skipna=False)
        if spec.matrix:
            known_words = words[words["unknown"] == 0]
            scores["per_word"] = known_words.groupby("sentence")[spec.measure].mean(skipna=False)
    return scores

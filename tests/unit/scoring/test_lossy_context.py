"""Readers with less memory, against sums over all erasures that are written out here."""

import math
from dataclasses import replace
from itertools import compress, product

import numpy as np
import pytest

from simreader import api
from simreader.core.model_specs import MemoryLimit
from support.helpers import SHAPES, random_model

WORDS = [f"w{number}" for number in (7, 3, 9, 12, 3, 20, 41)]
SENTENCES = [" ".join(WORDS), "w4 w5, w6 w7.", "w9"]


def last_surprisal(model, words):
    return api.score(model, " ".join(words)).surprisal.iloc[-1]


def mean_over_all_erasures(model, words, decay):
    *context, word = words
    survival = [(1 - decay) ** distance for distance in reversed(range(len(context)))]
    total = 0
    for kept in product((False, True), repeat=len(context)):
        weight = math.prod(
            chance if is_kept else 1 - chance
            for chance, is_kept in zip(survival, kept, strict=True)
        )
        total += weight * last_surprisal(model, [*compress(context, kept), word])
    return total


@pytest.mark.parametrize("architecture", ["lstm", "transformer"])
@pytest.mark.parametrize("memory", [MemoryLimit(), MemoryLimit(words=50)], ids=str)
def test_without_loss_it_is_plain_surprisal(architecture, memory):
    model = random_model(SHAPES[architecture], [",", "."])
    plain = api.score(model, SENTENCES)
    lossy = api.score(replace(model, memory=memory), SENTENCES)
    measures = ["surprisal", "entropy", "entropy_reduction"]
    np.testing.assert_allclose(lossy[measures], plain[measures], atol=1e-4)


@pytest.mark.parametrize("architecture", ["srn", "transformer"])
def test_decay_is_the_sum_over_all_erasures(architecture):
    model = random_model(SHAPES[architecture])
    exact = [mean_over_all_erasures(model, WORDS[:end], 0.3) for end in range(1, len(WORDS) + 1)]
    scores = api.score(replace(model, memory=MemoryLimit(decay=0.3, samples=32)), SENTENCES[0])
    np.testing.assert_allclose(scores.surprisal, exact, atol=1e-4)
    assert not np.allclose(exact, api.score(model, SENTENCES[0]).surprisal, atol=0.02)


def test_samples_are_unbiased_and_depend_on_no_other_sentence():
    model = random_model(SHAPES["srn"])
    exact = replace(model, memory=MemoryLimit(decay=0.3, samples=64))
    sampled = replace(model, memory=MemoryLimit(decay=0.3, samples=4))
    random = np.random.default_rng(0)
    sentences = []
    for _ in range(150):
        sentences.append(" ".join(f"w{number}" for number in random.integers(2, 50, 8)))
    together = api.score(sampled, sentences).surprisal
    errors = together - api.score(exact, sentences).surprisal
    assert errors.std() > 0.005
    assert abs(errors.mean()) < 4 * errors.sem()
    alone = api.score(sampled, sentences[-1]).surprisal
    np.testing.assert_allclose(together[-8:], alone, atol=1e-4)


def test_the_last_words_count_as_typed_with_their_punctuation():
    model = random_model(SHAPES["lstm"], [",", "."])
    words = "w4 w5, w6 w7, w8 w9.".split()
    scores = api.score(replace(model, memory=MemoryLimit(words=2)), " ".join(words))
    expected = [last_surprisal(model, words[:end][-3:]) for end in range(1, len(words) + 1)]
    np.testing.assert_allclose(scores.surprisal, expected, atol=1e-4)

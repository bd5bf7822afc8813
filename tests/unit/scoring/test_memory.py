"""Readers with less memory, against sums over all erasures that are written out here."""

import math
from dataclasses import replace
from itertools import compress, product
from pathlib import Path

import numpy as np
import pytest

from simreader import api
from simreader.core.errors import SimreaderError
from simreader.core.model_specs import Memory
from simreader.core.tables import read_table
from support.helpers import SHAPES, adaptive_study, plan_of, random_model, run_study, simreader

WORDS = [f"w{number}" for number in (7, 3, 9, 12, 3, 20, 41)]
SENTENCES = [" ".join(WORDS), "w4 w5, w6 w7.", "w9"]


def last_word(model, words):
    return api.score(model, " ".join(words)).surprisal.iloc[-1]


def over_all_erasures(model, words, decay):
    *earlier, word = words
    chances = [(1 - decay) ** distance for distance in range(len(earlier))][::-1]
    return sum(
        math.prod(p if is_kept else 1 - p for p, is_kept in zip(chances, kept, strict=True))
        * last_word(model, [*compress(earlier, kept), word])
        for kept in product((0, 1), repeat=len(earlier))
    )


@pytest.mark.parametrize("kind", ["lstm", "transformer"])
@pytest.mark.parametrize("memory", [Memory(), Memory(words=50)], ids=str)
def test_without_loss_it_is_plain_surprisal(kind, memory):
    model = random_model(SHAPES[kind], [",", "."])
    plain, lossy = (api.score(each, SENTENCES) for each in (model, replace(model, memory=memory)))
    measures = ["surprisal", "entropy", "entropy_reduction"]
    np.testing.assert_allclose(lossy[measures], plain[measures], atol=1e-4)


@pytest.mark.parametrize("kind", ["srn", "transformer"])
def test_decay_is_the_sum_over_all_erasures(kind):
    model = random_model(SHAPES[kind])
    exact = [over_all_erasures(model, WORDS[: n + 1], 0.3) for n in range(len(WORDS))]
    found = api.score(replace(model, memory=Memory(decay=0.3, samples=32)), SENTENCES[0])
    np.testing.assert_allclose(found.surprisal, exact, atol=1e-4)
    assert not np.allclose(exact, api.score(model, SENTENCES[0]).surprisal, atol=0.02)


def test_samples_are_unbiased_and_depend_on_no_other_sentence():
    model, chance = random_model(SHAPES["srn"]), np.random.default_rng(0)
    sentences = [" ".join(f"w{n}" for n in chance.integers(2, 50, 8)) for _ in range(150)]
    exact, drawn = (replace(model, memory=Memory(decay=0.3, samples=n)) for n in (64, 4))
    errors = api.score(drawn, sentences).surprisal - api.score(exact, sentences).surprisal
    assert errors.std() > 0.005 and abs(errors.mean()) < 4 * errors.sem()
    alone = api.score(drawn, sentences[-1]).surprisal
    np.testing.assert_allclose(api.score(drawn, sentences).surprisal[-8:], alone, atol=1e-4)


def test_the_last_words_count_as_typed_with_their_punctuation():
    model = random_model(SHAPES["lstm"], [",", "."])
    words = "w4 w5, w6 w7, w8 w9.".split()
    found = api.score(replace(model, memory=Memory(words=2)), " ".join(words)).surprisal
    cut = [last_word(model, words[max(0, n - 2) : n + 1]) for n in range(len(words))]
    np.testing.assert_allclose(found, cut, atol=1e-4)


def study_of(model, **experiment):
    study = adaptive_study(model, **experiment)
    study["models"]["short"] = {"like": "one", "memory": [1, 3]}
    study["experiments"]["it"]["models"] = ["one", "short"]
    return study


def test_a_study_keeps_them_apart_from_their_model(tiny_model):
    contrast = {"type": "contrast", "stimuli": "demo-cognates", "effect": "control - cognate"}
    run_study(study_of(tiny_model, **contrast))
    rows = read_table(Path("results/study/tables/it.surprisals.tsv"))
    means = rows.groupby("architecture", sort=False).surprisal.mean()
    assert list(means.index) == ["lstm", "lstm (last word)", "lstm (last 3 words)"]
    assert means.round(4).nunique() == 3
    models = read_table(Path("results/study/tables/models.tsv"))
    assert list(models.valid_perplexity.notna()) == [True, False, False]
    assert "cut to the last 1 or 3 words" in Path("results/study/report.html").read_text()
    Path("text.txt").write_text("The king bought the lamp.\n")
    folder = next(Path("results/models").glob("*last-word*"))
    assert (
        "cannot adapt" in simreader("score", folder, "text.txt", "--adapt", 1, check=False).stdout
    )


def test_they_cannot_adapt(tiny_model):
    reading = {
        "type": "reading_times",
        "text": "demo-stories",
        "times": "demo-times",
        "adapt": True,
    }
    with pytest.raises(SimreaderError, match=r"'short' .* cannot adapt"):
        plan_of(study_of(tiny_model, **reading))

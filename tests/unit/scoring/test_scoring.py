"""From tokens to words: their rows, their spellings and each measure."""

import unicodedata

import numpy as np
import pytest
import torch

from simreader.materials.align import align
from simreader.scoring.measures import MEASURES, MeasureRow
from simreader.scoring.words import score_words
from support.helpers import SHAPES, random_model
from support.plain import plain_scores

WORDS = ["the", "painting", "fell", "ran", "tree", ".", "has", "n't", '"', "geïnteresseerd"]


@pytest.fixture
def model():
    return random_model(SHAPES["lstm"], WORDS, lowercase=True)


def score(model, *sentences):
    return score_words(model, [align(model, sentence.split()) for sentence in sentences])


def test_the_first_word_has_a_surprisal(model):
    assert 0 < score(model, "the tree").surprisal[0] < np.inf


def test_unknown_words_keep_their_rows_and_spellings(model):
    table = score(model, "the zzqx zzqy ran")
    assert list(table.word) == ["the", "zzqx", "zzqy", "ran"]
    assert list(table.unknown) == [0, 1, 1, 0]


def test_a_lower_cased_model_knows_capitalised_words(model):
    table = score(model, "The painting fell")
    assert list(table.word) == ["The", "painting", "fell"]
    assert not table.unknown.any()


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_one_row_a_word(model, form):
    words = ["hasn't", "hasn’t", unicodedata.normalize(form, "geïnteresseerd"), "“tree”", "\u200b"]
    table = score(model, " ".join(words))
    assert list(table.word) == words
    assert list(table.unknown) == [0, 0, 0, 0, 1]


def test_a_uniform_model_over_four_words_gives_two_bits():
    model = random_model(SHAPES["srn"], ["a", "b"], size=4)
    torch.nn.init.zeros_(model.network.output.weight)
    torch.nn.init.zeros_(model.network.output.bias)
    table = score(model, "a b a")
    assert list(table.surprisal) == list(table.entropy) == [2.0, 2.0, 2.0]


def test_words_sum_their_tokens_and_take_the_first_ones_entropy(model):
    table = score(model, "the tree fell", "the tree hasn't fell.").query("sentence == 2")
    tokens = model.vocabulary.encode(["the", "tree", "has", "n't", "fell", "."])
    surprisal, entropy = plain_scores(model.network, tokens, eos=0)
    assert list(table.position) == [1, 2, 3, 4]
    sums = [surprisal[0], surprisal[1], sum(surprisal[2:4]), sum(surprisal[4:6])]
    np.testing.assert_allclose(table.surprisal, sums, atol=1e-4)
    at_word_edges = np.array(entropy)[[0, 1, 2, 4, 6]]
    np.testing.assert_allclose(table.entropy, at_word_edges[:-1], atol=1e-4)
    drops = -np.diff(at_word_edges)
    np.testing.assert_allclose(table.entropy_reduction, drops.clip(0), atol=1e-4)


def test_entropy_reduction_is_floored_at_zero(model):
    table = score(model, " ".join(f"w{number}" for number in range(20, 50)))
    drops = -np.diff(table.entropy)
    assert (drops < 0).any()
    np.testing.assert_allclose(table.entropy_reduction[:-1], drops.clip(0))


def test_a_new_measure_is_one_function_and_one_row(model, monkeypatch):
    def token_count(tokens):
        return tokens.after - tokens.first

    row = MeasureRow(compute=token_count, printed="token count", unit="tokens")
    monkeypatch.setitem(MEASURES, "token_count", row)
    assert list(score(model, "the tree hasn't fell.").token_count) == [1, 1, 2, 2]

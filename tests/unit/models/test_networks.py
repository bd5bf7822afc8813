"""The contract that every architecture keeps, and the layers that are our own."""

import numpy as np
import pytest
import torch

from simreader.models.architectures.transformer import Block
from simreader.models.dropout import Dropout
from simreader.models.predict import perplexity, predict
from support.helpers import SHAPES, random_model, random_sentences
from support.plain import plain_scores


@pytest.fixture(params=SHAPES)
def model(request):
    return random_model(SHAPES[request.param])


@pytest.mark.parametrize("length", [0, 3, 11])
def test_probabilities_sum_to_one(model, length):
    (context,) = random_sentences([length])
    continuations = [np.append(context, word) for word in range(len(model.vocabulary))]
    predictions = predict(model.network, continuations, eos=0)
    bits = np.array([prediction.surprisal[length] for prediction in predictions])
    assert np.exp2(-bits).sum() == pytest.approx(1, abs=1e-5)


def test_no_word_sees_the_future(model):
    sentence, other = random_sentences([14, 14])
    (whole,) = predict(model.network, [sentence], eos=0)
    for cut in range(1, 14):
        (changed,) = predict(model.network, [np.r_[sentence[:cut], other[cut:]]], eos=0)
        np.testing.assert_allclose(changed.surprisal[:cut], whole.surprisal[:cut], atol=1e-4)
        assert not np.allclose(changed.surprisal[cut:], whole.surprisal[cut:], atol=1e-4)


def test_batching_changes_no_score(model):
    sentences = random_sentences([1, 300, 2, 7, 6, 5, 40] + [20] * 300)
    together = predict(model.network, sentences, eos=0, entropy=True)
    for sentence, batched in zip(sentences[:9], together, strict=False):
        (alone,) = predict(model.network, [sentence], eos=0, entropy=True)
        np.testing.assert_allclose(batched.surprisal, alone.surprisal, atol=1e-4)
        np.testing.assert_allclose(batched.entropy, alone.entropy, atol=1e-4)


@pytest.mark.parametrize("architecture", SHAPES)
@pytest.mark.parametrize("scale", [1, 100])
def test_scores_equal_the_plain_ones_across_tiles_and_windows(architecture, scale):
    network = random_model(SHAPES[architecture], size=2500).network
    network.output.weight.data *= scale
    (sentence,) = random_sentences([15], size=2500)
    (prediction,) = predict(network, [sentence], eos=0, entropy=True)
    surprisal, entropy = plain_scores(network, sentence, eos=0)
    np.testing.assert_allclose(prediction.surprisal, surprisal, atol=1e-4 * scale)
    np.testing.assert_allclose(prediction.entropy, entropy, atol=1e-4 * scale)


def test_dropout_is_off_in_scoring(model):
    sentences = random_sentences([9])
    (first,) = predict(model.network.train(), sentences, eos=0)
    (second,) = predict(model.network.train(), sentences, eos=0)
    np.testing.assert_array_equal(first.surprisal, second.surprisal)


@pytest.mark.parametrize("rate", [0.1, 0.2, 0.5])
def test_dropout_drops_its_share_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    kept = Dropout(rate)(torch.ones(200_001, 4).T)
    assert (kept == 0).float().mean(1).tolist() == pytest.approx([rate] * 4, abs=0.004)
    assert kept.max().item() == pytest.approx(1 / (1 - rate), rel=1e-4)


@pytest.mark.parametrize("rate", [0, 1e-9], ids=["fused attention", "our attention"])
def test_a_block_is_pytorchs_post_norm_layer(rate):
    block = Block(size=16, heads=4, dropout=rate)
    reference = torch.nn.TransformerEncoderLayer(
        d_model=16, nhead=4, dim_feedforward=32, dropout=0.0, batch_first=True
    )
    assert len(list(block.parameters())) == len(list(reference.parameters()))
    for source, target in zip(reference.parameters(), block.parameters(), strict=True):
        target.data.copy_(source.data.normal_(std=0.3))
    hidden = torch.randn(3, 7, 16)
    mask = torch.nn.Transformer.generate_square_subsequent_mask(7)
    torch.testing.assert_close(block(hidden), reference(hidden, mask))


def test_perplexity_is_weighted_by_token():
    assert perplexity([np.array([1.0]), np.array([3.0, 3.0, 5.0])]) == 8

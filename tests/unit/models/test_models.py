"""The contract that every architecture keeps, and the format on disk."""

import json
import shutil

import numpy as np
import pytest
import torch

from simreader.core.errors import SimreaderError
from simreader.models.architectures.transformer import Block
from simreader.models.dropout import Dropout
from simreader.models.predict import perplexity, predict
from simreader.models.store import load_model, save_model
from support.helpers import SHAPES, random_model, random_sentences
from support.plain import plain_scores


@pytest.fixture(params=SHAPES)
def model(request):
    return random_model(SHAPES[request.param])


@pytest.mark.parametrize("length", [0, 3, 11])
def test_probabilities_sum_to_one(model, length):
    (context,) = random_sentences([length])
    continuations = [np.append(context, word) for word in range(len(model.vocabulary))]
    bits = np.array([each.surprisal[length] for each in predict(model.network, continuations, 0)])
    assert np.exp2(-bits).sum() == pytest.approx(1, abs=1e-5)


def test_no_word_sees_the_future(model):
    sentence, other = random_sentences([14, 14])
    (whole,) = predict(model.network, [sentence], 0)
    for cut in range(1, 14):
        (changed,) = predict(model.network, [np.r_[sentence[:cut], other[cut:]]], 0)
        np.testing.assert_allclose(changed.surprisal[:cut], whole.surprisal[:cut], atol=1e-4)
        assert not np.allclose(changed.surprisal[cut:], whole.surprisal[cut:], atol=1e-4)


def test_batching_changes_no_score(model):
    sentences = random_sentences([1, 300, 2, 7, 6, 5, 40, *[20] * 300])
    together = predict(model.network, sentences, 0, entropy=True)
    for sentence, batched in zip(sentences[:9], together, strict=False):
        (alone,) = predict(model.network, [sentence], 0, entropy=True)
        np.testing.assert_allclose(batched.surprisal, alone.surprisal, atol=1e-4)
        np.testing.assert_allclose(batched.entropy, alone.entropy, atol=1e-4)


@pytest.mark.parametrize("kind", SHAPES)
@pytest.mark.parametrize("scale", [1, 100])
def test_scores_equal_the_plain_ones_across_tiles_and_windows(kind, scale):
    network = random_model(SHAPES[kind], size=2500).network
    network.output.weight.data *= scale
    (sentence,) = random_sentences([15], size=2500)
    (ours,) = predict(network, [sentence], 0, entropy=True)
    surprisal, entropy = plain_scores(network, sentence, 0)
    np.testing.assert_allclose(ours.surprisal, surprisal, atol=1e-4 * scale)
    np.testing.assert_allclose(ours.entropy, entropy, atol=1e-4 * scale)


def test_dropout_is_off_in_scoring(model):
    sentences = random_sentences([9])
    first, second = (predict(model.network.train(), sentences, 0)[0] for _ in range(2))
    np.testing.assert_array_equal(first.surprisal, second.surprisal)


@pytest.mark.parametrize("rate", [0.1, 0.2, 0.5])
def test_dropout_drops_its_share_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    kept = Dropout(rate)(torch.ones(200_001, 4).T)
    assert (kept == 0).float().mean(1).tolist() == pytest.approx([rate] * 4, abs=0.004)
    assert kept.max().item() == pytest.approx(1 / (1 - rate), rel=1e-4)


@pytest.mark.parametrize("rate", [0, 1e-9], ids=["fused attention", "our attention"])
def test_a_block_is_pytorchs_post_norm_layer(rate):
    ours = Block(16, 4, rate)
    theirs = torch.nn.TransformerEncoderLayer(16, 4, 32, 0.0, batch_first=True)
    assert len(list(ours.parameters())) == len(list(theirs.parameters()))
    for source, target in zip(theirs.parameters(), ours.parameters(), strict=True):
        target.data.copy_(source.data.normal_(std=0.3))
    x = torch.randn(3, 7, 16)
    mask = torch.nn.Transformer.generate_square_subsequent_mask(7)
    torch.testing.assert_close(ours(x), theirs(x, mask))


def test_perplexity_is_weighted_by_token():
    assert perplexity([np.array([1.0]), np.array([3.0, 3.0, 5.0])]) == 8


def test_a_saved_model_scores_alike_from_any_folder(model, tmp_path):
    save_model(tmp_path / "here", model, "trained")
    moved = load_model(shutil.move(tmp_path / "here", tmp_path / "thére too"))
    before, after = (predict(m.network, random_sentences([9]), 0)[0] for m in (model, moved))
    np.testing.assert_array_equal(before.surprisal, after.surprisal)
    assert moved.vocabulary == model.vocabulary


def test_a_trained_model_says_how_it_was_made(tiny_model):
    assert {path.name for path in tiny_model.glob("[!.]*")} == {
        "model.json", "weights.safetensors", "vocabulary.json", "curve.tsv",
    }  # fmt: skip
    record = json.loads((tiny_model / "model.json").read_text())
    assert (record["format"], record["status"], record["device"]) == (1, "trained", "cpu")
    assert record["notes"] == ["Generated data from a toy grammar"]
    assert record["software"]["torch"] == torch.__version__
    assert set(record["evaluation"]) == {"valid.en", "valid.nl", "test.en", "test.nl"}
    assert load_model(tiny_model).vocabulary.counts["nl"][0] == 240


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("model.json", '{"format": 2}', r"model\.json has format version 2"),
        ("model.json", '{"form', r"model\.json is damaged"),
        ("weights.safetensors", "torn", r"weights\.safetensors is damaged"),
        ("vocabulary.json", '{"format": 1, "words": ["<eos>"]}', "another model's"),
    ],
)
def test_a_folder_that_cannot_be_read_is_refused_by_name(tiny_model, file, content, message):
    folder = shutil.copytree(tiny_model, tiny_model.parent.parent / "copy", dirs_exist_ok=True)
    (folder / file).write_text(content)
    with pytest.raises(SimreaderError, match=message):
        load_model(folder)

"""Sharing prefixes changes no score, and saves the work that it should."""

import numpy as np
import pytest
import torch

from simreader.models.huggingface.model import PretrainedNetwork
from simreader.models.predict import predict
from support.pretrained_models import save_random_model, tokenizer_of

LLAMA_LIKE = {"intermediate_size": 32, "num_key_value_heads": 2}
GPT_NEO = {"attention_types": [[["global", "local"], 1]], "window_size": 12}


def network_of(family="gpt2", **settings):
    save_random_model(tokenizer_of(bos_token="<s>", eos_token="</s>"), family, **settings)
    return PretrainedNetwork("model", space_correction=True)


def branching_sentences(count, seed=0):
    """Return sentences of up to 20 tokens, among which are prefixes, repeats and empty ones."""
    random = np.random.default_rng(seed)
    sentences = [np.zeros(0, np.int32)]
    for _ in range(count - 1):
        earlier = sentences[random.integers(len(sentences))]
        start = earlier[: random.integers(len(earlier) + 1)]
        rest = random.integers(4, 280, random.integers(12))
        sentences.append(np.concatenate([start, rest]).astype(np.int32)[:20])
    return sentences


def batch_shapes(network, sentences, **options):
    """Score sentences, and return the shape of each batch of tokens that the network read."""
    assert network.shares_prefixes
    shapes = []
    embedding = network.model.get_input_embeddings()
    with embedding.register_forward_pre_hook(lambda _, inputs: shapes.append(inputs[0].shape)):
        predict(network, sentences, network.end_id, **options)
    return shapes


@pytest.mark.parametrize(
    ("family", "settings", "shares"),
    [
        ("gpt2", {}, True),
        ("gpt2", {"n_positions": 16}, True),
        ("gpt_neox", {"intermediate_size": 32}, True),
        ("llama", LLAMA_LIKE, True),
        ("phi", LLAMA_LIKE, True),
        ("mistral", LLAMA_LIKE | {"sliding_window": 12}, True),
        ("gpt_neo", GPT_NEO, True),
        ("gemma2", LLAMA_LIKE | {"head_dim": 8}, False),
        ("bloom", {}, False),
        ("mpt", {}, False),
        ("mamba", {}, False),
    ],
)
def test_sentences_together_get_the_scores_that_each_gets_alone(family, settings, shares):
    network = network_of(family, **settings)
    assert network.shares_prefixes == shares
    sentences = branching_sentences(40 if shares else 8)
    for lead_in in ([], [9, 8, 7]):
        network.start_after(np.array(lead_in, np.int32))
        predictions = predict(network, sentences, network.end_id, entropy=True)
        for sentence, prediction in zip(sentences, predictions, strict=True):
            row = torch.tensor([[network.end_id, *sentence, network.end_id]])
            with torch.no_grad():
                surprisal, entropy = network.score_tokens(row, entropy=True)[1][:, 0]
            np.testing.assert_allclose(prediction.surprisal, surprisal, atol=1e-3)
            np.testing.assert_allclose(prediction.entropy, entropy, atol=1e-3)


def test_what_conditions_share_is_read_once():
    network = network_of()
    conditions = [np.array([*range(10, 30), target, 5], np.int32) for target in range(40, 44)]
    assert batch_shapes(network, conditions) == [(1, 1 + 20 + 4 * 2)]
    network.space_correction = False
    assert batch_shapes(network, conditions, with_end=False) == [(1, 1 + 20 + 4)]


def test_skipping_the_end_changes_no_other_score():
    network = network_of()
    network.space_correction = False
    sentences = branching_sentences(60)
    whole = predict(network, sentences, network.end_id)
    without_end = predict(network, sentences, network.end_id, with_end=False)
    for expected, prediction in zip(whole, without_end, strict=True):
        np.testing.assert_allclose(prediction.surprisal[:-1], expected.surprisal[:-1], atol=1e-3)
        assert np.isnan(prediction.entropy).all()


def test_batches_do_not_grow_with_the_number_of_sentences():
    shapes = batch_shapes(network_of(), branching_sentences(2000))
    assert len(shapes) > 5
    assert max(rows * length for rows, length in shapes) <= 512

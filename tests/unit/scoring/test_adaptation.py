"""Adaptation, against the textbook loop."""

import copy
from dataclasses import replace

import numpy as np
import pytest
import torch

from simreader.models.networks import Network
from simreader.models.predict import predict
from simreader.scoring.adaptation import AdaptiveReader
from support.helpers import SHAPES, random_model, random_sentences

ADAPTING_SHAPES = SHAPES | {
    "tied": replace(SHAPES["lstm"], tied=True),
    "large": replace(SHAPES["lstm"], size=256),
}


@pytest.fixture(params=["whole", "in tiles"])
def _output_layer(request, monkeypatch):
    if request.param == "in tiles":
        monkeypatch.setattr("simreader.training.kernels.thin_output_layer._CACHED_WEIGHTS", 15_000)


def textbook_adaptation(network, sentences, rate, carry_gradients):
    network = copy.deepcopy(network).eval()
    predictions = []
    for sentence in sentences:
        predictions += predict(network, [sentence], eos=0, entropy=True)
        tokens = torch.tensor([0, *sentence, 0])
        if not carry_gradients:
            network.zero_grad()
        embedded = network.embedding(tokens[:-1, None])
        # The base class reads with PyTorch's own recurrent layers.
        hidden = network.read(embedded) if network.shape.window else Network.read(network, embedded)
        torch.nn.functional.cross_entropy(network.output(hidden[:, 0]), tokens[1:]).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 0.25)
        for parameter in network.parameters():
            parameter.data -= rate * parameter.grad
    return predictions, network


@pytest.mark.parametrize("shape", ADAPTING_SHAPES)
@pytest.mark.parametrize(("rate", "carry"), [(0, False), (1e-12, False), (2, False), (2, True)])
def test_adaptation_is_the_textbook_one_and_leaves_the_model_alone(shape, rate, carry):
    model = random_model(ADAPTING_SHAPES[shape], size=2500)
    before = copy.deepcopy(model.network.state_dict())
    sentences = random_sentences([5, 0, 12, 1, 9, 30], size=20)
    adapted = AdaptiveReader(model, rate, carry_gradients=carry).read(sentences, entropy=True)
    unadapted = predict(model.network, sentences, eos=0)
    textbook, _ = textbook_adaptation(model.network, sentences, rate, carry_gradients=carry)
    for prediction, expected in zip(adapted, textbook, strict=True):
        np.testing.assert_allclose(prediction.surprisal, expected.surprisal, atol=5e-4)
        np.testing.assert_allclose(prediction.entropy, expected.entropy, atol=5e-4)
    assert np.allclose(adapted[-1].surprisal, unadapted[-1].surprisal, atol=1e-4) == (rate < 1)
    torch.testing.assert_close(model.network.state_dict(), before, atol=0, rtol=0)


@pytest.mark.usefixtures("_output_layer")
@pytest.mark.parametrize("shape", ["lstm", "large"])
def test_a_reader_has_the_textbooks_weights_after_each_reading_that_follows_a_lead_in(shape):
    model = random_model(ADAPTING_SHAPES[shape], size=2500)
    model.network.start_after(random_sentences([9])[0])
    sentences = random_sentences([5, 12, 1, 9], size=2500)
    reader = AdaptiveReader(model, rate=2)
    network = model.network
    for part in (sentences[:3], sentences[3:]):
        adapted = reader.read(part, entropy=True)
        textbook, network = textbook_adaptation(network, part, rate=2, carry_gradients=False)
        for prediction, expected in zip(adapted, textbook, strict=True):
            np.testing.assert_allclose(prediction.surprisal, expected.surprisal, atol=5e-4)
            np.testing.assert_allclose(prediction.entropy, expected.entropy, atol=5e-4)
        torch.testing.assert_close(reader.network.state_dict(), network.state_dict())


@pytest.mark.usefixtures("_output_layer")
@pytest.mark.parametrize("shape", ["large", "transformer"])
def test_the_tuned_steps_read_passages_as_the_plain_one_does(shape):
    model = random_model(ADAPTING_SHAPES[shape], size=2500)
    passages = [random_sentences(lengths, size=2500) for lengths in ([4, 7, 3], [6], [2, 5])]
    plain_reader = AdaptiveReader(model, rate=2)
    plain_reader._fused_step = None
    adapted = AdaptiveReader(model, rate=2).read_passages(passages)
    for prediction, expected in zip(adapted, plain_reader.read_passages(passages), strict=True):
        np.testing.assert_allclose(prediction.surprisal, expected.surprisal, atol=5e-4)

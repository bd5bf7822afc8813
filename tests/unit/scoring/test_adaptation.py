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
    return predictions


@pytest.mark.parametrize("shape", ADAPTING_SHAPES)
@pytest.mark.parametrize(("rate", "carry"), [(0, False), (1e-12, False), (2, False), (2, True)])
def test_adaptation_is_the_textbook_one_and_leaves_the_model_alone(shape, rate, carry):
    model = random_model(ADAPTING_SHAPES[shape], size=2500)
    before = copy.deepcopy(model.network.state_dict())
    sentences = random_sentences([5, 0, 12, 1, 9, 30], size=20)
    adapted = AdaptiveReader(model, rate, carry_gradients=carry).read(sentences, entropy=True)
    unadapted = predict(model.network, sentences, eos=0)
    textbook = textbook_adaptation(model.network, sentences, rate, carry_gradients=carry)
    for prediction, expected in zip(adapted, textbook, strict=True):
        np.testing.assert_allclose(prediction.surprisal, expected.surprisal, atol=5e-4)
        np.testing.assert_allclose(prediction.entropy, expected.entropy, atol=5e-4)
    assert np.allclose(adapted[-1].surprisal, unadapted[-1].surprisal, atol=1e-4) == (rate < 1)
    torch.testing.assert_close(model.network.state_dict(), before, atol=0, rtol=0)

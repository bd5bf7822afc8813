"""A model that adapts within a passage takes a step after each sentence, and then reads on."""

import copy

import numpy as np
import pytest
import torch

from simreader.materials.align import align_passage
from simreader.scoring.adaptation import predict_in_order
from support.helpers import SHAPES, random_model
from support.noise_times import NOUNS


def predict_passage(model, passage, rate, carry_gradients=False, entropy=True):
    (prediction,) = predict_in_order(
        model, [passage], entropy=entropy, rate=rate, carry_gradients=carry_gradients
    )
    return prediction


@pytest.mark.parametrize("shape", SHAPES)
def test_adapting_within_a_passage_reads_each_sentence_after_the_earlier_ones(shape):
    model = random_model(SHAPES[shape], NOUNS)
    passage = align_passage(model, [NOUNS[:5], NOUNS[3:], NOUNS[::2]])
    for carry_gradients in (False, True):
        fixed = predict_passage(model, passage, rate=0, carry_gradients=carry_gradients)
        barely_adapted = predict_passage(model, passage, rate=1e-9, carry_gradients=carry_gradients)
        np.testing.assert_allclose(barely_adapted.surprisal, fixed.surprisal, atol=1e-4)
        np.testing.assert_allclose(barely_adapted.entropy, fixed.entropy, atol=1e-4)
    adapted = predict_passage(model, passage, rate=1, entropy=False)

    # This takes one textbook step on the first sentence, and then reads on through the second.
    network = copy.deepcopy(model.network)
    tokens = torch.tensor([0, *passage.encode(model.vocabulary)])[:, None]
    hidden, state = network(network.embedding(tokens[:6]), network.initial_state(1))
    torch.nn.functional.cross_entropy(network.output(hidden[:, 0]), tokens[1:7, 0]).backward()
    torch.nn.utils.clip_grad_norm_(network.parameters(), 0.25)
    torch.optim.SGD(network.parameters(), lr=1).step()
    with torch.no_grad():
        if state:
            hidden, _ = network(network.embedding(tokens[6:13]), state)
        else:
            hidden = network.read(network.embedding(tokens[:13]))[6:]
        nats = -network.output(hidden[:, 0]).log_softmax(1).gather(1, tokens[7:14])[:, 0]
    np.testing.assert_allclose(adapted.surprisal[:6], fixed.surprisal[:6], atol=1e-4)
    np.testing.assert_allclose(adapted.surprisal[6:13], nats / np.log(2), atol=1e-3)

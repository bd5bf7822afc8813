"""Attention by numpy's products, against PyTorch's."""

import torch

from support.helpers import SHAPES, random_model


def test_attention_by_numpy_has_pytorchs_outputs_gradients_and_dropout(monkeypatch):
    network = random_model(SHAPES["transformer"]).network.train()
    embedded = torch.randn(6, 5, 16)
    direction = torch.randn(6, 5, 16)

    def outputs_and_gradients(by_numpy):
        monkeypatch.setattr(
            "simreader.models.architectures.transformer.numpy_is_quicker", lambda _: by_numpy
        )
        torch.manual_seed(1)
        hidden, _ = network(embedded, ())
        return hidden, torch.autograd.grad((hidden * direction).sum(), network.body_parameters())

    torch.testing.assert_close(
        outputs_and_gradients(True), outputs_and_gradients(False), rtol=1e-4, atol=1e-4
    )

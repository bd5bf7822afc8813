"""A recurrent model as other tools save it, for tests of importing."""

import sys
import types

import numpy as np
import torch
from torch import nn

WORDS = ["the", "<unk>", "king", "<eos>", "U.S.", "@-@", "null", '"', "."]


class RNNModel(nn.Module):
    """A model laid out like those of Gulordava, neural-complexity and PyTorch's example."""

    __module__ = "model"

    def __init__(self, kind="LSTM", tied=False, words=WORDS):
        """`kind` is LSTM, GRU, or an Elman network's nonlinearity."""
        super().__init__()
        embedding_size = 6 if tied else 5
        self.drop = nn.Dropout(0.5)
        self.encoder = nn.Embedding(len(words), embedding_size)
        if kind in ("LSTM", "GRU"):
            self.rnn = getattr(nn, kind)(embedding_size, 6, num_layers=2)
        else:
            self.rnn = nn.RNN(embedding_size, 6, num_layers=2, nonlinearity=kind)
        self.decoder = nn.Linear(6, len(words))
        if tied:
            self.decoder.weight = self.encoder.weight

    def surprisal(self, words):
        tokens = torch.tensor([WORDS.index(word) for word in ["<eos>", *words]])
        hidden, _ = self.rnn(self.encoder(tokens[:-1]))
        log_probs = self.decoder(hidden).log_softmax(1)
        return -log_probs[range(len(words)), tokens[1:]].detach().numpy() / np.log(2)


def save_module(module, **options):
    """Pickle a whole module as `weights`. Its class then cannot be imported, as for a user."""
    sys.modules["model"] = types.SimpleNamespace(RNNModel=RNNModel)
    torch.save(module, "weights", **options)
    del sys.modules["model"]

"""Networks that other tools train, and that simreader only imports."""

from functools import partial

from torch import nn

from simreader.models.networks import Recurrent


class Gru(Recurrent):
    layer = nn.GRU


class ReluSrn(Recurrent):
    layer = partial(nn.RNN, nonlinearity="relu")

"""The gated recurrent unit (Cho et al., 2014)."""

from torch import nn

from simreader.models.networks import Recurrent


class Gru(Recurrent):
    layer = nn.GRU

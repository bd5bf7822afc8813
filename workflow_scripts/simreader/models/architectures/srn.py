"""Elman's simple recurrent network, with tanh."""

from torch import nn

from simreader.models.networks import Recurrent


class Srn(Recurrent):
    layer = nn.RNN

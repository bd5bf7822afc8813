"""What other tools train, and simreader only imports."""

from functools import partial

from torch import nn

from simreader.models.networks import Recurrent


class ReluSrn(Recurrent):
    layer = partial(nn.RNN, nonlinearity="relu")

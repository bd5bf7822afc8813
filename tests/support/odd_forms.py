"""Training steps that are faulty or slow on purpose.

They are in a module of their own because the process that verifies a step must import them.
"""

import os
import signal
import time
from functools import partial

import torch

from simreader.training.kernels.output_layer import CpuOutputLayer
from simreader.training.step_options import StepOptions


class OddLayer(CpuOutputLayer):
    """An output layer whose backward pass has the fault that `oddity` names."""

    def backward(self, hidden, targets):
        surprisal, gradient = super().backward(hidden, targets)
        if self.oddity == "wrong":
            self._bias_gradient *= 0.99
        elif self.oddity == "nan":
            gradient *= torch.nan
        elif self.oddity == "raises":
            raise RuntimeError("no kernel image")
        elif self.oddity == "crashes":
            os.kill(os.getpid(), signal.SIGKILL)
        elif self.oddity == "unsteady":
            gradient *= 1 + int.from_bytes(os.urandom(1)) * 1e-6
        elif self.oddity == "slow":
            time.sleep(0.05)
        return surprisal, gradient


def _noise_in_place_of_dropout(dropout, values):
    return values + dropout.p * torch.randn_like(values)


class Odd(StepOptions):
    """The options of a step that uses an `OddLayer`."""

    oddity: str = ""

    @property
    def name(self):
        return self.oddity

    def output_layer(self, network, rows):
        if self.oddity == "noisy":
            network.dropout.forward = partial(_noise_in_place_of_dropout, network.dropout)
        layer = OddLayer(network.output, rows)
        layer.oddity = self.oddity
        return layer

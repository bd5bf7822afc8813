"""AdamW (Loshchilov and Hutter, 2019), with a linear warm-up and then a cosine down to 0."""

import math

from torch import Tensor

from simreader.training.optimiser import Optimiser

_EPSILON = 1e-8


class AdamW(Optimiser):
    def rate(self, base: float, done: int) -> float:
        rising = round(self.options["warmup"] * self.steps)
        if done < rising:
            return base * (done + 1) / rising
        return base * (1 + math.cos(math.pi * (done - rising) / (self.steps - rising))) / 2

    def update(self, name: str, weight: Tensor, gradient: Tensor, rate: float, done: int) -> None:
        first, second = self.options["beta1"], self.options["beta2"]
        if name not in self.memory:
            self.memory[name] = weight.new_zeros(2, *weight.shape)
        mean, square = self.memory[name]
        mean.lerp_(gradient, 1 - first)
        square.mul_(second).addcmul_(gradient, gradient, value=1 - second)
        if weight.dim() > 1:  # biases and layer norms do not decay
            weight.mul_(1 - rate * self.options["weight_decay"])
        spread = (square / (1 - second ** (done + 1))).sqrt_().add_(_EPSILON)
        weight.addcdiv_(mean * (rate / (1 - first ** (done + 1))), spread, value=-1)

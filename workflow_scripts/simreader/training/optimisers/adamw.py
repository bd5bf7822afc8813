"""AdamW (Loshchilov and Hutter, 2019), with a linear warm-up and then a cosine down to 0.

The mathematics is that of `torch.optim.AdamW` with `LinearLR` and `CosineAnnealingLR`, and a test
holds it to them. They are not used here because they round differently. With torch 2.13 on a CPU,
the plain, `foreach` and `fused` forms each give other last bits in 2% of the weights after one step
and in 27% after 200, and the schedulers in most rates. A model would then not be the one that its
hash names, nor would a stored checkpoint end as it would have. Building the first `torch.optim`
optimiser also takes over a second of imports in each job.
"""

import math

from torch import Tensor

from simreader.training.optimisers.base import Optimiser

_EPSILON = 1e-8


class AdamW(Optimiser):
    """Adam with decoupled weight decay. A weight's buffer holds its two moments, stacked."""

    def scheduled_rate(self, base_rate: float, steps_done: int) -> float:
        """Return a rate that rises to the base rate in a line, and then falls along a cosine."""
        warmup_steps = round(self.options["warmup"] * self.total_steps)
        if steps_done < warmup_steps:
            return base_rate * (steps_done + 1) / warmup_steps
        angle = math.pi * (steps_done - warmup_steps) / (self.total_steps - warmup_steps)
        return base_rate * (1 + math.cos(angle)) / 2

    def update(
        self, name: str, weight: Tensor, gradient: Tensor, rate: float, steps_done: int
    ) -> None:
        """Update a weight's moments with its gradient, and move the weight by them."""
        beta1 = self.options["beta1"]
        beta2 = self.options["beta2"]
        if name not in self.buffers:
            self.buffers[name] = weight.new_zeros(2, *weight.shape)
        mean, mean_square = self.buffers[name]
        mean.lerp_(gradient, 1 - beta1)
        mean_square.mul_(beta2).addcmul_(gradient, gradient, value=1 - beta2)
        if weight.dim() > 1:  # biases and layer norms do not decay
            weight.mul_(1 - rate * self.options["weight_decay"])
        bias_correction1 = 1 - beta1 ** (steps_done + 1)
        bias_correction2 = 1 - beta2 ** (steps_done + 1)
        denominator = (mean_square / bias_correction2).sqrt_().add_(_EPSILON)
        weight.addcdiv_(mean * (rate / bias_correction1), denominator, value=-1)

"""How far training has come, and the schedule that follows from it."""

import math
from dataclasses import dataclass, field

from simreader.core.model_specs import Schedule
from simreader.training.optimisers import OPTIMISERS

_LARGEST_EXPONENT = 1023  # of 2, that a float can hold


@dataclass
class Progress:
    """The counters of a training run. Checkpoints store them under these fields' names."""

    rate: float  # the base rate, before any schedule of the optimiser's own
    window: int = 0  # the next one, within the epoch
    bits: float = 0.0  # summed over the epoch so far
    seconds: float = 0.0  # spent on the epoch so far
    epochs_without_gain: int = 0
    best_epoch: int = 0
    curve: list[dict[str, float]] = field(default_factory=list)  # one row for each finished epoch
    forms: list[str] = field(default_factory=list)  # the step options' names, in order of use

    @property
    def epoch(self) -> int:
        """Return the epoch that is under way, from 1."""
        return len(self.curve) + 1

    @property
    def loss_is_finite(self) -> bool:
        """Say whether the training loss was still a number when it was last read."""
        return math.isfinite(self.bits)

    @property
    def best_perplexity(self) -> float:
        """Return the lowest validation perplexity so far, or infinity if there is none."""
        if self.best_epoch == 0:
            return math.inf
        return self.curve[self.best_epoch - 1]["valid_perplexity"]

    @property
    def last_perplexity(self) -> float | None:
        """Return the validation perplexity after the latest epoch, if one has ended."""
        return self.curve[-1]["valid_perplexity"] if self.curve else None

    @property
    def last_step_options(self) -> str | None:
        """Return the name of the step options in use. Early releases recorded none."""
        return self.forms[-1] if self.forms else None

    def finish_epoch(
        self, tokens: int, valid_perplexity: float, schedule: Schedule, last_rate: float
    ) -> bool:
        """Add the epoch to the curve, set the next one's rate, and return whether it is the best.

        `tokens` is the number in one epoch, and `last_rate` is the rate of its last step.
        """
        is_best = valid_perplexity < self.best_perplexity
        mean_bits = self.bits / tokens
        self.curve.append(
            {
                "epoch": self.epoch,
                "tokens": self.epoch * tokens,
                "learning_rate": last_rate,
                "train_perplexity": math.inf if mean_bits > _LARGEST_EXPONENT else 2**mean_bits,
                "valid_perplexity": valid_perplexity,
                "seconds": round(self.seconds, 1),
            }
        )
        self.window = 0
        self.bits = 0.0
        self.seconds = 0.0
        if is_best:
            self.best_epoch = len(self.curve)
            self.epochs_without_gain = 0
        else:
            self.epochs_without_gain += 1
        # torch's ReduceLROnPlateau needs a `torch.optim` optimiser, which the fused step is not.
        # It also multiplies by 1 / decay, which rounds differently unless that is a power of 2.
        is_plateau = self.epochs_without_gain == schedule.patience
        if is_plateau and OPTIMISERS[schedule.optimiser].follows_plateaus:
            self.rate /= schedule.decay
            self.epochs_without_gain = 0
        return is_best

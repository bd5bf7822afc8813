"""How far training has come, and the schedule that follows from it."""

import math
from dataclasses import dataclass, field

from simreader.core.model_specs import Schedule
from simreader.training.optimisers import OPTIMISERS


@dataclass
class Progress:
    rate: float
    window: int = 0  # the next one, within the epoch
    bits: float = 0.0  # summed over the epoch so far
    seconds: float = 0.0  # spent on the epoch so far
    epochs_without_gain: int = 0
    best_epoch: int = 0
    curve: list[dict[str, float]] = field(default_factory=list)  # one row for each finished epoch
    forms: list[str] = field(default_factory=list)  # of the step, in the order of their use

    @property
    def epoch(self) -> int:
        return len(self.curve) + 1

    @property
    def best_perplexity(self) -> float:
        return self.curve[self.best_epoch - 1]["valid_perplexity"] if self.best_epoch else math.inf

    def finish_epoch(self, tokens: int, perplexity: float, schedule: Schedule, rate: float) -> bool:
        """Log the epoch with its last rate, and set the next. Returns whether it is the best."""
        is_best = perplexity < self.best_perplexity
        mean = self.bits / tokens
        row = {"epoch": self.epoch, "tokens": self.epoch * tokens, "learning_rate": rate}
        row["train_perplexity"] = math.inf if mean > 1023 else 2**mean
        self.curve.append(row | {"valid_perplexity": perplexity, "seconds": round(self.seconds, 1)})
        self.window, self.bits, self.seconds = 0, 0.0, 0.0
        if is_best:
            self.best_epoch, self.epochs_without_gain = len(self.curve), 0
        else:
            self.epochs_without_gain += 1
        is_plateau = self.epochs_without_gain == schedule.patience
        if is_plateau and OPTIMISERS[schedule.optimiser].follows_plateaus:
            self.rate, self.epochs_without_gain = self.rate / schedule.decay, 0
        return is_best

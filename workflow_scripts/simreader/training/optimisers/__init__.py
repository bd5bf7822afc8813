"""The table of optimisers. It names their classes, so that planning loads no torch."""

from dataclasses import field

from simreader.core import Frozen
from simreader.core.specs import Option


class OptimiserRow(Frozen):
    optimiser: str  # its class, as `file:name` in this folder
    sentence: str  # for the methods. It can name the `options`, `decay` and `patience` in braces.
    rates: tuple[float, ...]  # that a search tries
    learning_rate: float | None = None  # in place of the architecture's default
    options: dict[str, Option] = field(default_factory=dict)
    follows_plateaus: bool = False  # `patience` and `decay` lower its rate


OPTIMISERS = {
    "sgd": OptimiserRow(
        "sgd:Sgd",
        "plain SGD, with its rate divided by {decay:g} after {patience} without gain",
        rates=(20.0, 2.0, 0.2, 0.02),
        follows_plateaus=True,
    ),
}

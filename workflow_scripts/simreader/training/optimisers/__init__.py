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
    "adamw": OptimiserRow(
        "adamw:AdamW",
        "AdamW (β {beta1:g} and {beta2:g}, weight decay {weight_decay:g}), with its rate rising "
        "over the first {warmup:.1%} of the steps and then following a cosine to 0",
        rates=(0.03, 0.01, 0.003, 0.001),
        learning_rate=0.003,
        options={
            "warmup": Option(
                0.05, "The share of all steps over which AdamW's rate rises.", below=1
            ),
            "weight_decay": Option(0.01, "AdamW's decay of the weight matrices."),
            "beta1": Option(0.9, "How much of its mean gradient AdamW keeps at a step.", below=1),
            "beta2": Option(0.999, "The same for the mean square.", below=1),
        },
    ),
}

"""The table of optimisers. It names their classes, so that planning loads no torch.

To add one, write a subclass of `base.Optimiser` in this folder, and give it a row in `OPTIMISERS`.
"""

from dataclasses import field

from simreader.core import Frozen
from simreader.core.specs import Option


class OptimiserRow(Frozen):
    """What planning, training and the report need to know of an optimiser."""

    optimiser: str  # its class, as `file:name` in this folder
    sentence: str  # for the methods. It can name the `options`, `decay` and `patience` in braces.
    rates: tuple[float, ...]  # that a search tries
    learning_rate: float | None = None  # in place of the architecture's default
    options: dict[str, Option] = field(default_factory=dict)
    follows_plateaus: bool = False  # `patience` and `decay` lower its rate


OPTIMISERS = {
    "sgd": OptimiserRow(
        optimiser="sgd:Sgd",
        sentence="plain SGD, with its rate divided by {decay:g} after {patience} without gain",
        rates=(20.0, 2.0, 0.2, 0.02),
        follows_plateaus=True,
    ),
    "adamw": OptimiserRow(
        optimiser="adamw:AdamW",
        sentence=(
            "AdamW (β {beta1:g} and {beta2:g}, weight decay {weight_decay:g}), with its rate "
            "rising over the first {warmup:.1%} of the steps and then following a cosine to 0"
        ),
        rates=(0.03, 0.01, 0.003, 0.001),
        learning_rate=0.003,
        options={
            "warmup": Option(
                default=0.05, about="The share of all steps over which AdamW's rate rises.", below=1
            ),
            "weight_decay": Option(default=0.01, about="AdamW's decay of the weight matrices."),
            "beta1": Option(
                default=0.9, about="How much of its mean gradient AdamW keeps at a step.", below=1
            ),
            "beta2": Option(default=0.999, about="The same for the mean square.", below=1),
        },
    ),
}

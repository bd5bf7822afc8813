"""The keys of experiments in which a model adapts at one rate."""

from typing import Annotated, Self

from pydantic import model_validator

from simreader.config.fields import Count, Listed, doc, expand, problem
from simreader.experiments import Adaptive
from simreader.experiments.base.schema import Rate

DEFAULT_RATES = [0.002, 0.02, 0.06, 0.2, 0.6, 2.0, 6.0, 20.0]
ANY_GROUP = "*"  # A `rate_text` that is a plain string is stored under this key.


class AtOneRate(Adaptive):
    """In experiments with these keys, each model adapts at one rate, which is given or chosen."""

    rate: Listed[Rate] = doc(
        DEFAULT_RATES,
        "The models adapt at this learning rate. If you give a list, "
        "[the best rate is chosen](scoring.md#choosing-the-rate) for each model.",
    )
    rate_text: Annotated[dict[str, str], expand(ANY_GROUP)] = doc(
        {},
        "With a list of rates, the best is chosen on this one of the study's `texts`. You can also "
        "name a text for each group of models. The default is the text that the model was trained "
        "on.",
    )
    rate_sentences: Count = doc(
        500,
        "To choose its rate, a model reads at most this many sentences of that text's validation "
        "part.",
    )

    @property
    def chooses_rate(self) -> bool:
        """Say whether there are several rates, from which a sweep chooses each model's."""
        return len(self.rate) > 1

    @property
    def rate_in_words(self) -> str:
        """Return what follows "at" in a sentence about adaptation, such as `rate 0.2`."""
        return "each model's own rate" if self.chooses_rate else f"rate {self.rate[0]:g}"

    def text_for(self, group: str) -> str | None:
        """Return the text on which this group's rates are chosen, if the study names one."""
        return self.rate_text.get(group, self.rate_text.get(ANY_GROUP))

    @model_validator(mode="after")
    def _text_needs_several_rates(self) -> Self:
        if self.rate_text and len(self.rate) == 1:
            raise problem("rate_text", "there is nothing to choose unless `rate` is a list")
        return self

"""The keys of experiments in which a model adapts at one rate."""

from typing import Annotated, Self

from pydantic import model_validator

from simreader.config.fields import Count, Listed, doc, expand, problem
from simreader.experiments import Adaptive
from simreader.experiments.base.schema import Rate

RATES = [0.002, 0.02, 0.06, 0.2, 0.6, 2.0, 6.0, 20.0]


class AtOneRate(Adaptive):
    rate: Listed[Rate] = doc(
        RATES,
        "The learning rate of adaptation. From a list, "
        "[the best is chosen](scoring.md#choosing-the-rate) for each model.",
    )
    rate_text: Annotated[dict[str, str], expand("*")] = doc(
        {},
        "With a list of rates: the one of the study's `texts` to choose on, or one for each group. "
        "By default, the text that the model was trained on.",
    )
    rate_sentences: Count = doc(500, "How many sentences of its validation part to read, at most.")

    @property
    def chooses_rate(self) -> bool:
        return len(self.rate) > 1

    @property
    def rate_in_words(self) -> str:
        return "each model's own rate" if self.chooses_rate else f"rate {self.rate[0]:g}"

    def text_for(self, group: str) -> str | None:
        return self.rate_text.get(group, self.rate_text.get("*"))

    @model_validator(mode="after")
    def _a_text_has_a_list(self) -> Self:
        if self.rate_text and len(self.rate) == 1:
            raise problem("rate_text", "there is nothing to choose unless `rate` is a list")
        return self

"""The keys of experiments in which a model adapts at one rate."""

from typing import Annotated, Self

from pydantic import model_validator

from simreader.experiments import Adaptive
from simreader.experiments.schema import Rate
from simreader.study.fields import Count, Listed, doc, expand, problem


class AtOneRate(Adaptive):
    rate: Listed[Rate] = doc(
        [20.0],
        "The learning rate of adaptation. From a list, "
        "[the best is chosen](method.md#choosing-the-rate) for each model.",
    )
    rate_text: Annotated[dict[str, str], expand("*")] = doc(
        {},
        "With a list of rates: the one of the study's `texts` to choose on, or one for each group.",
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
    def _a_list_has_a_text(self) -> Self:
        if self.chooses_rate and not self.rate_text:
            raise problem("rate", "a list needs a `rate_text` to choose on, apart from the test")
        if self.rate_text and not self.chooses_rate:
            raise problem("rate_text", "there is nothing to choose unless `rate` is a list")
        return self

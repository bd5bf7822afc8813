"""The keys of a separation."""

from typing import Self

from pydantic import model_validator

from simreader.config.fields import Listed, doc, problem
from simreader.experiments import BaseExperiment


class Separation(BaseExperiment):
    """A separation measures how far apart a model's hidden states lie in two languages."""

    texts: Listed[str] = doc(
        ...,
        "Name two of the study's `texts`, one in each language. The models that were trained on "
        "both languages read sentences from the test part of each.",
    )
    sentences: int = doc(1000, "A model reads at most this many sentences of each text.", ge=10)
    effects: Listed[str] | None = doc(
        None,
        "Name contrast experiments here to ask whether separation goes with their effects. Each "
        "model's mean effect in them is regressed on its separation.",
    )

    @model_validator(mode="after")
    def _has_two_texts(self) -> Self:
        if len(self.texts) != 2:
            raise problem("texts", "should be two texts")
        return self

"""The keys of a separation."""

from typing import Self

from pydantic import Field, model_validator

from simreader.config.fields import Listed, doc, problem
from simreader.experiments import BaseExperiment


class Separation(BaseExperiment):
    """How far apart a model's hidden states lie in two languages."""

    texts: Listed[str] = doc(
        ..., "Two of the study's `texts`. Models of both languages read their test parts."
    )
    sentences: int = Field(1000, ge=10, description="The most to read of each.")
    effects: Listed[str] | None = doc(
        None, "Contrast experiments, whose effects are set against the separation."
    )

    @model_validator(mode="after")
    def _two_texts(self) -> Self:
        if len(self.texts) != 2:
            raise problem("texts", "should be two texts")
        return self

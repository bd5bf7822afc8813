"""The keys of a reading-time experiment."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from simreader.experiments.schema import Measure
from simreader.experiments.sweep.schema import AtOneRate
from simreader.study.fields import Folded, Listed, Positive, Section, doc, expand, problem
from simreader.study.schema import Table


class Times(Table):
    """Reading times: columns `item`, `position`, `rt`, and optionally `reader`, `word`, `trial`."""

    alignment: Literal[2021, 2025] | None = doc(
        None, "Which alignment your own copy of Natural Stories has. By default 2025."
    )


class Exclusions(Section):
    """Which reading times are left out."""

    edges: bool = doc(True, "Those of each sentence's first and last word.")
    unknown: bool = doc(True, "Those of words that any of the models does not know.")
    skipped: bool = doc(True, "Times of 0, which mean that the word was skipped.")
    shorter_than: Positive | None = doc(None, "In milliseconds.")
    longer_than: Positive | None = doc(None, "In milliseconds.")


class ReadingTimes(AtOneRate):
    """Perplexity and regressions on reading times, with and without adaptation."""

    text: Annotated[Table, expand("path")] = doc(
        ...,
        "What was read: columns `item` and `sentence`, and optionally `condition`, "
        "`story` and `genre`.",
    )
    times: Annotated[Times, expand("path")] = doc(..., "How long it took.")
    measure: str = doc(
        "rt",
        "The column of times. For UCL `rt` is the first pass; it also has "
        "`RTfirstfix`, `RTrightbound` and `RTgopast`.",
    )
    alignment: Literal[2021, 2025] = doc(
        2025, "For Natural Stories. Both adaptation papers used that of 2021."
    )
    adapt: bool = doc(True, "`false` leaves out adaptation, with its predictors and perplexities.")
    context: Annotated[Literal["sentence", "passage"], Folded] = doc(
        "sentence",
        "With `passage`, each sentence is read after the earlier ones of its item, and "
        "adaptation takes a step after each item.",
    )
    order: Annotated[Literal["text", "reader"], Folded] = doc(
        "text",
        "Adapt through each story, or through each reader's own order of `trial`s.",
    )
    average: Annotated[Literal["tokens", "sentences"], Folded] = doc(
        "tokens",
        "What perplexity weights alike. neural-complexity 1.x takes sentences.",
    )
    predictors: Listed[Measure] = doc(
        ["surprisal"], "The [measures of each word](method.md#measures) in the default fits."
    )
    spillover: int = Field(0, ge=0, le=5, description="Add predictors for this many earlier words.")
    frequency: str | None = doc(
        None, "Add log frequency, counted in this one of the study's `texts`."
    )
    log_times: bool = doc(False, "Fit `log_rt`, the times' natural logarithm.")
    random_slopes: bool = doc(True, "Give each reader a slope for every predictor.")
    rows: Annotated[Literal["all", "development", "test"], Folded] = doc(
        "all", "Van Schijndel and Linzen's third or two thirds of the rows."
    )
    exclude: Exclusions = doc(Exclusions(), "Which times are left out.")

    @model_validator(mode="after")
    def _a_choice_is_used(self) -> Self:
        if self.chooses_rate and not self.adapt:
            raise problem("rate", "there is nothing to choose with `adapt: false`")
        return self

"""The keys of a reading-time experiment."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from simreader.experiments import schema
from simreader.experiments.schema import Measure, TimesTable, valid_formula, valid_term
from simreader.experiments.sweep.schema import AtOneRate
from simreader.study.fields import (
    Column,
    Folded,
    Language,
    Listed,
    Name,
    Section,
    doc,
    expand,
    problem,
)
from simreader.study.schema import Table


class Times(TimesTable):
    """Reading times: columns `item`, `position`, `rt`, and optionally `reader`, `word`, `trial`."""

    alignment: Literal[2021, 2025] | None = doc(
        None, "Which alignment your own copy of Natural Stories has. By default 2025."
    )


class TimeExclusions(schema.Exclusions):
    """Which reading times are left out. Each reason is counted in the report."""

    edges: bool = doc(True, "Those of each sentence's first and last word.")
    unknown: bool = doc(True, "Those of words that any of the models does not know.")
    skipped: bool = doc(
        True,
        "Times of 0, which mean that the word was skipped, and first-pass `measures` of words "
        "that were skipped in the first pass.",
    )


class Frequency(Table):
    """Where frequencies come from. Give one of `text`, `wordfreq` and `path`, or a text's name."""

    path: str = doc("", "Norms: a table with `word`, and `count` or `zipf`.")
    wordfreq: Language | None = doc(None, "Zipf values of this language, from wordfreq.")
    text: str | None = doc(None, "Counts in this one of the study's `texts`.")

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if sum(map(bool, (self.path, self.wordfreq, self.text))) != 1:
            raise ValueError("should have one of `text`, `wordfreq` and `path`")
        return self


def _fixed_only(formula: str) -> str:
    if "|" in formula:
        raise ValueError("should have no random effects: each reader gets an intercept anyway")
    return formula


class Compare(Section):
    """A [comparison of the models](statistics.md#comparing-models). `true` takes the defaults."""

    baseline: Annotated[str, AfterValidator(valid_formula), AfterValidator(_fixed_only)] | None = (
        doc(None, "The formula without the models. By default, the main fit's other terms.")
    )
    add: Listed[Annotated[str, AfterValidator(valid_term)]] | None = doc(
        None, "The terms that each model adds. By default, each measure with its spillover."
    )
    by: Listed[Column] | None = doc(None, "Compare apart, as for each of `measures` and `groups`.")
    shared: bool = doc(False, "Take only the words that all groups have times for.")
    match: Column | None = doc(
        None,
        "The column with the readers' first language, as a code or an English name. Tests whether "
        "[a model with that language](statistics.md#the-diagonal-test) predicts them better.",
    )
    snapshots: bool = doc(False, "Draw the gain against exposure, for models with `snapshots`.")
    beside: Listed[str] | None = doc(None, "Other experiments whose exposure is drawn with it.")

    @model_validator(mode="after")
    def _has_something_to_draw(self) -> Self:
        if self.beside and not self.snapshots:
            raise problem("beside", "it needs `snapshots: true`")
        return self


def _switch(value: Any) -> Any:
    return ({} if value else None) if isinstance(value, bool) else value


class ReadingTimes(AtOneRate):
    """Perplexity and regressions on reading times, with and without adaptation."""

    text: Annotated[Table, expand("path")] | None = doc(
        None,
        "What was read: columns `item` and `sentence`, and optionally `condition`, "
        "`story` and `genre`. By default it is put together from the times' column `word`.",
    )
    times: Annotated[Times, expand("path")] = doc(..., "How long it took.")
    measure: str = doc(
        "rt",
        "The column of times. For UCL `rt` is the first pass; it also has "
        "`RTfirstfix`, `RTrightbound` and `RTgopast`.",
    )
    measures: dict[Name, str] | Listed[str] | None = doc(
        None,
        "In its place, [several](materials.md#several-measures-and-groups): their columns, or "
        "a name of yours for each column.",
    )
    groups: Listed[Column] | None = doc(
        None, "Columns that sort readers into groups, fitted apart."
    )
    means: bool = doc(False, "Average each word's times over a group's readers, after `exclude`.")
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
    frequency: Annotated[Frequency, expand("text")] | None = doc(
        None, "Add log frequency, which is the same for every model."
    )
    log_times: bool = doc(False, "Fit `log_rt`, the times' natural logarithm.")
    random_slopes: bool = doc(True, "Give each reader a slope for every predictor.")
    rows: Annotated[Literal["all", "development", "test"], Folded] = doc(
        "all", "Van Schijndel and Linzen's third or two thirds of the rows."
    )
    exclude: TimeExclusions = doc(TimeExclusions(), "Which times are left out.")
    smooth: bool = doc(
        False, "Fit and draw a [smooth](statistics.md#smooths) of time on surprisal."
    )
    compare: Annotated[Compare | None, BeforeValidator(_switch)] = doc(
        None, "Pool, test and draw how well each model predicts the times."
    )

    @property
    def follows(self) -> list[str]:
        return (self.compare and self.compare.beside) or []

    @property
    def measure_columns(self) -> dict[str, str]:
        given = self.measures or {}
        return given if isinstance(given, dict) else {each: each for each in given}

    @model_validator(mode="after")
    def _a_choice_is_used(self) -> Self:
        if self.chooses_rate and not self.adapt:
            raise problem("rate", "there is nothing to choose with `adapt: false`")
        if self.measures and (self.measure != "rt" or "rt" in self.times.columns):
            raise problem("measures", "give either this or one column of times")
        if self.times.wide and (self.measures or self.measure != "rt"):
            raise problem("times", "with `wide`, its columns hold the one measure")
        return self

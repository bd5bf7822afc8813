"""The keys of a reading-time experiment."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from simreader.config.fields import (
    CaseInsensitive,
    Column,
    Language,
    Listed,
    Name,
    Section,
    doc,
    expand,
    problem,
)
from simreader.config.schema import Table
from simreader.experiments.base import schema
from simreader.experiments.base.rate_choice.schema import RATES, AtOneRate
from simreader.experiments.base.schema import Measure, TimesTable, valid_formula, valid_term
from simreader.scoring.measures import MEASURES
from simreader.stats.formula import Formula, LaggedTerm, columns_of_formula, columns_of_terms

SPILLOVER = 2  # earlier words in the default fit
MOST_SPILLOVER = 5


class Times(TimesTable):
    """Reading times: columns `item`, `position`, `rt`, and optionally `reader`, `word`, `trial`."""

    alignment: Literal[2021, 2025] | None = doc(
        None, "Which alignment your own copy of Natural Stories has. By default 2025."
    )


class TimeExclusions(schema.Exclusions):
    """Which reading times are left out. Each reason is counted in the report."""

    edges: bool = doc(True, "Those of each sentence's first and last word.")
    unknown: bool = doc(
        True, "Those of words that any network does not know, and for a baseline any model."
    )
    skipped: bool = doc(
        True,
        "Times of 0, which mean that the word was skipped, and first-pass measures of words "
        "that were skipped in the first pass.",
    )


class Frequency(Table):
    """Where frequencies come from: one of `text`, `wordfreq` and `path`, or a text's name."""

    path: str = doc("", "Norms: a table with `word`, and `count` or `zipf`.")
    wordfreq: Language | None = doc(None, "Zipf values of this language, from wordfreq.")
    text: str | None = doc(None, "Counts in this one of the study's `texts`.")

    @property
    def is_named(self) -> bool:
        return bool(self.path or self.wordfreq or self.text)

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if sum(map(bool, (self.path, self.wordfreq, self.text))) > 1:
            raise ValueError("should have one of `text`, `wordfreq` and `path`")
        return self


def _fixed_only(formula: str) -> str:
    if Formula(formula).has_random_effects:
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
        "In its place, [several](../how-to/reading-times.md#fit-several-measures-or-groups): their "
        "columns, or a name of yours for each column.",
    )
    groups: Listed[Column] | None = doc(
        None, "Columns that sort readers into groups, fitted apart."
    )
    means: bool = doc(False, "Average each word's times over a group's readers, after `exclude`.")
    alignment: Literal[2021, 2025] = doc(
        2025, "For Natural Stories. Both adaptation papers used that of 2021."
    )
    adapt: bool | None = doc(
        None,
        "Add adaptation, with its predictors and perplexities. By default, only if the experiment "
        "has one of its settings, such as `rate`, or a formula names `adaptive`.",
    )
    context: Annotated[Literal["sentence", "passage"], CaseInsensitive] = doc(
        "passage",
        "With `passage`, each sentence is read after the earlier ones of its item. With "
        "`sentence`, it is read alone.",
    )
    order: Annotated[Literal["text", "reader"], CaseInsensitive] = doc(
        "text",
        "Adapt through each story, or through each reader's own order of `trial`s.",
    )
    average: Annotated[Literal["tokens", "sentences"], CaseInsensitive] = doc(
        "tokens",
        "What perplexity weights alike. neural-complexity 1.x takes sentences.",
    )
    predictors: Listed[Measure] = doc(
        ["surprisal"], "The [measures of each word](scoring.md#measures) in the default fits."
    )
    spillover: int | None = Field(
        None,
        ge=0,
        le=MOST_SPILLOVER,
        description=f"Add predictors for this many earlier words. By default {SPILLOVER}, or with "
        "a main formula of yours as many as the formulas name.",
    )
    frequency: Annotated[Frequency | None, expand("text"), BeforeValidator(_switch)] = doc(
        Frequency(),
        "The source of log frequency, which is the same for every model, or `false`. By default, "
        "wordfreq in "
        "[the text's language](../how-to/reading-times.md#choose-the-word-frequencies).",
    )
    log_times: bool = doc(False, "Fit `log_rt`, the times' natural logarithm.")
    random_slopes: bool = doc(True, "Give each reader a slope for each of the models' measures.")
    rows: Annotated[Literal["all", "development", "test"], CaseInsensitive] = doc(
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

    @property
    def named_columns(self) -> set[str]:
        """The columns that the study's own formulas, tests and selections of rows name."""
        fits, compare = [self.fit, *self.fits.values()], self.compare or Compare()
        formulas = [fit.formula for fit in fits] + [compare.baseline]
        terms = [*(compare.add or ()), *(term for fit in fits for term in fit.test or ())]
        named = {column for formula in formulas for column in columns_of_formula(formula)}
        named.update(columns_of_terms(*terms))
        return named | {column for fit in fits for column in fit.where}

    @property
    def adapts(self) -> bool:
        if self.adapt is not None:
            return self.adapt
        is_named = any(re.match(r"adaptive(_|$)", column) for column in self.named_columns)
        return is_named or self.order == "reader"

    @property
    def chooses_rate(self) -> bool:
        return self.adapts and super().chooses_rate

    @property
    def earlier_words(self) -> int:
        """How many earlier words have predictors. A row that lacks one of them is left out."""
        if self.spillover is not None:
            return self.spillover
        predictors = ("length", "frequency", "adaptive", *MEASURES)
        named = [
            lag
            for predictor, lag in map(LaggedTerm.from_column, self.named_columns)
            if predictor.removeprefix("adaptive_") in predictors and lag <= MOST_SPILLOVER
        ]
        return max([0 if self.fit.formula else SPILLOVER, *named])

    @property
    def finds_language(self) -> bool:
        """Whether frequencies are needed, and the study does not say where they come from."""
        if self.frequency is None or self.frequency.is_named:
            return False
        predictors = {LaggedTerm.from_column(column).predictor for column in self.named_columns}
        return "frequency" in predictors or not self.fit.formula

    @property
    def has_fit_without_adaptive(self) -> bool:
        """Whether `fit-without-adaptive` stands for the main fit less its adaptive terms."""
        return self.adapts and (not self.fit.formula or "without-adaptive" in self.fits)

    @model_validator(mode="before")
    @classmethod
    def _a_setting_asks_for_adaptation(cls, content: Any) -> Any:
        settings = {"rate", "rate_text", "rate_sentences", "carry_gradients"}
        if isinstance(content, dict) and settings & content.keys():
            return {"adapt": True} | content
        return content

    @model_validator(mode="after")
    def _a_choice_is_used(self) -> Self:
        if len(self.rate) > 1 and self.rate != RATES and not self.adapts:
            raise problem("rate", "there is nothing to choose with `adapt: false`")
        if self.measures and (self.measure != "rt" or "rt" in self.times.columns):
            raise problem("measures", "give either this or one column of times")
        if self.times.wide and (self.measures or self.measure != "rt"):
            raise problem("times", "with `wide`, its columns hold the one measure")
        return self

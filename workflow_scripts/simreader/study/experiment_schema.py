"""The experiments of a study file: their keys, defaults and checks."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from simreader.study.effect import condition_weights
from simreader.study.fields import (
    Count,
    Folded,
    Language,
    Level,
    Listed,
    Name,
    Positive,
    Section,
    Seed,
    expand,
    problem,
)
from simreader.study.formula import formula_columns

Rate = Annotated[float, Field(ge=0)]
Unknown = Annotated[Literal["drop", "keep"], Folded]
_UNKNOWN = "What to do with an item that has an unknown word up to its last measured one."


def _valid_formula(formula: str) -> str:
    formula_columns(formula)
    return " ".join(formula.split())


def _valid_term(term: str) -> str:
    if formula_columns(f"1 ~ {term}") != term.split(":"):
        raise ValueError("should be a column, or an interaction such as `a:b`")
    return term


def _valid_effect(effect: str) -> str:
    condition_weights(effect)
    return effect


class Table(Section):
    """A CSV, TSV or xlsx file. A plain string is a registry name or a path."""

    path: str = Field(description="A name in the registry, or a path relative to the study file.")
    columns: dict[str, str] = Field(
        {}, description="Your names for our columns, as in `{item: ItemID}`."
    )
    sheet: str | None = Field(None, description="The sheet of a workbook, if several would do.")


class Stimuli(Table):
    """A table of items, for all models or for those that know one language."""

    language: Language | None = Field(
        None, description="Only models trained on this language read these items."
    )


class Fit(Section):
    """A mixed model, fitted by lme4 with lmerTest's p-values."""

    formula: Annotated[str, AfterValidator(_valid_formula)] | None = Field(
        None, description="An lme4 formula. See [the default](method.md#fits)."
    )
    by: Listed[str] | None = Field(
        None,
        description="Fit each combination of these columns apart. By default a contrast with a "
        "formula is fitted as a whole, and the other experiments model by model.",
    )
    where: dict[str, Listed[Level]] = Field({}, description="Fit only the rows with these values.")
    reference: dict[str, Level] = Field(
        {}, description="Reference levels. By default, the level that the study lists first."
    )
    reml: bool | None = Field(
        None, description="`false` fits by maximum likelihood, which reading times do by default."
    )
    test: Listed[Annotated[str, AfterValidator(_valid_term)]] | None = Field(
        None, description="Fixed effects to test by likelihood ratio, by leaving each out in turn."
    )


class People(Stimuli):
    """People's times at a contrast's region: columns `reader`, `item`, `condition` and `rt`."""

    language: Language | None = Field(None, description="The language that they read.")
    label: str = Field("people", description="Who they are, for the figure.")


class BaseExperiment(Section):
    """The keys that every experiment has."""

    models: Listed[str] = Field(description="Groups from `models`.")
    title: str | None = Field(None, description="For the figure. By default, the name.")
    fit: Fit = Field(Fit(), description="The main fit.")
    fits: dict[Name, Fit] = Field({}, description="Further fits, by name.")


class Contrast(BaseExperiment):
    """A difference between conditions in the surprisal of marked words."""

    type: Literal["contrast"] = Field(description="The kind of experiment.")
    stimuli: Listed[Annotated[Stimuli, expand("path")]] = Field(
        description="Columns `item`, `condition` and `sentence`, with the measured words in "
        "[brackets], and optionally a `context` that is read first. One table, or one for each "
        "language."
    )
    regions: Listed[Level] | None = Field(
        None, description="Names for a sentence's bracketed regions, in order. By default, numbers."
    )
    effect: Annotated[str, AfterValidator(_valid_effect)] = Field(
        description="A sum of conditions, such as `control - cognate` or `(a - b) - (c - d)`. "
        'Quote a name that has a hyphen or a space: `"non-cognate" - cognate`.'
    )
    unknown: Unknown = Field("drop", description=_UNKNOWN)
    frequency: bool = Field(
        False,
        description="Also fit and draw the effect against the measured words' "
        "[training frequency](method.md#frequency).",
    )
    snapshots: bool = Field(
        False, description="Also draw the effect against exposure, for models with `snapshots`."
    )
    people: Listed[Annotated[People, expand("path")]] | None = Field(
        None, description="Human reading times for the same contrast, to set beside the models."
    )
    people_fit: Fit = Field(Fit(), description="[Their fit](method.md#people).")

    @model_validator(mode="after")
    def _people_differ(self) -> Self:
        groups = [(each.label, each.language) for each in self.people or ()]
        if len(set(groups)) < len(groups):
            raise problem("people", "each table needs a `label` or `language` of its own")
        if groups and abs(sum(condition_weights(self.effect).values())) > 1e-9:
            raise problem("people", "the `effect` must be a difference between conditions")
        return self

    @model_validator(mode="after")
    def _one_table_a_language(self) -> Self:
        languages = [table.language for table in self.stimuli]
        if len(languages) > 1 and len(set(languages) - {None}) < len(languages):
            raise problem("stimuli", "each of several tables needs a `language` of its own")
        return self


class Times(Table):
    """Reading times: columns `item`, `position`, `rt`, and optionally `reader`, `word`, `trial`."""

    alignment: Literal[2021, 2025] | None = Field(
        None, description="Which alignment your own copy of Natural Stories has. By default 2025."
    )


class Exclusions(Section):
    """Which reading times are left out."""

    edges: bool = Field(True, description="Those of each sentence's first and last word.")
    unknown: bool = Field(True, description="Those of words that any of the models does not know.")
    skipped: bool = Field(True, description="Times of 0, which mean that the word was skipped.")
    shorter_than: Positive | None = Field(None, description="In milliseconds.")
    longer_than: Positive | None = Field(None, description="In milliseconds.")


class Adaptive(BaseExperiment):
    """The keys of experiments in which models learn as they read."""

    carry_gradients: bool = Field(
        False, description="Never clear gradients, like neural-complexity 1.x."
    )


class ReadingTimes(Adaptive):
    """Perplexity and regressions on reading times, with and without adaptation."""

    type: Literal["reading_times"] = Field(description="The kind of experiment.")
    text: Annotated[Table, expand("path")] = Field(
        description="What was read: columns `item` and `sentence`, and optionally `condition`, "
        "`story` and `genre`."
    )
    times: Annotated[Times, expand("path")] = Field(description="How long it took.")
    measure: str = Field(
        "rt",
        description="The column of times. For UCL `rt` is the first pass; it also has "
        "`RTfirstfix`, `RTrightbound` and `RTgopast`.",
    )
    alignment: Literal[2021, 2025] = Field(
        2025, description="For Natural Stories. Both adaptation papers used that of 2021."
    )
    rate: Rate = Field(20.0, description="The learning rate of adaptation.")
    order: Annotated[Literal["text", "reader"], Folded] = Field(
        "text",
        description="Adapt through each story, or through each reader's own order of `trial`s.",
    )
    average: Annotated[Literal["tokens", "sentences"], Folded] = Field(
        "tokens",
        description="What perplexity weights alike. neural-complexity 1.x takes sentences.",
    )
    spillover: int = Field(0, ge=0, le=5, description="Add predictors for this many earlier words.")
    frequency: str | None = Field(
        None, description="Add log frequency, counted in this one of the study's `texts`."
    )
    log_times: bool = Field(False, description="Fit `log_rt`, the times' natural logarithm.")
    random_slopes: bool = Field(True, description="Give each reader a slope for every predictor.")
    rows: Annotated[Literal["all", "development", "test"], Folded] = Field(
        "all", description="Van Schijndel and Linzen's third or two thirds of the rows."
    )
    exclude: Exclusions = Field(Exclusions(), description="Which times are left out.")


def _two_conditions(names: list[str]) -> list[str]:
    if len({name.casefold() for name in names}) != 2 or len(names) != 2:
        raise ValueError("should be two different conditions")
    return [name.casefold() for name in names]


Pair = Annotated[list[Level], AfterValidator(_two_conditions)]


class TrialOrder(Adaptive):
    """How a garden-path effect changes as a model reads through a list."""

    type: Literal["trial_order"] = Field(description="The kind of experiment.")
    stimuli: Annotated[Table, expand("path")] = Field(
        description="Columns `item`, `condition` and `sentence`, with the disambiguating word in "
        "[brackets], and `filler` as the fillers' condition. With a column `list`, the lists are "
        "taken as they are, in the order of a column `trial` or else of the rows."
    )
    conditions: Pair = Field(
        ["ambiguous", "unambiguous"], description="The penalty is the first minus the second."
    )
    rate: Rate = Field(20.0, description="The learning rate of adaptation.")
    region: Count = Field(3, description="Words to average over, from the first in brackets on.")
    orders: Count = Field(
        4, description="Each order makes four lists: two assignments of conditions, two directions."
    )
    seed: Seed = Field(1, description="Decides the orders.")
    unknown: Unknown = Field("drop", description=_UNKNOWN)


class Priming(Adaptive):
    """What adapting to one structure does to sentences that share its words or its syntax."""

    type: Literal["priming"] = Field(description="The kind of experiment.")
    stimuli: Annotated[Stimuli, expand("path")] = Field(
        description="Columns `item`, `condition`, `sentence` and `pool`. Items of the pool `prime` "
        "are adapted to. Those of the pool `test` share no content words with them."
    )
    targets: Annotated[Stimuli, expand("path")] | None = Field(
        None,
        description="Such a table in another language, whose pool `test` is read after the same "
        "primes.",
    )
    conditions: Pair = Field(
        ["double_object", "prepositional"],
        description="The two structures. Each is primed in turn.",
    )
    fillers: Annotated[dict[str, str], expand("*")] = Field(
        description="The one of the study's `texts` that fillers come from, or one for each group."
    )
    primes: Count = Field(100, description="Sentences to adapt to, and in each test set.")
    filler_sentences: int = Field(1000, ge=0, description="Fillers that they are shuffled into.")
    rates: Listed[Rate] = Field(
        [0.002, 0.02, 0.2, 2.0, 20.0, 200.0], description="Learning rates. 0 is always added."
    )
    samples: Count = Field(10, description="Times to draw the sentences anew.")
    seed: Seed = Field(1, description="Decides the samples.")


class Suites(BaseExperiment):
    """SyntaxGym suites and BLiMP's minimal pairs, as they are published."""

    type: Literal["suites"] = Field(description="The kind of experiment.")
    suites: Listed[str] = Field(description="Names in the registry, or files, folders or archives.")
    items: Count | None = Field(None, description="Take only each suite's first items.")
    unknown: Unknown = Field(
        "keep", description="What to do with an item that has an unknown word."
    )


class Separation(BaseExperiment):
    """How far apart a model's hidden states lie in two languages."""

    type: Literal["separation"] = Field(description="The kind of experiment.")
    texts: Listed[str] = Field(
        description="Two of the study's `texts`. Models of both languages read their test parts."
    )
    sentences: int = Field(1000, ge=10, description="The most to read of each.")
    effects: Listed[str] | None = Field(
        None, description="Contrast experiments, whose effects are set against the separation."
    )

    @model_validator(mode="after")
    def _two_texts(self) -> Self:
        if len(self.texts) != 2:
            raise problem("texts", "should be two texts")
        return self


def _fold_type(content: Any) -> Any:
    if isinstance(content, dict) and isinstance(content.get("type"), str):
        return content | {"type": content["type"].lower()}
    return content


Experiment = Annotated[
    Contrast | ReadingTimes | TrialOrder | Priming | Suites | Separation,
    Field(discriminator="type"),
    BeforeValidator(_fold_type),
]

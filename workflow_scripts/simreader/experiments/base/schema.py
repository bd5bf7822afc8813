"""The keys of the study file that kinds of experiment share."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from simreader.config.fields import (
    CaseInsensitive,
    Column,
    Count,
    Language,
    Level,
    Listed,
    Name,
    Positive,
    Section,
    doc,
    expand,
    problem,
)
from simreader.config.figure_settings import Figures
from simreader.config.schema import Table
from simreader.core.contrast_expression import condition_weights
from simreader.core.prose import counted, listed
from simreader.core.specs import Trimming
from simreader.scoring.measures import MEASURES
from simreader.stats.formula import Formula, columns_of_terms
from simreader.stats.specs import FAMILIES


def valid_formula(formula: str) -> str:
    """Check an lme4 formula, and return it on one line with single spaces."""
    Formula(formula).check()
    return " ".join(formula.split())


def valid_term(term: str) -> str:
    """Check that a term is a column or an interaction of columns, and return it."""
    if columns_of_terms(term) != term.split(":"):
        raise ValueError("should be a column, or an interaction such as `a:b`")
    return term


def _valid_differences(differences: dict[str, str]) -> dict[str, str]:
    for name, expression in differences.items():
        total_weight = sum(condition_weights(expression).values())
        if abs(total_weight) > 1e-9:
            raise ValueError(f"'{name}' should be a difference between levels, such as `a - b`")
    return differences


def _two_conditions(names: list[str]) -> list[str]:
    conditions = [name.casefold() for name in names]
    if len(conditions) != 2 or conditions[0] == conditions[1]:
        raise ValueError("should be two different conditions")
    return conditions


# A kind's schema can use these types for its own keys.
Rate = Annotated[float, Field(ge=0)]
ConditionPair = Annotated[list[Level], AfterValidator(_two_conditions)]
Measure = Annotated[Literal[*MEASURES], CaseInsensitive]  # type: ignore[valid-type]
UnknownWordPolicy = Annotated[
    Literal["drop", "keep"],
    CaseInsensitive,
    Field(
        description="This says whether an item is dropped or kept if a model does not know one of "
        "its words, up to the last word that is measured."
    ),
]
MEASURE_FIELD = doc("surprisal", "This [measure](scoring.md#measures) is taken of each word.")

_Adjustment = Annotated[Literal["holm", "bonferroni", "tukey", "fdr", "none"], CaseInsensitive]
_CodingScheme = Annotated[Literal["treatment", "sum", "helmert", "successive"], CaseInsensitive]
_Differences = Annotated[dict[Name, str], Field(min_length=1), AfterValidator(_valid_differences)]
_Family = Annotated[Literal[*FAMILIES], CaseInsensitive]  # type: ignore[valid-type]
_Link = Annotated[Literal["identity", "log", "logit", "probit", "inverse"], CaseInsensitive]


class Stimuli(Table):
    """A table of items is read by all models, or by those that know one language."""

    language: Language | None = doc(
        None, "Only models that were trained on this language read these items."
    )


class Contrasts(Section):
    """A fit's contrasts are differences between a factor's levels, tested with emmeans.

    A plain string is taken as `of`.
    """

    of: Listed[str] = doc(
        ...,
        "The levels of this factor are compared. With several factors, their combinations are.",
    )
    by: Listed[str] | None = doc(
        None, "The comparisons are made separately at each level of these factors."
    )
    method: Annotated[Literal["pairwise", "consecutive", "reference"], CaseInsensitive] = doc(
        "pairwise",
        "`pairwise` compares all pairs of levels, `consecutive` compares each level with the one "
        "before it, and `reference` compares each level with the first.",
    )
    adjust: _Adjustment = doc(
        "holm",
        "The p-values are [adjusted for multiple tests](statistics.md#contrasts) by this method.",
    )


class Fit(Section):
    """A fit is a mixed-effects model, which lme4 fits and lmerTest gives p-values for."""

    formula: Annotated[str, AfterValidator(valid_formula)] | None = doc(
        None,
        "This formula is fitted, in lme4's notation. Each kind of experiment has "
        "[a default](experiments.md).",
    )
    by: Listed[str] | None = doc(
        None,
        "A separate fit is made for each combination of these columns' values. By default, a "
        "contrast with a formula of yours is fitted as a whole. The other experiments are fitted "
        "model by model, and the fits are [pooled over seeds](fits.md#pooling-over-seeds) unless "
        "this key names `model`.",
    )
    where: dict[str, Listed[Level]] = doc(
        {}, "Only the rows with these values are fitted, as in `{corpus: english}`."
    )
    reference: dict[str, Level] = doc(
        {},
        "Each of these factors gets the given reference level. By default, a factor's reference "
        "is the level that the study lists first.",
    )
    reml: bool | None = doc(
        None,
        "With `true` the fit is by restricted maximum likelihood (REML), and with `false` by "
        "maximum likelihood. Reading times are fitted by maximum likelihood by default.",
    )
    engine: Annotated[Literal["auto", "lme4", "crossproducts"], CaseInsensitive] = doc(
        "auto",
        "This method [finds the best estimates](fits.md#large-fits). `auto` uses `crossproducts` "
        "from 5,000 rows on, and `lme4` below that.",
    )
    test: Listed[Annotated[str, AfterValidator(valid_term)]] | None = doc(
        None,
        "Each of these fixed effects gets a likelihood-ratio test, against a fit without it.",
    )
    family: _Family | None = doc(
        None,
        "The response is taken to have this [distribution](statistics.md#families). The default "
        "is `gaussian`, but it is `binomial` for a response of 0s and 1s in reading times and "
        "suites.",
    )
    link: _Link | None = doc(
        None, "The fit uses this link function. The default is the family's usual one, as in R."
    )
    coding: dict[str, _CodingScheme | _Differences] = doc(
        {},
        "Each of these factors gets the given [contrast coding](statistics.md#coding). In the "
        "place of a scheme's name, you can give named differences between its levels.",
    )
    levels: dict[str, Listed[Level]] = doc(
        {}, "The levels of each of these factors are put in the given order."
    )
    contrasts: Listed[Annotated[Contrasts, expand("of")]] | None = doc(
        None, "These pairwise or simple contrasts are tested after the fit."
    )
    residuals: bool | None = doc(
        None,
        "With `true`, a figure shows the fit's residuals. What you choose for the main fit holds "
        "for the other fits too.",
    )

    def describe_codings(self) -> list[str]:
        """Return a sentence for the report's methods on each coding that the study has chosen."""
        sentences = []
        for column, coding in self.coding.items():
            if isinstance(coding, str):
                sentences.append(f"`{column}` had {coding} coding.")
            else:
                definitions = listed(f"{name} = {levels}" for name, levels in coding.items())
                sentences.append(f"`{column}` had the contrasts {definitions}.")
        return sentences

    @model_validator(mode="after")
    def _link_suits_family(self) -> Self:
        family = self.family or "gaussian"
        if self.link and self.link not in FAMILIES[family]:
            raise problem("link", f"the family {family} takes {' or '.join(FAMILIES[family])}")
        return self

    @model_validator(mode="after")
    def _no_factor_has_two_references(self) -> Self:
        if factors := [factor for factor in self.levels if factor in self.reference]:
            message = f"`{factors[0]}` has a `reference` too. Its first level is that"
            raise problem("levels", message)
        return self


class Figure(Figures):
    """An experiment can change its own figures.

    Whatever they leave out is taken from the study's `figures`.
    """

    x: Column | None = doc(None, "In a contrast's figure, this column is on the horizontal axis.")
    colour: Column | None = doc(
        None, "In a contrast's figure, each value of this column gets its own colour."
    )
    panels: list[Column] | Column | None = doc(
        None,
        "In the figure of a contrast or a trial-order experiment, each value of these columns gets "
        "its own panel.",
    )


class Planted(Section):
    """A planted effect is one that was built into generated data.

    The report shows it beside the effect that was found.
    """

    value: float | Literal["positive", "negative"] = doc(
        ..., "This is the size of the true effect, or just its sign."
    )
    within: float = doc(
        0.0,
        "The true size may be this far from `value`, as when a text is only a sample of its "
        "grammar. The effect is recovered if its interval comes that near.",
        ge=0,
    )
    where: dict[str, Level] = doc(
        {},
        "It applies to the estimates that have these values. If several planted effects apply to "
        "one estimate, the last of them counts.",
    )
    note: str = doc("", "The report adds this remark to its findings.")


class LeadIn(Section):
    """A lead-in is text that the models [read before each item](scoring.md#a-lead-in).

    A plain string is taken as `path`.
    """

    path: str | None = doc(
        None,
        "The lead-in is this plain-text file, such as the instructions that people were given.",
    )
    text: str | None = doc(
        None, "In the place of a file, the lead-in comes from this one of the study's `texts`."
    )
    sentences: Count = doc(
        20, "This many consecutive sentences are taken from the validation part of that text."
    )
    tries: int = doc(
        1,
        "This many stretches of the text are tried. Each model keeps the one after which it best "
        "predicts other sentences of that text.",
        ge=1,
        le=1000,
    )

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if bool(self.path) == bool(self.text):
            raise ValueError("should have either a `path` or a `text`")
        return self


class BaseExperiment(Section):
    """Every experiment has these keys, and a kind's schema adds its own in a subclass."""

    type: str
    models: Listed[str] = doc(..., "These groups from the study's `models` take part.")
    title: str | None = doc(
        None, "The experiment's figures have this title. The default is the experiment's name."
    )
    language: Language | None = doc(
        None,
        "The materials are in this language, so the [competence check](competence.md) tests the "
        "models in it. The default is the language of the `stimuli`, or else every language that "
        "a model was trained on.",
    )
    lead_in: Annotated[LeadIn, expand("path")] | None = doc(
        None, "The models read this text before each item."
    )
    fit: Fit = doc(Fit(), "These settings change the experiment's main statistical model.")
    fits: dict[Name, Fit] = doc({}, "These further fits are made, under names of your choice.")
    figure: Figure = doc(Figure(), "These settings change how the experiment's figures look.")
    planted: Listed[Planted] | None = doc(
        None, "If the data are generated, these are the effects that were built into them."
    )

    @property
    def follows(self) -> list[str]:
        """Return the experiments of the same kind whose tables it reads, to be planned first."""
        return []

    @property
    def tested_languages(self) -> list[str | None]:
        """Return the languages of its materials, with None for any that the study does not give."""
        return [self.language]


class Adaptive(BaseExperiment):
    """Experiments in which models learn as they read have these keys."""

    carry_gradients: bool = doc(
        False,
        "With `true`, gradients are never cleared and so add up from sentence to sentence, as in "
        "neural-complexity 1.x.",
    )


class Exclusions(Section):
    """Exclusions say which of people's times are left out.

    The report counts the times that each reason removes.
    """

    impossible: bool = doc(
        True,
        "Times that [no reading can have taken](../how-to/reading-times.md#impossible-times) are "
        "left out.",
    )
    shorter_than: Positive | None = doc(
        None,
        "Times under this many milliseconds are left out. This replaces the lower limit of "
        "`impossible`.",
    )
    longer_than: Positive | None = doc(
        None,
        "Times over this many milliseconds are left out. This replaces the upper limit of "
        "`impossible`.",
    )
    deviations: Positive | None = doc(
        None,
        "Times that lie more than this many standard deviations from their reader's mean are left "
        "out.",
    )
    readers: Listed[Level] | None = doc(None, "All times of these readers are left out.")
    accuracy: float | None = doc(
        None,
        "Readers are left out if their share of right answers, which are the 1s in the column "
        "`correct`, is below this.",
        gt=0,
        le=1,
    )
    below: dict[Column, float] = doc(
        {},
        "Readers are left out if their value in one of these columns is below the given one, as in "
        "`{lextale: 60}`. A reader without a value stays.",
    )
    above: dict[Column, float] = doc(
        {}, "Readers are left out if their value is above the given one, as in `{age: 40}`."
    )
    items: Listed[Level] | None = doc(None, "All times of these items are left out.")
    item_accuracy: float | None = doc(
        None,
        "Items are left out if the remaining readers' share of right answers is below this.",
        gt=0,
        le=1,
    )
    wrong: bool = doc(
        False, "Trials with a wrong answer, which is a 0 in the column `correct`, are left out."
    )

    def trimming(self) -> Trimming:
        """Return these settings in the form that a job's spec holds."""
        return Trimming(
            shorter_than=self.shorter_than,
            longer_than=self.longer_than,
            deviations=self.deviations,
            readers=tuple(self.readers or ()),
            accuracy=self.accuracy,
            wrong=self.wrong,
            impossible=self.impossible,
            items=tuple(self.items or ()),
            item_accuracy=self.item_accuracy,
            below=tuple(sorted(self.below.items())),
            above=tuple(sorted(self.above.items())),
        )

    def reasons(self) -> list[str]:
        """List what is left out, in words for the report's methods, which never name a reader."""
        reasons = []
        if self.readers:
            readers = counted(len(self.readers), "reader")
            reasons.append(f"the times of {readers} whom the study names")
        if self.accuracy:
            reasons.append(f"readers with under {self.accuracy:.0%} right answers")
        for column, limit in self.below.items():
            reasons.append(f"readers with “{column}” under {limit:g}")
        for column, limit in self.above.items():
            reasons.append(f"readers with “{column}” over {limit:g}")
        if self.items:
            reasons.append(f"{'items' if len(self.items) > 1 else 'item'} {listed(self.items)}")
        if self.item_accuracy:
            reasons.append(f"items with under {self.item_accuracy:.0%} right answers")
        if self.wrong:
            reasons.append("trials with a wrong answer")
        if self.impossible and not (self.shorter_than and self.longer_than):
            reasons.append("impossibly short or long times")
        if self.shorter_than:
            reasons.append(f"times under {self.shorter_than:g} ms")
        if self.longer_than:
            reasons.append(f"times over {self.longer_than:g} ms")
        if self.deviations:
            reasons.append(f"times over {self.deviations:g} SD from their reader's mean")
        return reasons

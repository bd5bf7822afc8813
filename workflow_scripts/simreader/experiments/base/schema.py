"""The keys that kinds of experiment share."""

from dataclasses import replace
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
from simreader.core.prose import counted
from simreader.core.specs import Arrangement, Trimming
from simreader.scoring.measures import MEASURES
from simreader.stats.formula import Formula, columns_of_terms
from simreader.stats.specs import FAMILIES

Rate = Annotated[float, Field(ge=0)]
_UNKNOWN = "What to do with an item that has an unknown word up to its last measured one."
Unknown = Annotated[Literal["drop", "keep"], CaseInsensitive, Field(description=_UNKNOWN)]


def valid_formula(formula: str) -> str:
    Formula(formula).check()
    return " ".join(formula.split())


def valid_term(term: str) -> str:
    if columns_of_terms(term) != term.split(":"):
        raise ValueError("should be a column, or an interaction such as `a:b`")
    return term


Measure = Annotated[Literal[*MEASURES], CaseInsensitive]  # type: ignore[valid-type]
MEASURE = doc("surprisal", "The [measure of each word](scoring.md#measures).")


class Stimuli(Table):
    """A table of items, for all models or for those that know one language."""

    language: Language | None = doc(None, "Only models trained on this language read these items.")


class Contrasts(Section):
    """Differences between a factor's levels, by emmeans. A plain string is `of`."""

    of: Listed[str] = doc(..., "The factor, or several whose combinations are compared.")
    by: Listed[str] | None = doc(None, "Compare them at each level of these factors.")
    method: Annotated[Literal["pairwise", "consecutive", "reference"], CaseInsensitive] = doc(
        "pairwise", "All pairs, each level and the one before, or each level and the first."
    )
    adjust: Annotated[Literal["holm", "bonferroni", "tukey", "fdr", "none"], CaseInsensitive] = doc(
        "holm", "The [adjustment for multiple tests](statistics.md#contrasts)."
    )


def _valid_weights(contrasts: dict[str, str]) -> dict[str, str]:
    for name, effect in contrasts.items():
        if abs(sum(condition_weights(effect).values())) > 1e-9:
            raise ValueError(f"'{name}' should be a difference between levels, such as `a - b`")
    return contrasts


_Scheme = Annotated[Literal["treatment", "sum", "helmert", "successive"], CaseInsensitive]
_Weights = Annotated[dict[Name, str], Field(min_length=1), AfterValidator(_valid_weights)]


class Fit(Section):
    """A mixed model, fitted by lme4 with lmerTest's p-values."""

    formula: Annotated[str, AfterValidator(valid_formula)] | None = doc(
        None, "An lme4 formula. See [the default](experiments.md)."
    )
    by: Listed[str] | None = doc(
        None,
        "Fit each combination of these columns apart. By default a contrast with a "
        "formula is fitted as a whole. The other experiments are fitted model by model, and "
        "[pooled over seeds](fits.md#pooling-over-seeds) unless this names `model`.",
    )
    where: dict[str, Listed[Level]] = doc({}, "Fit only the rows with these values.")
    reference: dict[str, Level] = doc(
        {}, "Reference levels. By default, the level that the study lists first."
    )
    reml: bool | None = doc(
        None, "`false` fits by maximum likelihood, which reading times do by default."
    )
    engine: Annotated[Literal["auto", "lme4", "crossproducts"], CaseInsensitive] = doc(
        "auto",
        "What [finds the optimum](fits.md#large-fits). "
        "`auto` takes cross-products from 5,000 rows on.",
    )
    test: Listed[Annotated[str, AfterValidator(valid_term)]] | None = doc(
        None, "Fixed effects to test by likelihood ratio, by leaving each out in turn."
    )
    family: Annotated[Literal[*FAMILIES], CaseInsensitive] | None = doc(  # type: ignore[valid-type]
        None,
        "The [distribution of the response](statistics.md#families). By default `gaussian`, but "
        "`binomial` for 0s and 1s in reading times and suites.",
    )
    link: (
        Annotated[Literal["identity", "log", "logit", "probit", "inverse"], CaseInsensitive] | None
    ) = doc(None, "By default the family's usual one, as in R.")
    coding: dict[str, _Scheme | _Weights] = doc(
        {}, "Each factor's [coding](statistics.md#coding), or named differences of your own."
    )
    levels: dict[str, Listed[Level]] = doc({}, "The order of a factor's levels.")
    contrasts: Listed[Annotated[Contrasts, expand("of")]] | None = doc(
        None, "Pairwise and simple contrasts."
    )
    residuals: bool | None = doc(
        None, "Draw the residuals. The main fit's choice holds for the other fits too."
    )

    @model_validator(mode="after")
    def _settings_agree(self) -> Self:
        if self.link and self.link not in FAMILIES[self.family or "gaussian"]:
            links = " or ".join(FAMILIES[self.family or "gaussian"])
            raise problem("link", f"the family {self.family or 'gaussian'} takes {links}")
        for name in self.levels.keys() & self.reference.keys():
            raise problem("levels", f"`{name}` has a `reference` too. Its first level is that")
        return self


class Figure(Figures):
    """One experiment's figures. What it leaves out is taken from the study's `figures`."""

    x: Column | None = doc(None, "For a contrast: the column on the horizontal axis.")
    colour: Column | None = doc(None, "For a contrast: the column whose values get a colour each.")
    panels: list[Column] | Column | None = doc(
        None, "For a contrast or a trial order: the columns whose values get a panel each."
    )


class Planted(Section):
    """What was built into generated data. The report shows it beside the effect that was found."""

    value: float | Literal["positive", "negative"] = doc(..., "The true effect, or its sign.")
    where: dict[str, Level] = doc({}, "Which estimates it is of. The last entry that fits counts.")
    note: str = doc("", "A remark on it.")


class LeadIn(Section):
    """Text that is [read before each item](scoring.md#a-lead-in). A plain string is `path`."""

    path: str | None = doc(None, "A plain-text file, such as the instructions that people got.")
    text: str | None = doc(None, "In its place, one of the study's `texts`.")
    sentences: Count = doc(
        20, "How many sentences in a row to take of that text's validation part."
    )
    tries: int = doc(
        1,
        "Try this many stretches of it, and keep for each model the one after which it predicts "
        "other sentences of that text best.",
        ge=1,
        le=1000,
    )

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if bool(self.path) == bool(self.text):
            raise ValueError("should have either a `path` or a `text`")
        return self


class BaseExperiment(Section):
    """The keys that every experiment has."""

    type: str
    models: Listed[str] = doc(..., "Groups from `models`.")
    title: str | None = doc(None, "For the figure. By default, the name.")
    language: Language | None = doc(
        None,
        "The language of its materials, for the [competence check](competence.md)"
        ". By default that of its `stimuli`, or else every language that a model was trained on.",
    )
    lead_in: Annotated[LeadIn, expand("path")] | None = doc(
        None, "What the models read before each item."
    )
    fit: Fit = doc(Fit(), "The main fit.")
    fits: dict[Name, Fit] = doc({}, "Further fits, by name.")
    figure: Figure = doc(Figure(), "How its figures look.")
    planted: Listed[Planted] | None = doc(None, "The known answers, if its data are generated.")

    @property
    def follows(self) -> list[str]:
        """The experiments of its own kind whose tables it reads."""
        return []

    @property
    def tested_languages(self) -> list[str | None]:
        """The languages of its materials, with None for any that the study does not give."""
        return [self.language]


class Adaptive(BaseExperiment):
    """The keys of experiments in which models learn as they read."""

    carry_gradients: bool = doc(False, "Never clear gradients, like neural-complexity 1.x.")


def _two_conditions(names: list[str]) -> list[str]:
    if len({name.casefold() for name in names}) != 2 or len(names) != 2:
        raise ValueError("should be two different conditions")
    return [name.casefold() for name in names]


Pair = Annotated[list[Level], AfterValidator(_two_conditions)]


class TimesTable(Table):
    """A table of people's times."""

    wide: Listed[str] | None = doc(
        None,
        "If a trial is one row: the columns of its times, in order, or a pattern such as `RT#`.",
    )

    def arrangement(self) -> Arrangement:
        return replace(super().arrangement(), wide=tuple(self.wide or ()))


class Exclusions(Section):
    """Which of people's times are left out. Each reason is counted in the report."""

    impossible: bool = doc(
        True, "Times that [no reading can have taken](../how-to/reading-times.md#impossible-times)."
    )
    shorter_than: Positive | None = doc(None, "In milliseconds. It replaces that lower limit.")
    longer_than: Positive | None = doc(None, "In milliseconds. It replaces that upper limit.")
    deviations: Positive | None = doc(
        None, "Times that lie more than this many standard deviations from their reader's mean."
    )
    readers: Listed[Level] | None = doc(None, "These readers.")
    accuracy: float | None = doc(
        None, "Readers with a smaller share of 1s in the column `correct`.", gt=0, le=1
    )
    wrong: bool = doc(False, "Trials with a 0 in the column `correct`.")

    def trimming(self) -> Trimming:
        return Trimming(
            shorter_than=self.shorter_than,
            longer_than=self.longer_than,
            deviations=self.deviations,
            readers=tuple(self.readers or ()),
            accuracy=self.accuracy,
            wrong=self.wrong,
            impossible=self.impossible,
        )

    def reasons(self) -> list[str]:
        """For the methods, which never name a reader."""
        named = counted(len(self.readers or ()), "reader")
        reasons = {
            f"the times of {named} whom the study names": self.readers,
            f"readers with under {self.accuracy or 0:.0%} right answers": self.accuracy,
            "trials with a wrong answer": self.wrong,
            "impossibly short or long times": self.impossible
            and not (self.shorter_than and self.longer_than),
            f"times under {self.shorter_than or 0:g} ms": self.shorter_than,
            f"times over {self.longer_than or 0:g} ms": self.longer_than,
            f"times over {self.deviations or 0:g} SD from their reader's mean": self.deviations,
        }
        return [reason for reason, is_used in reasons.items() if is_used]

"""The keys of a reading-time experiment."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, model_validator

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
from simreader.config.table_keys import TimesTable
from simreader.experiments.base import schema
from simreader.experiments.base.rate_choice.schema import DEFAULT_RATES, AtOneRate
from simreader.experiments.base.schema import Measure, valid_formula, valid_term
from simreader.scoring.measures import MEASURES
from simreader.stats.formula import Formula, LaggedTerm, columns_of_formula, columns_of_terms

from .column_names import ADAPTIVE_MEASURES, is_adaptive

DEFAULT_SPILLOVER = 2  # earlier words
MAX_SPILLOVER = 5
_PREDICTORS_WITH_SPILLOVER = ("length", "frequency", *MEASURES, *ADAPTIVE_MEASURES)
_KEYS_OF_ADAPTATION = {"rate", "rate_text", "rate_sentences", "carry_gradients"}


class Times(TimesTable):
    """A table of reading times has a row for each time.

    It needs the columns `item`, `position` and `rt`, and may have `reader`, `word` and `trial`.
    """

    alignment: Literal[2021, 2025] | None = doc(
        None,
        "If this is your own copy of Natural Stories, say which release's alignment of times with "
        "words it has. The default is that of 2025.",
    )
    readers: Annotated[Table, expand("path")] | None = doc(
        None,
        "This table has a row for each reader, with a column `reader` and others such as "
        "proficiency. Formulas, `groups` and `exclude` can name those columns.",
    )


class TimeExclusions(schema.Exclusions):
    """These keys say which reading times are left out. The report counts each reason."""

    edges: bool = doc(True, "Leave out the times of each sentence's first and last word.")
    unknown: bool = doc(
        True,
        "Leave out the times of words that any of the networks does not know. The fit of a "
        "baseline, such as an n-gram model, leaves out the words that any model does not know.",
    )
    skipped: bool = doc(
        True,
        "Leave out times of 0, which mean that the word was skipped, and first-pass measures of "
        "words that were skipped in the first pass.",
    )


class Frequency(Table):
    """Word frequencies come from one of `text`, `wordfreq` and `path`.

    A name alone, in the place of this section, stands for `text`.
    """

    path: str = doc(
        "", "Take them from this table of norms, with the columns `word`, and `count` or `zipf`."
    )
    wordfreq: Language | None = doc(
        None, "Take the Zipf values of this language from the package wordfreq."
    )
    text: str | None = doc(None, "Count the words in this one of the study's `texts`.")

    @property
    def has_source(self) -> bool:
        """Say whether the study names a source, so that none has to be found for the text."""
        return bool(self.path or self.wordfreq or self.text)

    @model_validator(mode="after")
    def _check_one_source(self) -> Self:
        sources = [source for source in (self.path, self.wordfreq, self.text) if source]
        if len(sources) > 1:
            raise ValueError("should have one of `text`, `wordfreq` and `path`")
        return self


def _refuse_random_effects(formula: str) -> str:
    if Formula(formula).has_random_effects:
        raise ValueError("should have no random effects: each reader gets an intercept anyway")
    return formula


FixedFormula = Annotated[str, AfterValidator(valid_formula), AfterValidator(_refuse_random_effects)]


class Compare(Section):
    """The [comparison of the models](statistics.md#comparing-models) goes by held-out ΔLogLik.

    That is the gain in log-likelihood from adding a model's measures to a regression, on sentences
    that the regression has not seen. `compare: true` takes all the defaults.
    """

    baseline: FixedFormula | None = doc(
        None,
        "The models' terms are added to this formula, which has no random effects. By default it "
        "has those terms of the main fit that come from no model.",
    )
    add: Listed[Annotated[str, AfterValidator(valid_term)]] | None = doc(
        None,
        "Each model adds these terms to the baseline. By default, each of its measures is added "
        "in turn, with its spillover.",
    )
    by: Listed[Column] | None = doc(
        None,
        "Make a separate comparison for each level of these columns, as is always done for "
        "`measures` and `groups`.",
    )
    shared: bool = doc(False, "Use only the words for which all groups of readers have times.")
    match: Column | None = doc(
        None,
        "This column holds the readers' first language, as a code or an English name. It is used "
        "to test whether [a model with that language](statistics.md#the-diagonal-test) predicts "
        "them better.",
    )
    snapshots: bool = doc(
        False,
        "Draw ΔLogLik against how much a model had read in training. The models must have been "
        "trained with `snapshots`.",
    )
    beside: Listed[str] | None = doc(
        None, "Add the curves of these other experiments' snapshots to that figure."
    )

    @model_validator(mode="after")
    def _check_beside_has_snapshots(self) -> Self:
        if self.beside and not self.snapshots:
            raise problem("beside", "it needs `snapshots: true`")
        return self


def _section_from_boolean(content: Any) -> Any:
    """Let `true` stand for a section with its defaults, and `false` for no section."""
    if content is True:
        return {}
    if content is False:
        return None
    return content


class ReadingTimes(AtOneRate):
    """A reading-time experiment predicts people's reading times from the models' surprisal.

    It also reports the models' perplexity on the text. The models can adapt as they read.
    """

    text: Annotated[Table, expand("path")] | None = doc(
        None,
        "This table holds what people read. It needs the columns `item` and `sentence`, and may "
        "have `condition`, `story` and `genre`. By default, the text is put together from the "
        "column `word` of the times.",
    )
    times: Annotated[Times, expand("path")] = doc(
        ..., "People's reading times come from this table or published data set."
    )
    measure: str = doc(
        "rt",
        "This column holds the times. In the UCL corpus `rt` is the first-pass time, and there "
        "are also `RTfirstfix`, `RTrightbound` and `RTgopast`.",
    )
    measures: dict[Name, str] | Listed[str] | None = doc(
        None,
        "Fit [several measures](../how-to/reading-times.md#fit-several-measures-or-groups) in the "
        "place of one `measure`. List their columns, or give a name of yours for each column.",
    )
    groups: Listed[Column] | None = doc(
        None, "These columns sort the readers into groups, and each group gets its own fit."
    )
    means: bool = doc(
        False, "Average each word's times over the readers of a group, after applying `exclude`."
    )
    alignment: Literal[2021, 2025] = doc(
        2025,
        "Align the times of Natural Stories with its words as the release of this year does. Both "
        "adaptation papers used that of 2021.",
    )
    adapt: bool | None = doc(
        None,
        "Let the models also learn from each sentence that they read, which adds adaptive "
        "predictors and perplexities. By default they do so only if the experiment has a setting "
        "of adaptation, such as `rate`, or if a formula names `adaptive`.",
    )
    context: Annotated[Literal["sentence", "passage"], CaseInsensitive] = doc(
        "passage",
        "With `passage`, a model reads each sentence after the earlier ones of its item. With "
        "`sentence`, it reads each one alone.",
    )
    order: Annotated[Literal["text", "reader"], CaseInsensitive] = doc(
        "text",
        "With `text`, a model adapts through each story from its start. With `reader`, it follows "
        "each reader's own order, which the column `trial` gives.",
    )
    average: Annotated[Literal["tokens", "sentences"], CaseInsensitive] = doc(
        "tokens",
        "Perplexity gives the same weight to all tokens, or to all sentences as "
        "neural-complexity 1.x does.",
    )
    predictors: Listed[Measure] = doc(
        ["surprisal"],
        "The default fits have these [measures of each word](scoring.md#measures) as predictors.",
    )
    spillover: int | None = doc(
        None,
        f"Add predictors for this many earlier words. The default is {DEFAULT_SPILLOVER}. If you "
        "give the main fit a formula, it is as many as your formulas name.",
        ge=0,
        le=MAX_SPILLOVER,
    )
    frequency: Annotated[
        Frequency | None, expand("text"), BeforeValidator(_section_from_boolean)
    ] = doc(
        Frequency(),
        "Log word frequencies come from this source, which is the same for every model. `false` "
        "leaves them out. By default they are wordfreq's for "
        "[the text's language](../how-to/reading-times.md#choose-the-word-frequencies).",
    )
    log_times: bool = doc(False, "Fit `log_rt`, the natural logarithm of the times.")
    random_slopes: bool = doc(
        True, "Give each reader a random slope for each of the models' measures."
    )
    rows: Annotated[Literal["all", "development", "test"], CaseInsensitive] = doc(
        "all",
        "Fit all rows, or split them as van Schijndel and Linzen did: a third for `development`, "
        "and the other two thirds for `test`.",
    )
    exclude: TimeExclusions = doc(TimeExclusions(), "These keys say which times are left out.")
    smooth: bool = doc(
        False,
        "Also fit and draw reading time as a [smooth function](statistics.md#smooths) of "
        "surprisal.",
    )
    compare: Annotated[Compare | None, BeforeValidator(_section_from_boolean)] = doc(
        None,
        "Work out how well each model predicts the times over all its seeds, test the differences "
        "between the models, and draw them.",
    )

    @property
    def follows(self) -> list[str]:
        """Return the experiments that must be planned first, since this one draws their curves."""
        if self.compare and self.compare.beside:
            return self.compare.beside
        return []

    @property
    def measure_columns(self) -> dict[str, str]:
        """Return the column of each of `measures`, by the measure's name."""
        if isinstance(self.measures, dict):
            return self.measures
        return {column: column for column in self.measures or ()}

    @property
    def named_columns(self) -> set[str]:
        """Return the columns that the study's own formulas, tests and selections of rows name."""
        columns: set[str] = set()
        for fit in [self.fit, *self.fits.values()]:
            columns.update(columns_of_formula(fit.formula))
            columns.update(columns_of_terms(*fit.test or ()))
            columns.update(fit.where)
        if self.compare:
            columns.update(columns_of_formula(self.compare.baseline))
            columns.update(columns_of_terms(*self.compare.add or ()))
        return columns

    @property
    def adapts(self) -> bool:
        """Say whether the models adapt, because the study says so or needs what that gives."""
        if self.adapt is not None:
            return self.adapt
        return self.order == "reader" or any(map(is_adaptive, self.named_columns))

    @property
    def chooses_rate(self) -> bool:
        """Say whether the models adapt at a rate that is chosen from a list."""
        return self.adapts and super().chooses_rate

    @property
    def earlier_words(self) -> int:
        """Return how many earlier words have predictors. A row that lacks one is left out."""
        if self.spillover is not None:
            return self.spillover
        count = 0 if self.fit.formula else DEFAULT_SPILLOVER
        for column in self.named_columns:
            term = LaggedTerm.from_column(column)
            if term.predictor in _PREDICTORS_WITH_SPILLOVER and term.lag <= MAX_SPILLOVER:
                count = max(count, term.lag)
        return count

    @property
    def finds_language(self) -> bool:
        """Say whether frequencies are needed, and the study does not say where they come from."""
        if self.frequency is None or self.frequency.has_source:
            return False
        predictors = {LaggedTerm.from_column(column).predictor for column in self.named_columns}
        return "frequency" in predictors or not self.fit.formula

    @property
    def has_fit_without_adaptive(self) -> bool:
        """Say whether `fit-without-adaptive` stands for the main fit less its adaptive terms."""
        return self.adapts and (not self.fit.formula or "without-adaptive" in self.fits)

    @model_validator(mode="before")
    @classmethod
    def _adapt_if_configured(cls, content: Any) -> Any:
        if isinstance(content, dict) and _KEYS_OF_ADAPTATION & content.keys():
            return {"adapt": True} | content
        return content

    @model_validator(mode="after")
    def _check_keys_agree(self) -> Self:
        if len(self.rate) > 1 and self.rate != DEFAULT_RATES and not self.adapts:
            raise problem("rate", "there is nothing to choose with `adapt: false`")
        if self.measures and (self.measure != "rt" or "rt" in self.times.columns):
            raise problem("measures", "give either this or one column of times")
        if self.times.wide and (self.measures or self.measure != "rt"):
            raise problem("times", "with `wide`, its columns hold the one measure")
        return self

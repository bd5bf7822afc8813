"""What the jobs of a reading-time experiment are told."""

from simreader.core import Frozen
from simreader.core.specs import FrequencySource, PlainlyNamedSpec, TableSpec, Trimming
from simreader.experiments import Adaptation, Effects, Figure, Scores
from simreader.stats.formula import LaggedTerm

BINARY = "The measure is 0 or 1, so its zeros were kept"
TEXT_WORD = "text_word"  # the column that numbers the text's words or regions
SCORE_COLUMNS = "regime reader sentence position tokens unknown surprisal"


def adaptive_name(measure: str) -> str:
    return "adaptive" if measure == "surprisal" else f"adaptive_{measure}"


class Materials(Frozen):
    """What readers read, and how long they took."""

    text: TableSpec
    times: TableSpec
    shift: int  # from the times' own word positions to those that are wanted
    from_times: bool = False  # the text is in the times' own words
    measures: tuple[tuple[str, str], ...] = ()  # each one's name and column
    groups: tuple[str, ...] = ()

    @property
    def apart(self) -> list[str]:
        """The columns by which times are fitted apart."""
        return [*["measure"] * bool(self.measures), *self.groups]


class ReadingScores(Scores):
    text: TableSpec
    adaptation: Adaptation | None
    trials: Materials | None  # given where the model follows each reader's own order
    by_passage: bool = False
    sweep: str | None = None  # the table whose choice is the rate
    from_times: bool = False
    snapshots: bool = False

    label, rule, adapts = "reading", "adapt", True


class Regression(Frozen):
    """Which rows and columns a reading-time regression gets."""

    spillover: int
    norms: FrequencySource | None
    log_times: bool
    rows: str
    keep_edges: bool
    keep_unknown: bool
    keep_skipped: bool
    trimming: Trimming
    measures: tuple[str, ...] = ()  # beside surprisal
    adapts: bool = True
    means: bool = False
    finds_language: bool = False  # `norms` are then to be wordfreq's, once the text has been read
    languages: tuple[str, ...] = ()  # those of the models, of which that must be one

    @property
    def has_frequency(self) -> bool:
        return self.finds_language or self.norms is not None

    def lagged(self, *names: str) -> list[str]:
        """Return the columns of these predictors, for the word itself and each earlier one."""
        lags = range(self.spillover + 1)
        return [LaggedTerm(name, lag).column for name in names for lag in lags]

    @property
    def scored(self) -> list[str]:
        """The columns that come from a model."""
        names = []
        for measure in ("surprisal", *self.measures):
            names += [measure, adaptive_name(measure)] if self.adapts else [measure]
        return names

    @property
    def baseline(self) -> list[str]:
        frequency = self.lagged("frequency") if self.has_frequency else []
        return ["position", *self.lagged("length"), *frequency]

    @property
    def predictors(self) -> list[str]:
        return [*self.baseline, *self.lagged(*self.scored)]

    @property
    def response(self) -> str:
        return "log_rt" if self.log_times else "rt"


class ReadingEffects(Effects):
    materials: Materials
    regression: Regression
    average: str
    baselines: tuple[str, ...] = ()  # the models that are pretrained, of n-grams or forgetful
    required: tuple[str, ...] = ()  # the predictors that a column of the times cannot stand for

    tables = (*Effects.tables, "perplexity", "words", "by-story", "scales")
    labels = ("measure",)


class ReadingFigure(Figure):
    tables = ("side-by-side",)

    fits: tuple[tuple[str, str], ...]  # each one's name and table
    by: tuple[str, ...]
    scaled: tuple[str, ...]  # the z-scored columns
    scored: tuple[str, ...]  # those that come from the models


class FitRows(PlainlyNamedSpec):
    """A job on the rows of the main fit."""

    step = "fit"

    data: str
    formula: str  # the main fit's
    by: tuple[str, ...]
    where: tuple[tuple[str, tuple[str, ...]], ...]


class Smooth(FitRows):
    task, tables = f"{__package__}.smooth:fit_smooths", ("", "curve")

    scales: str


class ComparisonFigure(Figure):
    by: tuple[str, ...]
    further: tuple[tuple[str, str], ...] = ()  # tables, each with its title

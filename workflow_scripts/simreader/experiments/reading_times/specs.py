"""What the jobs of a reading-time experiment are told. The rules of `core/specs.py` hold here."""

from simreader.core import Frozen
from simreader.core.specs import FrequencySource, PlainlyNamedSpec, TableSpec, Trimming
from simreader.experiments import MODEL_COLUMNS, Adaptation, Effects, Figure, Scores
from simreader.stats.formula import LaggedTerm

from .column_names import adaptive_name

SCORE_COLUMNS = "regime reader sentence position tokens unknown surprisal"
TIME_UNITS = ("ms", "log ms")  # what `response_unit` gives for a response that is a reading time


class Materials(Frozen):
    """These tables hold what readers read, and how long they took."""

    text: TableSpec
    times: TableSpec
    shift: int  # from the times' own word positions to those that are wanted
    from_times: bool = False  # whether the text is put together from the words in the times
    measures: tuple[tuple[str, str], ...] = ()  # the name and column of each measure of time
    groups: tuple[str, ...] = ()  # the columns that sort readers into groups
    readers: TableSpec | None = None  # has a row for each reader

    @property
    def group_columns(self) -> list[str]:
        """Return `groups` as the table of effects names them, where `group` is the model's."""
        return [f"own_{name}" if name in MODEL_COLUMNS else name for name in self.groups]

    @property
    def split_columns(self) -> list[str]:
        """Return the columns whose levels each get a fit of their own."""
        if self.measures:
            return ["measure", *self.group_columns]
        return self.group_columns


class ReadingScores(Scores):
    """In this job a model reads the text, with fixed weights and perhaps while adapting."""

    label = "reading"
    rule = "adapt"
    adapts = True

    text: TableSpec
    adaptation: Adaptation | None
    trials: Materials | None  # given where the model follows each reader's own order
    by_passage: bool = False  # whether a sentence is read after the earlier ones of its passage
    sweep: str | None = None  # the table in which the rate of adaptation was chosen
    from_times: bool = False  # as in `Materials`
    snapshots: bool = False  # whether each snapshot from training reads, and not the final model


class Regression(Frozen):
    """These settings say which rows and columns a reading-time regression gets."""

    spillover: int  # how many earlier words have predictors
    norms: FrequencySource | None
    log_times: bool
    rows: str  # all, development or test
    keep_edges: bool
    keep_unknown: bool
    keep_skipped: bool
    trimming: Trimming
    measures: tuple[str, ...] = ()  # the models' measures beside surprisal
    adapts: bool = True
    means: bool = False  # whether times are averaged over readers
    finds_language: bool = False  # `norms` are then to be wordfreq's, once the text has been read
    languages: tuple[str, ...] = ()  # those of the models, of which the text's must be one

    @property
    def has_frequency(self) -> bool:
        """Say whether word frequency is among the predictors."""
        return self.finds_language or self.norms is not None

    def lagged(self, *predictors: str) -> list[str]:
        """Return the columns of these predictors, for the word itself and each earlier one."""
        lags = range(self.spillover + 1)
        return [LaggedTerm(predictor, lag).column for predictor in predictors for lag in lags]

    @property
    def plain_measures(self) -> list[str]:
        """Return the measures that a model gives with fixed weights."""
        return ["surprisal", *self.measures]

    @property
    def model_measures(self) -> list[str]:
        """Return each plain measure, followed by its adaptive version if the models adapt."""
        measures = []
        for measure in self.plain_measures:
            measures.append(measure)
            if self.adapts:
                measures.append(adaptive_name(measure))
        return measures

    @property
    def model_predictors(self) -> list[str]:
        """Return all the columns that come from a model, with those of spillover."""
        return self.lagged(*self.model_measures)

    @property
    def controls(self) -> list[str]:
        """Return the predictors that are the same for every model."""
        controls = ["position", *self.lagged("length")]
        if self.has_frequency:
            controls += self.lagged("frequency")
        return controls

    @property
    def predictors(self) -> list[str]:
        """Return the controls and then the models' columns. All of these are z-scored."""
        return [*self.controls, *self.model_predictors]

    @property
    def response(self) -> str:
        """Return the column that the default fit explains."""
        return "log_rt" if self.log_times else "rt"


class ReadingEffects(Effects):
    """The job of effects joins the models' scores to the times, and works out perplexities."""

    tables = (*Effects.tables, "perplexity", "words", "by-story", "scales")
    labels = ("measure",)

    materials: Materials
    regression: Regression
    average: str  # what perplexity weights alike: tokens or sentences
    baselines: tuple[str, ...] = ()  # the models that are pretrained, of n-grams or of less memory
    required: tuple[str, ...] = ()  # the predictors that a column of the times cannot stand for


class ReadingFigure(Figure):
    """The main figure shows the coefficients of one fit, or of two side by side."""

    tables = ("side-by-side",)

    fits: tuple[tuple[str, str], ...]  # the title and the table of each fit
    by: tuple[str, ...]  # the columns whose levels were fitted apart
    scaled: tuple[str, ...]  # the z-scored columns
    scored: tuple[str, ...]  # those of them that come from the models


class MainFitAnalysis(PlainlyNamedSpec):
    """Such a job analyses the rows of the main fit in another way. The fields are that fit's."""

    step = "fit"

    data: str
    formula: str
    by: tuple[str, ...]
    where: tuple[tuple[str, tuple[str, ...]], ...]


class Smooth(MainFitAnalysis):
    """A smooth fits reading time as a smooth function of surprisal."""

    task = f"{__package__}.smooth:fit_smooths"
    tables = ("", "curve")

    scales: str  # the table of means and standard deviations that turns z-scores back into bits


class PanelledFigure(Figure):
    """Such a figure has a panel for each combination of the levels of `by`."""

    by: tuple[str, ...]
    further: tuple[tuple[str, str], ...] = ()  # the path and the title of each further table

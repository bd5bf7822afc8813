"""What the jobs of an experiment are told. The rules of `specs.py` hold here too."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from simreader.study.specs import RESULTS, Compute, InputFile, Keyed, ModelEntry, Named

# The columns that describe a model in every experiment's table.
MODEL_COLUMNS = ("label", "group", "corpus", "architecture", "size", "log_size", "seed", "model")


SNAPSHOT_COLUMNS = ("tokens", "epoch", "phase")


def frequency_columns(languages: Sequence[str]) -> list[str]:
    """That of the count in all training text, and then in each language."""
    each = (f"frequency_{language.replace('-', '_')}" for language in languages)
    return ["frequency", *each] if languages else []


@dataclass(frozen=True)
class Sheet:
    """A table that a user brings, with their names for the columns that we need."""

    file: InputFile
    columns: tuple[tuple[str, str], ...] = ()  # ours, theirs
    sheet: str | None = None
    companions: tuple[InputFile, ...] = ()  # the other files of a published source


@dataclass(frozen=True)
class Scores(Keyed):
    """A job that runs models and keeps what they measured in one table."""

    stage = "score"
    shelf = "scores"

    compute: Compute = field(compare=False)
    notes: tuple[str, ...] = field(compare=False)

    @property
    def table(self) -> Path:
        return self.folder / "scores.tsv"


@dataclass(frozen=True)
class Effects(Named):
    """A job that gathers an experiment's scores into the table that is fitted and drawn."""

    stage = "effects"

    models: tuple[ModelEntry, ...]

    @property
    def files(self) -> tuple[Path, ...]:
        return (self.table("effects"), self.table("dropped"))


@dataclass(frozen=True)
class ContrastScores(Scores):
    stimuli: Sheet
    models: tuple[str, ...]
    language: str | None = None  # given only where a model needs it
    counted: tuple[str, ...] = ()  # the languages in which to look up the words' frequency
    snapshots: bool = False

    @property
    def label(self) -> str:
        return "contrast"


@dataclass(frozen=True)
class StimulusSet:
    language: str
    stimuli: Sheet
    scores: tuple[str, ...]


@dataclass(frozen=True)
class ContrastEffects(Effects):
    sets: tuple[StimulusSet, ...]
    weights: tuple[tuple[str, float], ...]  # each condition's weight in the effect
    keep_unknown: bool
    regions: tuple[str, ...] = ()
    counted: tuple[str, ...] = ()
    snapshots: bool = False

    @property
    def files(self) -> tuple[Path, ...]:
        return (*super().files, self.table("surprisals"))


@dataclass(frozen=True)
class Fit(Named):
    stage = "fit"

    source: str  # the key file of the job that wrote `data`
    data: str
    formula: str | None  # None for a contrast's default, which depends on what varies
    by: tuple[str, ...]
    where: tuple[tuple[str, tuple[str, ...]], ...]
    reference: tuple[tuple[str, str], ...]
    reml: bool
    place: str = field(compare=False)  # in the study file, for messages
    tests: tuple[str, ...] = ()  # fixed effects to test by likelihood ratio
    without_readers: str | None = None  # the formula to use if the times turn out to be word means
    covariates: tuple[str, ...] = ()  # for a contrast's default formula

    def formula_for(self, columns: Container[str]) -> str | None:
        return self.formula if "reader" in columns else self.without_readers or self.formula

    @property
    def files(self) -> tuple[Path, ...]:
        return (self.table(),)


@dataclass(frozen=True)
class Figure(Named):
    stage = "figure"

    source: str
    data: str
    title: str

    def file(self, suffix: str) -> Path:
        return RESULTS / self.study / "figures" / f"{self.name}.{suffix}"

    @property
    def files(self) -> tuple[Path, ...]:
        return tuple(map(self.file, ("pdf", "png", "tsv", "svg", "txt")))


@dataclass(frozen=True)
class ContrastFigure(Figure):
    effect: str


@dataclass(frozen=True)
class Adaptation:
    rate: float
    carry_gradients: bool


@dataclass(frozen=True)
class Materials:
    """What readers read, and how long they took."""

    text: Sheet
    times: Sheet
    shift: int  # from the times' own word positions to those that are wanted


@dataclass(frozen=True)
class ReadingScores(Scores):
    model: str
    text: Sheet
    adaptation: Adaptation
    trials: Materials | None  # given where the model follows each reader's own order

    @property
    def label(self) -> str:
        return "reading"


@dataclass(frozen=True)
class Regression:
    """Which rows and columns a reading-time regression gets."""

    spillover: int
    frequency: str | None  # the text whose counts are used
    log_times: bool
    rows: str
    keep_edges: bool
    keep_unknown: bool
    keep_skipped: bool
    shortest: float | None
    longest: float | None

    def lagged(self, name: str) -> list[str]:
        return [name, *(f"{name}_{lag}" for lag in range(1, self.spillover + 1))]

    @property
    def baseline(self) -> list[str]:
        return [
            "position",
            *self.lagged("length"),
            *(self.lagged("frequency") if self.frequency else []),
        ]

    @property
    def predictors(self) -> list[str]:
        return [*self.baseline, *self.lagged("surprisal"), *self.lagged("adaptive")]

    @property
    def response(self) -> str:
        return "log_rt" if self.log_times else "rt"


@dataclass(frozen=True)
class ReadingEffects(Effects):
    materials: Materials
    scores: tuple[str, ...]  # one table for each model
    regression: Regression
    average: str

    @property
    def files(self) -> tuple[Path, ...]:
        return (*super().files, self.table("perplexity"), self.table("words"))


@dataclass(frozen=True)
class ReadingFigure(Figure):
    fits: tuple[tuple[str, str], ...]  # each one's name and table
    fit_keys: tuple[str, ...]
    by: tuple[str, ...]
    unit: str

    @property
    def files(self) -> tuple[Path, ...]:
        return (*super().files, self.table("side-by-side"))


@dataclass(frozen=True)
class PerplexityFigure(Figure):
    pass


@dataclass(frozen=True)
class Lists:
    stimuli: Sheet
    conditions: tuple[str, str]  # the ambiguous one, and the other
    orders: int
    seed: int
    region: int


@dataclass(frozen=True)
class TrialScores(Scores):
    model: str
    lists: Lists
    adaptation: Adaptation

    @property
    def label(self) -> str:
        return "trials"


@dataclass(frozen=True)
class TrialEffects(Effects):
    lists: Lists
    scores: tuple[str, ...]
    keep_unknown: bool

    @property
    def files(self) -> tuple[Path, ...]:
        return (*super().files, self.table("penalties"))


@dataclass(frozen=True)
class TrialFigure(Figure):
    pass


@dataclass(frozen=True)
class PrimingScores(Scores):
    model: str
    compared: tuple[str, ...]  # sentences are sampled from those that all of these know
    stimuli: Sheet
    structures: tuple[str, str]  # the primed one, and the other
    fillers: str
    sizes: tuple[int, int]  # primes, fillers
    rates: tuple[float, ...]
    carry_gradients: bool
    samples: int
    seed: int
    targets: Sheet | None = None
    languages: tuple[str | None, str | None] = (None, None)  # of `stimuli` and of `targets`

    @property
    def label(self) -> str:
        return "priming"


@dataclass(frozen=True)
class PrimingEffects(Effects):
    stimuli: Sheet
    structures: tuple[str, str]
    scores: tuple[str, ...]
    targets: Sheet | None = None


@dataclass(frozen=True)
class PrimingFigure(Figure):
    pass


@dataclass(frozen=True)
class Comparison(Named):
    stage = "fit"

    source: str
    data: str
    response: str
    baseline: tuple[str, ...]
    candidates: tuple[tuple[str, ...], ...]  # the sets of predictors that are each added to it
    by: tuple[str, ...]

    @property
    def files(self) -> tuple[Path, ...]:
        return (self.table(),)


@dataclass(frozen=True)
class SuiteScores(Scores):
    model: str
    suites: tuple[InputFile, ...]
    items: int | None

    @property
    def label(self) -> str:
        return "suites"


@dataclass(frozen=True)
class SuiteEffects(Effects):
    suites: tuple[InputFile, ...]
    scores: tuple[str, ...]
    keep_unknown: bool


@dataclass(frozen=True)
class SuiteFigure(Figure):
    pass


@dataclass(frozen=True)
class AuditedCorpus:
    name: str
    model: str  # one that was trained on it
    folder: str
    texts: tuple[tuple[str, str], ...]  # each one's name in the study, and its language


@dataclass(frozen=True)
class AuditedItems:
    language: str
    sheet: Sheet
    corpora: tuple[AuditedCorpus, ...]


@dataclass(frozen=True)
class Audit(Named):
    stage = "audit"

    sets: tuple[AuditedItems, ...]
    conditions: tuple[str, ...]
    has_fillers: bool

    @property
    def files(self) -> tuple[Path, ...]:
        return (self.table("audit"), self.table("counts"))

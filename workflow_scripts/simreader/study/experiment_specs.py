"""What the jobs of an experiment are told. The rules of `specs.py` hold here too."""

from dataclasses import dataclass, field
from pathlib import Path

from simreader.study.specs import RESULTS, Compute, InputFile, Keyed, ModelEntry, Named

# The columns that describe a model in every experiment's table.
MODEL_COLUMNS = ("group", "corpus", "architecture", "size", "log_size", "seed", "model")


@dataclass(frozen=True)
class Sheet:
    """A table that a user brings, with their names for the columns that we need."""

    file: InputFile
    columns: tuple[tuple[str, str], ...] = ()  # ours, theirs
    sheet: str | None = None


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

    @property
    def files(self) -> tuple[Path, ...]:
        return (self.table(),)


@dataclass(frozen=True)
class Figure(Named):
    stage = "figure"

    source: str
    data: str
    title: str

    @property
    def files(self) -> tuple[Path, ...]:
        folder = RESULTS / self.study / "figures"
        return tuple(folder / f"{self.name}.{suffix}" for suffix in ("pdf", "png", "tsv"))


@dataclass(frozen=True)
class ContrastFigure(Figure):
    effect: str

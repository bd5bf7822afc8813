"""What the jobs of the further analyses are told. The rules of `specs.py` hold here too."""

from dataclasses import dataclass

from simreader.study.experiment_specs import ContrastFigure, Effects, Figure, Scores, Sheet


@dataclass(frozen=True)
class FrequencyFigure(ContrastFigure):
    pass


@dataclass(frozen=True)
class ExposureFigure(ContrastFigure):
    pass


@dataclass(frozen=True)
class Readers:
    label: str
    language: str
    times: Sheet


@dataclass(frozen=True)
class PeopleEffects(Effects):
    groups: tuple[Readers, ...]
    weights: tuple[tuple[str, float], ...]


@dataclass(frozen=True)
class PeopleFigure(ContrastFigure):
    fit: str  # the table of the people's fit
    fit_key: str


@dataclass(frozen=True)
class TransferFigure(Figure):
    pass


@dataclass(frozen=True)
class SeparationScores(Scores):
    models: tuple[str, ...]
    texts: tuple[tuple[str, str], ...]  # each one's language and folder
    sentences: int

    @property
    def label(self) -> str:
        return "separation"


@dataclass(frozen=True)
class Related:
    """A contrast's effect on the items of one language."""

    column: str
    title: str
    language: str
    table: str
    key: str


@dataclass(frozen=True)
class SeparationEffects(Effects):
    scores: tuple[str, ...]
    related: tuple[Related, ...]


@dataclass(frozen=True)
class SeparationFigure(Figure):
    related: tuple[Related, ...]

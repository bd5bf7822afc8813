"""What the jobs of a contrast are told, and the names of the columns that they share."""

from collections.abc import Sequence

from simreader.core import Frozen
from simreader.experiments import Effects, Figure, Scores, TableSpec

SNAPSHOT_COLUMNS = ("tokens", "epoch", "phase")
BASELINE_ORDERS = (1, 5)  # of the n-gram models that also read the items


def frequency_columns(languages: Sequence[str]) -> list[str]:
    """That of the count in all training text, and then in each language."""
    each = (f"frequency_{language.replace('-', '_')}" for language in languages)
    return ["frequency", *each] if languages else []


def frequency_parts(*columns: str) -> tuple[str, ...]:
    """Return the names of each column's mean for an item, and of a seed's deviation from that."""
    return tuple(f"{column}_{part}" for column in columns for part in ("mean", "deviation"))


class ContrastScores(Scores):
    stimuli: TableSpec
    counted: tuple[str, ...] = ()  # the languages in which to look up the words' frequency
    snapshots: bool = False

    label = "contrast"


class BaselineScores(ContrastScores):
    """The items as a corpus's n-gram models read them. They are counted in the job itself."""

    corpora: tuple[str, ...] = ()  # of each stage of training

    label, driver = "baselines", ""


class StimulusSet(Frozen):
    language: str
    stimuli: TableSpec
    scores: tuple[str, ...]
    baselines: tuple[tuple[str, str], ...] = ()  # each corpus's name, and its n-grams' scores


class ContrastEffects(Effects):
    sets: tuple[StimulusSet, ...]
    weights: tuple[tuple[str, float], ...]  # each condition's weight in the effect
    keep_unknown: bool
    regions: tuple[str, ...] = ()
    counted: tuple[str, ...] = ()
    snapshots: bool = False
    by_condition: bool = False  # a fit explains the measure itself

    @property
    def tables(self) -> tuple[str, ...]:  # type: ignore[override]
        more = ["words"] * (not self.snapshots) + ["conditions"] * self.by_condition
        if any(stimuli.baselines for stimuli in self.sets):
            more.append("baselines")
        return (*Effects.tables, "surprisals", *more)


class ContrastFigure(Figure):
    effect: str

"""These specs tell a contrast's jobs what to do, and name the columns that the jobs share."""

from collections.abc import Sequence

from simreader.core import Frozen
from simreader.experiments import Effects, Figure, Scores, TableSpec

from .factors.specs import Factor

SNAPSHOT_COLUMNS = ("tokens", "epoch", "phase")
BASELINE_ORDERS = (1, 5)  # of the n-gram models that also read the items
# A fit is given the function's name, so that planning need not import it and pandas with it.
DEFAULT_FORMULA = f"{__package__}.formula:default_formula"


def frequency_columns(languages: Sequence[str]) -> list[str]:
    """Return the column of the frequency in all training text, and then one for each language."""
    if not languages:
        return []
    by_language = [f"frequency_{language.replace('-', '_')}" for language in languages]
    return ["frequency", *by_language]


def frequency_parts(*columns: str) -> tuple[str, ...]:
    """Return the names of each column's mean for an item, and of a seed's deviation from that."""
    names = []
    for column in columns:
        names += [f"{column}_mean", f"{column}_deviation"]
    return tuple(names)


class ContrastScores(Scores):
    """The job has some models read one table of items, and measures the marked regions."""

    label = "contrast"

    stimuli: TableSpec
    counted: tuple[str, ...] = ()  # the languages in which to look up the words' frequency
    snapshots: bool = False  # whether a model's snapshots read them, and not the finished model


class BaselineScores(ContrastScores):
    """The job counts the n-grams of one corpus, and has those models read the items."""

    label = "baselines"
    driver = ""  # The usual driver loads stored models, and this job has none.

    corpora: tuple[str, ...] = ()  # the folder of each stage of training


class StimulusSet(Frozen):
    """A stimulus set is one language's table of items, with the paths of its scores."""

    language: str  # empty if the study gives none
    stimuli: TableSpec
    scores: tuple[str, ...]
    baselines: tuple[tuple[str, str], ...] = ()  # each corpus's name, and its n-grams' scores


class ContrastEffects(Effects):
    """The job turns the scores into an effect for each model, item and region.

    Without `weights` there is no one effect, and the table `effects` keeps the conditions apart.
    """

    sets: tuple[StimulusSet, ...]
    weights: tuple[tuple[str, float], ...]  # each condition's weight in the effect
    keep_unknown: bool  # whether items with unknown words stay in
    regions: tuple[str, ...] = ()  # their names, or nothing if they go by numbers
    counted: tuple[str, ...] = ()  # the languages in which the words' frequency was looked up
    snapshots: bool = False
    by_condition: bool = False  # whether a fit explains the measure itself, and not the effect
    factors: tuple[Factor, ...] = ()
    has_means: bool = False  # whether the conditions' means get a table

    @property
    def labels(self) -> tuple[str, ...]:  # type: ignore[override]
        """Return the further columns that hold text."""
        return tuple(factor.name for factor in self.factors)

    @property
    def tables(self) -> tuple[str, ...]:  # type: ignore[override]
        """Return the tables that the job writes, some of which only certain studies need."""
        tables = [*Effects.tables, "surprisals"]
        if not self.snapshots:
            tables.append("words")
        if self.by_condition and self.weights:
            tables.append("conditions")
        if self.factors:
            tables.append("factors")
        if self.has_means:
            tables.append("means")
        if any(stimulus_set.baselines for stimulus_set in self.sets):
            tables.append("baselines")
        return tuple(tables)

    def item_prefix(self, stimulus_set: StimulusSet) -> str:
        """Return what precedes a set's item names, so that two languages' items 1 stay apart."""
        return f"{stimulus_set.language}-" if len(self.sets) > 1 else ""


class ContrastFigure(Figure):
    """The job draws one of a contrast's figures."""

    effect: str  # as the study wrote it, such as `control - cognate`

"""These specs tell the jobs on people's reading times what to do."""

from simreader.core import Frozen
from simreader.core.specs import Trimming
from simreader.experiments import Effects, TableSpec

from ..factors.specs import Factor
from ..specs import ContrastFigure

PEOPLE_FIT = "people.fit"  # what follows the experiment's name in that of people's main fit
EFFECT = "contrast"  # the predictor whose coefficient is the contrast's `effect`, and that term
TIMES = "rt"  # the measure that is analysed by default
ANSWERS = "correct"  # the measure that belongs to a whole trial
TRIAL_COLUMNS = ["reader", "item", "condition"]
GROUP_COLUMNS = ["people", "language"]
WORD_PREDICTORS = ("length", "frequency", "surprisal")


class ReaderGroup(Frozen):
    """One or more groups of readers have a table of times, which is read with these settings."""

    label: str
    language: str  # empty if the study gives none
    times: TableSpec
    region: str | None = None  # the one at which all times were measured, if the study names it
    per: str | None = None  # what has one time: a `trial`, a `region` or a `word`, if it is given
    stimuli: TableSpec | None = None  # the items that they read, if it is clear which those are
    regions: tuple[str, ...] = ()  # the names of the regions, unless they go by numbers
    trimming: Trimming = Trimming()
    groups: str | None = None  # the column that divides the readers into groups
    readers: TableSpec | None = None
    measures: tuple[str, ...] = ()  # none if the study names none
    residual: tuple[str, ...] = ()  # the predictors that are taken out of each reader's times


class PeopleEffects(Effects):
    """The job gathers all groups' times into one table, coded for the fit, and describes them."""

    module = "people.effects"
    tables = (*Effects.tables, "participants", "means", "accuracy", "readers", "exclusions")

    groups: tuple[ReaderGroup, ...]
    weights: tuple[tuple[str, float], ...]  # each condition's weight in the effect, if there is one
    factors: tuple[Factor, ...] = ()

    @property
    def labels(self) -> tuple[str, ...]:  # type: ignore[override]
        """Return the further columns that hold text."""
        return ("people", *(factor.name for factor in self.factors))

    @property
    def has_measures(self) -> bool:
        """Say whether the table of times has a column that tells its measures apart."""
        return any(group.measures for group in self.groups)


class PeoplePredictors(Effects):
    """The job gives people's times the length, frequency and surprisal of their regions' words."""

    module = "people.predictors"

    people: PeopleEffects
    times: str  # the table that `people` writes
    stimuli: tuple[tuple[str, TableSpec], ...]  # each language, or "", with its items
    regions: tuple[str, ...]
    predictors: tuple[str, ...]  # the columns to add, such as `length` and `surprisal_1`
    language: str | None  # of the items, if the study gives one for all of them
    words: str | None  # the contrast's table of each word's surprisal, if that is needed

    @property
    def labels(self) -> tuple[str, ...]:  # type: ignore[override]
        """Return the further columns that hold text."""
        return self.people.labels


class PeopleFigure(ContrastFigure):
    """The job draws people's effect above that of the models."""

    fit: str  # the name of people's fit, as the table of estimates gives it

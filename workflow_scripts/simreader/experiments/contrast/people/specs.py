"""These specs tell the jobs on people's reading times what to do."""

from simreader.core import Frozen
from simreader.core.specs import Trimming
from simreader.experiments import Effects, TableSpec

from ..specs import ContrastFigure


class ReaderGroup(Frozen):
    """A group of readers has one table of times, which is read with these settings."""

    label: str
    language: str  # empty if the study gives none
    times: TableSpec
    region: str | None = None  # the one at which all times were measured, if the study names it
    per: str = "trial"  # what has one time: a `trial`, a `region` or a `word`
    stimuli: TableSpec | None = None  # whose regions the times are of, unless they are by trial
    regions: tuple[str, ...] = ()  # the names of those regions, unless they go by numbers
    trimming: Trimming = Trimming()


class PeopleEffects(Effects):
    """The job gathers all groups' times into one table, coded for the fit."""

    module = "people.effects"
    labels = ("people",)

    groups: tuple[ReaderGroup, ...]
    weights: tuple[tuple[str, float], ...]  # each condition's weight in the effect


class PeopleFigure(ContrastFigure):
    """The job draws people's effect above that of the models."""

    fit: str  # the name of people's fit, as the table of estimates gives it

"""These specs tell the jobs that convert an effect into milliseconds what to do."""

from simreader.core.specs import FrequencySource
from simreader.experiments import Effects, TableSpec

from ..specs import ContrastEffects, ContrastFigure

PEOPLE = "people"  # in the summary's column `source`, whose other values are models' labels


class MillisecondEffects(Effects):
    """The job predicts the effect on each item's reading time, and sets it beside people's."""

    module = "milliseconds.effects"
    labels = ("source", "people")
    tables = (*Effects.tables, "summary")

    contrast: ContrastEffects
    words: str  # the contrast's table of each word's surprisal
    kept: str  # the contrast's table of effects, which has only the items that were kept
    fit: str  # the reading-time experiment's table of coefficients
    scales: str  # its table of the means and standard deviations that z-scored its predictors
    norms: FrequencySource | None
    by: tuple[str, ...]
    observed: tuple[TableSpec, ...]  # published effects
    people: str | None  # the table of people's trials, if effects are to be worked out from it


class MillisecondFigure(ContrastFigure):
    """The job draws predicted and observed effects in milliseconds."""

    summary: str  # the table with a row for each cell and source
    by: tuple[str, ...]
    conversion: str  # the title of the reading-time experiment

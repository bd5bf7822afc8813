"""What one experiment offers to later ones, so that no kind has to know another's specs."""

from typing import ClassVar

from simreader.core import Frozen
from simreader.core.model_specs import ModelEntry
from simreader.core.specs import FrequencySource


class Offer(Frozen):
    """Some of an experiment's results, which `ExperimentPlanner.offer` makes known."""

    made_by: ClassVar[str]  # what a message calls the experiments that make this offer

    title: str  # the experiment's
    models: tuple[ModelEntry, ...]


class TimesFit(Offer):
    """A regression of reading times on surprisal, which can predict the times of other words."""

    made_by = "reading-time experiment"

    coefficients: str  # the table of each model's fit, without adaptive terms
    scales: str  # the table of the means and standard deviations that z-scored its predictors
    norms: FrequencySource | None  # where its frequencies come from, if the study says


class ItemEffects(Offer):
    """An effect for each model, item and region."""

    made_by = "contrast experiment"

    table: str
    languages: tuple[str, ...]  # of its sets of items, with "" for one that has none

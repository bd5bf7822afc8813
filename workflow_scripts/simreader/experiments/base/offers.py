"""What one experiment offers to later ones, so that no kind has to know another's specs."""

from typing import ClassVar

from simreader.core import Frozen
from simreader.core.model_specs import ModelEntry
from simreader.core.specs import FrequencySource


class Offer(Frozen):
    """An offer names some of an experiment's results.

    One kind passes it to `ExperimentPlanner.offer`, and another gets it from `take_offer`.

    Attributes:
        title: The title of the experiment that makes the offer.
        models: The models that its results are of.
    """

    made_by: ClassVar[str]  # what a message calls the experiments that make this offer

    title: str
    models: tuple[ModelEntry, ...]


class TimesFit(Offer):
    """A fitted regression of reading times on surprisal can predict the times of other words.

    Attributes:
        coefficients: The path of the table with each model's fit, without adaptive terms.
        scales: The path of the table with the means and standard deviations of its predictors.
        norms: Where its words' frequencies come from, if the study says.
    """

    made_by = "reading-time experiment"

    coefficients: str
    scales: str
    norms: FrequencySource | None


class ItemEffects(Offer):
    """A contrast offers its effect for each model, item and region.

    Attributes:
        table: The path of their table.
        languages: The language of each set of items, with "" for a set that has none.
    """

    made_by = "contrast experiment"

    table: str
    languages: tuple[str, ...]

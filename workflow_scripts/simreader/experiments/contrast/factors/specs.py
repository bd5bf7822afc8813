"""The specs of a contrast's factors, and of the figure of its conditions' means."""

from simreader.core import Frozen
from simreader.experiments import Figure


class Factor(Frozen):
    """A factor has levels. With two, its effect is the first less the second."""

    name: str
    levels: tuple[str, ...]
    # Each condition in lower case with its level, if the study lists them
    conditions: tuple[tuple[str, str], ...] = ()


class MeansFigure(Figure):
    """The job draws the conditions' means region by region, with people above models."""

    people: str | None  # the table of people's means
    models: str | None  # that of the models'
    factors: tuple[Factor, ...]


def cell_columns(factors: tuple[Factor, ...]) -> list[str]:
    """Return the columns whose combinations are the cells of the design."""
    return [factor.name for factor in factors] or ["condition"]

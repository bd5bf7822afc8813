"""A test suite, whichever format its file has."""

from simreader.core import Frozen

from .predictions import Prediction

type Regions = dict[int, str]  # one sentence's pieces of text, by their numbers and in order
type Item = dict[str, Regions]  # by condition


class Suite(Frozen):
    """A suite has items, and predictions that should hold for each of them."""

    name: str
    items: dict[str, Item]
    predictions: list[Prediction]
    averages: bool = False  # a region's surprisal is the mean of its tokens', not their sum
    is_raw: bool = False  # its sentences are whole, and not put together from regions

    @property
    def formulas(self) -> tuple[str, ...]:
        """Return its predictions as they were written."""
        return tuple(prediction.formula for prediction in self.predictions)


def sentence_of(regions: Regions) -> str:
    """Join a sentence's regions with spaces."""
    return " ".join(regions.values())


def add_item(items: dict[str, Item], number: object, item: Item) -> None:
    """Add an item to those of a suite, and raise ValueError if its number is taken."""
    if str(number) in items:
        raise ValueError(f"item {number} is there twice")
    items[str(number)] = item

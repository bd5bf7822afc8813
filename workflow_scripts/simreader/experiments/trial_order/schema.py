"""The keys of a trial-order experiment."""

from typing import Annotated

from simreader.config.fields import Count, Seed, doc, expand
from simreader.config.schema import Table
from simreader.experiments.base.rate_choice.schema import AtOneRate
from simreader.experiments.base.schema import MEASURE, Measure, Pair, Unknown


class TrialOrder(AtOneRate):
    """How a garden-path effect changes as a model reads through a list."""

    stimuli: Annotated[Table, expand("path")] = doc(
        ...,
        "Columns `item`, `condition` and `sentence`, with the disambiguating word in "
        "[brackets], and `filler` as the fillers' condition. With a column `list`, the lists are "
        "taken as they are, in the order of a column `trial` or else of the rows.",
    )
    conditions: Pair = doc(
        ["ambiguous", "unambiguous"], "The penalty is the first minus the second."
    )
    measure: Measure = MEASURE
    region: Count = doc(3, "Words to average over, from the first in brackets on.")
    orders: Count = doc(
        4, "Each order makes four lists: two assignments of conditions, two directions."
    )
    seed: Seed = doc(1, "Decides the orders.")
    unknown: Unknown = "drop"

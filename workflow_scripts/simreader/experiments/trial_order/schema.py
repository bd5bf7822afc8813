"""The keys of a trial-order experiment."""

from typing import Annotated

from simreader.config.fields import Count, Seed, doc, expand
from simreader.config.schema import Table
from simreader.experiments.base.rate_choice.schema import AtOneRate
from simreader.experiments.base.schema import (
    MEASURE_FIELD,
    ConditionPair,
    Measure,
    UnknownWordPolicy,
)


class TrialOrder(AtOneRate):
    """A model adapts as it reads a list, which shows how a garden-path effect changes."""

    stimuli: Annotated[Table, expand("path")] = doc(
        ...,
        "The items are in this table, which has the columns `item`, `condition` and `sentence`. "
        "Put the disambiguating word in [brackets], and give fillers the condition `filler`. If "
        "there is a column `list`, the lists are taken as they are, in the order of a column "
        "`trial` or else of the rows. Otherwise simreader builds counterbalanced lists.",
    )
    conditions: ConditionPair = doc(
        ["ambiguous", "unambiguous"],
        "The critical items come in these two conditions. The garden-path penalty is the measure "
        "in the first minus that in the second.",
    )
    measure: Measure = MEASURE_FIELD
    region: Count = doc(
        3, "The measure is averaged over this many words, starting at the first word in brackets."
    )
    orders: Count = doc(
        4,
        "When simreader builds the lists, it draws this many random orders. Each makes four "
        "lists, since it has two assignments of conditions to items and is read in two directions.",
    )
    seed: Seed = doc(1, "This seed decides the random orders.")
    unknown: UnknownWordPolicy = "drop"

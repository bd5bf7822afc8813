"""The keys of test suites."""

from typing import Annotated, Literal

from simreader.config.fields import CaseInsensitive, Count, Listed, doc
from simreader.experiments import BaseExperiment
from simreader.experiments.base.masked_models import ANY_MEASURE_FIELD, MeasureOfAnyModel
from simreader.experiments.base.schema import UnknownWordPolicy


class Suites(BaseExperiment):
    """Models are tested on SyntaxGym's suites or on minimal pairs, such as those of BLiMP."""

    suites: Listed[str] = doc(
        ...,
        "The suites are in these files, folders or archives, or have these names in simreader's "
        "registry of sources. SyntaxGym's and BLiMP's files are read as they are published.",
    )
    measure: MeasureOfAnyModel = ANY_MEASURE_FIELD
    first_line: Annotated[Literal["grammatical", "ungrammatical"], CaseInsensitive] | None = doc(
        None,
        "If a file has its minimal pairs as two plain lines each, this says which sentence of a "
        "pair comes first.",
    )
    items: Count | None = doc(
        None, "Only this many items are taken from the start of each suite. By default, all are."
    )
    unknown: UnknownWordPolicy = doc(
        "drop",
        "If any model does not know one of an item's words, `drop` leaves that item out for all "
        "models. With `keep`, it is judged like any other.",
    )

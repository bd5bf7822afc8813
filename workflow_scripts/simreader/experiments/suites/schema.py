"""The keys of test suites."""

from typing import Annotated, Literal

from simreader.config.fields import CaseInsensitive, Count, Listed, doc
from simreader.experiments import BaseExperiment
from simreader.experiments.base.schema import MEASURE, Measure, Unknown


class Suites(BaseExperiment):
    """SyntaxGym suites and BLiMP's minimal pairs, as they are published."""

    suites: Listed[str] = doc(..., "Names in the registry, or files, folders or archives.")
    measure: Measure = MEASURE
    first_line: Annotated[Literal["grammatical", "ungrammatical"], CaseInsensitive] | None = doc(
        None, "Which sentence comes first in a file of pairs as plain lines."
    )
    items: Count | None = doc(None, "Take only each suite's first items.")
    unknown: Unknown = doc("drop", "What to do with an item that has a word unknown to a model.")

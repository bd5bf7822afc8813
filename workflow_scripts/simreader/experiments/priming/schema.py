"""The keys of a priming experiment."""

from typing import Annotated

from pydantic import Field

from simreader.config.fields import Count, Listed, Seed, doc, expand
from simreader.experiments import Adaptive, Stimuli
from simreader.experiments.base.schema import MEASURE, Measure, Pair, Rate


class Priming(Adaptive):
    """What adapting to one structure does to sentences that share its words or its syntax."""

    stimuli: Annotated[Stimuli, expand("path")] = doc(
        ...,
        "Columns `item`, `condition`, `sentence` and `pool`. Items of the pool `prime` "
        "are adapted to. Those of the pool `test` share no content words with them.",
    )
    targets: Annotated[Stimuli, expand("path")] | None = doc(
        None,
        "Such a table in another language, whose pool `test` is read after the same primes.",
    )
    conditions: Pair = doc(
        ["double_object", "prepositional"],
        "The two structures. Each is primed in turn.",
    )
    fillers: Annotated[dict[str, str], expand("*")] = doc(
        ..., "The one of the study's `texts` that fillers come from, or one for each group."
    )
    measure: Measure = MEASURE
    primes: Count = doc(100, "Sentences to adapt to, and in each test set.")
    filler_sentences: int = Field(1000, ge=0, description="Fillers that they are shuffled into.")
    rates: Listed[Rate] = doc(
        [0.002, 0.02, 0.2, 2.0, 20.0, 200.0], "Learning rates. 0 is always added."
    )
    samples: Count = doc(10, "Times to draw the sentences anew.")
    seed: Seed = doc(1, "Decides the samples.")

    @property
    def tested_languages(self) -> list[str | None]:
        return [table.language or self.language for table in (self.stimuli, self.targets) if table]

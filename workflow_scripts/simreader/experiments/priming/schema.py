"""The keys of a priming experiment."""

from typing import Annotated

from simreader.config.fields import Count, Listed, Seed, doc, expand
from simreader.experiments import Adaptive, Stimuli
from simreader.experiments.base.schema import MEASURE_FIELD, ConditionPair, Measure, Rate

ALL_GROUPS = "*"  # In `fillers`, this stands for every group that is not named.


class Priming(Adaptive):
    """A model adapts to one structure, and then reads sentences that share its words or syntax."""

    stimuli: Annotated[Stimuli, expand("path")] = doc(
        ...,
        "The items are in this table, which has the columns `item`, `condition`, `sentence` and "
        "`pool`. A model adapts to items of the pool `prime`. The items of the pool `test` should "
        "share no content words with those.",
    )
    targets: Annotated[Stimuli, expand("path")] | None = doc(
        None,
        "For priming across languages, this is a table like `stimuli` in another language. The "
        "models also read its pool `test`, after the same primes.",
    )
    conditions: ConditionPair = doc(
        ["double_object", "prepositional"],
        "The two structures have these names in the column `condition`. Each is primed in turn.",
    )
    fillers: Annotated[dict[str, str], expand(ALL_GROUPS)] = doc(
        ...,
        "The filler sentences are drawn from this one of the study's `texts`. You can also name "
        "a text for each group of models.",
    )
    measure: Measure = MEASURE_FIELD
    primes: Count = doc(
        100, "A model adapts to this many primes, and each test has this many sentences."
    )
    filler_sentences: int = doc(1000, "The primes are shuffled into this many fillers.", ge=0)
    rates: Listed[Rate] = doc(
        [0.002, 0.02, 0.2, 2.0, 20.0, 200.0],
        "A model adapts at each of these learning rates in turn, each time from its trained "
        "weights. The rate 0, at which it learns nothing, is always added.",
    )
    samples: Count = doc(
        10, "The experiment is run this many times, with sentences that are drawn anew each time."
    )
    seed: Seed = doc(1, "This seed decides which sentences are drawn, and their order.")

    @property
    def target_language(self) -> str | None:
        """Return the language of the targets, or that of the primes if there are no targets."""
        return (self.targets or self.stimuli).language

    @property
    def tested_languages(self) -> list[str | None]:
        """Return the language of the primes, and that of the targets if there are any."""
        tables = [self.stimuli, self.targets] if self.targets else [self.stimuli]
        return [table.language or self.language for table in tables]

"""The keys of a priming experiment."""

from typing import Annotated, Literal

from pydantic import AfterValidator

from simreader.config.fields import CaseInsensitive, Count, Level, Listed, Seed, doc, expand
from simreader.experiments import Adaptive, Stimuli
from simreader.experiments.base.schema import MEASURE_FIELD, Measure, Rate

from .patterns import placeholders

ALL_GROUPS = "*"  # In `fillers`, this stands for every group that is not named.
DATIVES = ("double_object", "prepositional")


def _several_conditions(names: list[str]) -> list[str]:
    conditions = [name.casefold() for name in names]
    if len(conditions) < 2 or len(set(conditions)) < len(conditions):
        raise ValueError("should be two or more different conditions")
    return conditions


class Priming(Adaptive):
    """A model adapts to one structure, and then reads sentences that share its words or syntax."""

    stimuli: Annotated[Stimuli, expand("path")] = doc(
        ...,
        "The items are in this table, which has the columns `item`, `condition`, `sentence` and "
        "`pool`. A model adapts to items of the pool `prime`. The items of the pool `test` should "
        "share no content words with those. The path can also be a "
        "[pattern](../how-to/priming.md#use-ready-made-lists) for files with a sentence on each "
        'line, such as `"{pool}/list{list}_{condition}.txt"`.',
    )
    targets: Annotated[Stimuli, expand("path")] | None = doc(
        None,
        "For priming across languages, this is a table like `stimuli` in another language. The "
        "models also read its pool `test`, after the same primes.",
    )
    conditions: Annotated[list[Level], AfterValidator(_several_conditions)] | None = doc(
        None,
        "The two or more structures have these names in the column `condition`. Each is primed in "
        "turn. By default they are all that a pattern's `{condition}` matches, and otherwise "
        "`double_object` and `prepositional`.",
    )
    lists: Annotated[Literal["given", "sampled"], CaseInsensitive] | None = doc(
        None,
        "With `given`, each value of the column `list` is one run, whose primes are read in their "
        "order. With `sampled`, each run's items are drawn from the pools. The default is `given` "
        "for a pattern with `{list}`, and otherwise `sampled`.",
    )
    matrix: bool | None = doc(
        None,
        "With `true`, the experiment also gives the "
        "[matrix of adapted against tested structure](../how-to/priming.md#the-matrix). That is "
        "the default for more than two structures, for a pattern, and for given lists.",
    )
    fillers: Annotated[dict[str, str], expand(ALL_GROUPS)] = doc(
        {},
        "The filler sentences are drawn from this one of the study's `texts`. You can also name "
        "a text for each group of models. Without this key there are no fillers.",
    )
    unknown: Annotated[Literal["drop", "keep"], CaseInsensitive] = doc(
        "drop",
        "This says whether an item is dropped or kept if a model does not know one of its words. "
        "The primes of given lists are always kept.",
    )
    measure: Measure = MEASURE_FIELD
    primes: Count = doc(
        100, "A sample has this many primes, and each of its tests has this many items."
    )
    filler_sentences: int = doc(
        1000, "If there are `fillers`, the primes are shuffled into this many.", ge=0
    )
    rates: Listed[Rate] = doc(
        [0.002, 0.02, 0.2, 2.0, 20.0, 200.0],
        "A model adapts at each of these learning rates in turn, each time from its trained "
        "weights. The rate 0, at which it learns nothing, is always added.",
    )
    samples: Count = doc(
        10, "Unless its lists are given, the experiment is run this many times, with new samples."
    )
    seed: Seed = doc(1, "This seed decides which sentences are drawn, and their order.")

    @property
    def structures(self) -> tuple[str, ...] | None:
        """Return the structures, or None if they are all that the files' paths give."""
        if self.conditions:
            return tuple(self.conditions)
        return None if "condition" in placeholders(self.stimuli.path) else DATIVES

    @property
    def has_given_lists(self) -> bool:
        """Say whether the runs are the user's own lists, and not samples."""
        if self.lists:
            return self.lists == "given"
        return "list" in placeholders(self.stimuli.path)

    @property
    def has_matrix(self) -> bool:
        """Say whether the experiment gives the matrix of adapted against tested structure."""
        if self.matrix is not None:
            return self.matrix
        is_pattern = bool(placeholders(self.stimuli.path))
        return is_pattern or self.has_given_lists or len(self.conditions or ()) > 2

    @property
    def filler_count(self) -> int:
        """Return how many fillers the primes are read among."""
        return self.filler_sentences if self.fillers else 0

    @property
    def target_language(self) -> str | None:
        """Return the language of the targets, or that of the primes if there are no targets."""
        return (self.targets or self.stimuli).language

    @property
    def tested_languages(self) -> list[str | None]:
        """Return the language of the primes, and that of the targets if there are any."""
        tables = [self.stimuli, self.targets] if self.targets else [self.stimuli]
        return [table.language or self.language for table in tables]

"""The keys of a contrast."""

from typing import Annotated, Self

from pydantic import AfterValidator, model_validator

from simreader.experiments import BaseExperiment, Stimuli
from simreader.experiments.schema import MEASURE, Fit, Measure, Unknown
from simreader.study.fields import Language, Level, Listed, doc, expand, problem

from .weights import condition_weights


def _valid_effect(effect: str) -> str:
    condition_weights(effect)
    return effect


class People(Stimuli):
    """People's times at a contrast's region: columns `reader`, `item`, `condition` and `rt`."""

    language: Language | None = doc(None, "The language that they read.")
    region: Level | None = doc(None, "The one of several `regions` that these times are of.")
    label: str = doc("people", "Who they are, for the figure.")


class Contrast(BaseExperiment):
    """A difference between conditions in the surprisal of marked words."""

    stimuli: Listed[Annotated[Stimuli, expand("path")]] = doc(
        ...,
        "Columns `item`, `condition` and `sentence`, with the measured words in "
        "[brackets], and optionally a `context` that is read first. One table, or one for each "
        "language.",
    )
    regions: Listed[Level] | None = doc(
        None, "Names for a sentence's bracketed regions, in order. By default, numbers."
    )
    effect: Annotated[str, AfterValidator(_valid_effect)] = doc(
        ...,
        "A sum of conditions, such as `control - cognate` or `(a - b) - (c - d)`. "
        'Quote a name that has a hyphen or a space: `"non-cognate" - cognate`.',
    )
    measure: Measure = MEASURE
    unknown: Unknown = "drop"
    frequency: bool = doc(
        False,
        "Also fit and draw the effect against the measured words' "
        "[training frequency](method.md#frequency).",
    )
    snapshots: bool = doc(
        False, "Also draw the effect against exposure, for models with `snapshots`."
    )
    people: Listed[Annotated[People, expand("path")]] | None = doc(
        None, "Human reading times for the same contrast, to set beside the models."
    )
    people_fit: Fit = doc(Fit(), "[Their fit](method.md#people).")

    @model_validator(mode="after")
    def _people_differ(self) -> Self:
        groups = [(each.label, each.language, each.region) for each in self.people or ()]
        if len(set(groups)) < len(groups):
            raise problem("people", "each table needs a `label`, `language` or `region` of its own")
        for region in {each.region for each in self.people or ()} - {None, *(self.regions or ())}:
            if self.regions or not str(region).isdigit():
                raise problem("people", f"'{region}' is none of the contrast's `regions`")
        if groups and abs(sum(condition_weights(self.effect).values())) > 1e-9:
            raise problem("people", "the `effect` must be a difference between conditions")
        return self

    @model_validator(mode="after")
    def _one_table_a_language(self) -> Self:
        languages = [table.language for table in self.stimuli]
        if len(languages) > 1 and len(set(languages) - {None}) < len(languages):
            raise problem("stimuli", "each of several tables needs a `language` of its own")
        return self

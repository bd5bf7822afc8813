"""The keys of a contrast."""

from dataclasses import replace
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from simreader.config.fields import (
    CaseInsensitive,
    Column,
    Language,
    Level,
    Listed,
    Section,
    doc,
    expand,
    problem,
)
from simreader.config.schema import Table
from simreader.core.contrast_expression import condition_weights
from simreader.core.specs import Arrangement
from simreader.experiments import BaseExperiment, Stimuli
from simreader.experiments.base.schema import MEASURE, Exclusions, Fit, Measure, TimesTable, Unknown


def _valid_effect(effect: str) -> str:
    condition_weights(effect)
    return effect


class Items(Stimuli):
    """The items of a contrast.

    They can be [as your lab keeps them](../how-to/materials.md#items-as-your-lab-keeps-them).
    """

    conditions: dict[Level, Column] | Listed[Column] | None = doc(
        None, "If an item is one row: each condition's column of sentences."
    )
    parts: Listed[Column] | None = doc(None, "If a sentence is cut up: its columns, in order.")
    target: dict[Level, Column] | Listed[Column] | None = doc(
        None,
        "In the place of brackets: the column with the measured word's number, counted from 1, or "
        "one for each condition. With `parts`, those that are measured.",
    )
    spillover: int = Field(
        0, ge=0, le=9, description="Make a region of each of this many words after the last one."
    )

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        if self.parts and self.conditions:
            raise problem("parts", "with a column for each part, each condition needs its own row")
        if self.parts and not (isinstance(self.target, list) and {*self.target} <= {*self.parts}):
            raise problem("target", "should name those of `parts` that are measured")
        if not self.parts and isinstance(self.target, list) and len(self.target) > 1:
            raise problem("target", "should be one column, or one for each condition by its name")
        return self

    @property
    def region_names(self) -> list[str]:
        """Empty where the regions go by numbers."""
        measured = [each for each in self.parts or () if each in (self.target or ())]
        spillover = [f"spillover{number}" for number in range(1, self.spillover + 1)]
        return (measured or ["target"] * bool(self.target or spillover)) + spillover

    def arrangement(self) -> Arrangement:
        conditions, target = self.conditions or [], self.target or []
        return replace(
            super().arrangement(),
            conditions=tuple(
                conditions.items()
                if isinstance(conditions, dict)
                else zip(*[conditions] * 2, strict=True)
            ),
            parts=tuple(self.parts or ()),
            target=tuple(sorted((name.casefold(), column) for name, column in target.items()))
            if isinstance(target, dict)
            else tuple(("", column) for column in target),
            spillover=self.spillover,
        )


class People(TimesTable):
    """People's times at a contrast's regions: columns `reader`, `item`, `condition` and `rt`."""

    language: Language | None = doc(None, "The language that they read.")
    region: Level | None = doc(None, "The one of several `regions` that these times are of.")
    per: Annotated[Literal["trial", "region", "word"], CaseInsensitive] = doc(
        "trial",
        "What a time is of. `region` goes by the column `region`. `word` goes by `position`, and "
        "adds up the words of each of the contrast's regions.",
    )
    label: str = doc("people", "Who they are, for the figure.")
    exclude: Exclusions = doc(Exclusions(), "Which times are left out.")

    @model_validator(mode="after")
    def _regions_are_clear(self) -> Self:
        if self.region and self.per != "trial":
            raise problem("region", f"with `per: {self.per}`, the table says which region it is")
        if self.wide and self.per == "trial":
            raise problem("wide", "say what its columns are, with `per: region` or `per: word`")
        return self


class Milliseconds(Section):
    """An effect as a reading-time experiment's fit predicts it. A plain string is `times`."""

    times: str = doc(..., "The reading-time experiment, in which the same models take part.")
    by: Listed[Column] | None = doc(None, "Columns of the items, such as their construction.")
    observed: Listed[Annotated[Table, expand("path")]] | None = doc(
        None,
        "Published effects: a column `effect`, and optionally `ci_low`, `ci_high`, `region`, "
        "`item` and those of `by`. By default they are worked out from `people`.",
    )


class Contrast(BaseExperiment):
    """A difference between conditions in the surprisal of marked words."""

    stimuli: Listed[Annotated[Items, expand("path")]] = doc(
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
        "[training frequency](experiments.md#frequency).",
    )
    snapshots: bool = doc(
        False, "Also draw the effect against exposure, for models with `snapshots`."
    )
    people: Listed[Annotated[People, expand("path")]] | None = doc(
        None, "Human reading times for the same contrast, to set beside the models."
    )
    people_fit: Fit = doc(Fit(), "[Their fit](experiments.md#people).")
    milliseconds: Annotated[Milliseconds, expand("times")] | None = doc(
        None, "Also give the effect [in milliseconds](statistics.md#surprisal-in-milliseconds)."
    )

    @property
    def tested_languages(self) -> list[str | None]:
        return [table.language or self.language for table in self.stimuli]

    @property
    def region_names(self) -> list[str]:
        return self.regions or self.stimuli[0].region_names

    @model_validator(mode="after")
    def _people_differ(self) -> Self:
        groups = [(each.label, each.language, each.region) for each in self.people or ()]
        if len(set(groups)) < len(groups):
            raise problem("people", "each table needs a `label`, `language` or `region` of its own")
        for region in {each.region for each in self.people or ()} - {None, *self.region_names}:
            if self.region_names or not str(region).isdigit():
                raise problem("people", f"'{region}' is none of the contrast's `regions`")
        if groups and abs(sum(condition_weights(self.effect).values())) > 1e-9:
            raise problem("people", "the `effect` must be a difference between conditions")
        if self.milliseconds and self.measure != "surprisal":
            raise problem("milliseconds", "only surprisal can be converted")
        return self

    @model_validator(mode="after")
    def _one_table_a_language(self) -> Self:
        languages = [table.language for table in self.stimuli]
        if len(languages) > 1 and len(set(languages) - {None}) < len(languages):
            raise problem("stimuli", "each of several tables needs a `language` of its own")
        if not self.regions and len({tuple(each.region_names) for each in self.stimuli}) > 1:
            raise problem("stimuli", "the tables' regions have different names. Give `regions`")
        return self

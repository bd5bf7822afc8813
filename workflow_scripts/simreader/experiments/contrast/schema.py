"""A study file describes a contrast with these keys."""

from dataclasses import replace
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, model_validator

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
from simreader.experiments.base.schema import (
    MEASURE_FIELD,
    Exclusions,
    Fit,
    Measure,
    TimesTable,
    UnknownWordPolicy,
)


def _valid_effect(effect: str) -> str:
    """Return the effect as it is, or raise ValueError if it is no sum of conditions."""
    condition_weights(effect)
    return effect


class Items(Stimuli):
    """The items of a contrast are given as a table.

    They can be arranged
    [as your lab keeps them](../how-to/materials.md#items-as-your-lab-keeps-them).
    """

    conditions: dict[Level, Column] | Listed[Column] | None = doc(
        None,
        "If each item takes up a single row, these columns hold its sentences, one for each "
        "condition. List the columns, or give each condition's name with its column.",
    )
    parts: Listed[Column] | None = doc(
        None, "If each sentence is cut up over several columns, list those columns in order."
    )
    target: dict[Level, Column] | Listed[Column] | None = doc(
        None,
        "If the sentences have no brackets, this column gives the number of the measured word, "
        "counted from 1. Each condition can have a column of its own. With `parts`, name the "
        "parts that are measured.",
    )
    spillover: int = doc(
        0,
        "This many words after the last measured word are measured too, each as a region of its "
        "own.",
        ge=0,
        le=9,
    )

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        if self.parts:
            if self.conditions:
                message = "with a column for each part, each condition needs its own row"
                raise problem("parts", message)
            if not isinstance(self.target, list) or not set(self.target) <= set(self.parts):
                raise problem("target", "should name those of `parts` that are measured")
        elif isinstance(self.target, list) and len(self.target) > 1:
            raise problem("target", "should be one column, or one for each condition by its name")
        return self

    @property
    def region_names(self) -> list[str]:
        """Return the names that these keys give the regions, or none if they go by numbers."""
        measured = [part for part in self.parts or () if part in (self.target or ())]
        if not measured and (self.target or self.spillover):
            measured = ["target"]
        spillover = [f"spillover{number}" for number in range(1, self.spillover + 1)]
        return measured + spillover

    def arrangement(self) -> Arrangement:
        """Return the steps that give each item and condition one row, with a marked sentence."""
        if isinstance(self.conditions, dict):
            conditions = list(self.conditions.items())
        else:
            conditions = [(column, column) for column in self.conditions or ()]
        if isinstance(self.target, dict):
            target = sorted((name.casefold(), column) for name, column in self.target.items())
        else:
            target = [("", column) for column in self.target or ()]
        return replace(
            super().arrangement(),
            conditions=tuple(conditions),
            parts=tuple(self.parts or ()),
            target=tuple(target),
            spillover=self.spillover,
        )


class People(TimesTable):
    """People's reading times at the regions of a contrast are given as a table.

    It needs the columns `reader`, `item`, `condition` and `rt`.
    """

    language: Language | None = doc(None, "The participants read the items in this language.")
    region: Level | None = doc(
        None, "If the contrast has several `regions`, the times were measured at this one."
    )
    per: Annotated[Literal["trial", "region", "word"], CaseInsensitive] = doc(
        "trial",
        "The table has one time for each `trial`, `region` or `word`. With `region`, it needs a "
        "column `region`. With `word`, it needs a column `position`, and the times of the words "
        "in each of the contrast's regions are added up.",
    )
    label: str = doc("people", "The figure shows this group of participants under this name.")
    exclude: Exclusions = doc(Exclusions(), "These rules say which times are left out.")

    @model_validator(mode="after")
    def _regions_are_clear(self) -> Self:
        if self.region and self.per != "trial":
            raise problem("region", f"with `per: {self.per}`, the table says which region it is")
        if self.wide and self.per == "trial":
            raise problem("wide", "say what its columns are, with `per: region` or `per: word`")
        return self


class Milliseconds(Section):
    """The fit of a reading-time experiment can convert a contrast's effect into milliseconds.

    A plain string stands for `times`.
    """

    times: str = doc(
        ...,
        "The fit of this reading-time experiment predicts the time of each word. The contrast's "
        "models must take part in that experiment too.",
    )
    by: Listed[Column] | None = doc(
        None,
        "The effect is given separately for each value of these columns of the items, such as "
        "their construction.",
    )
    observed: Listed[Annotated[Table, expand("path")]] | None = doc(
        None,
        "These tables hold published effects to compare the predictions with. Each needs a column "
        "`effect`, and can have `ci_low`, `ci_high`, `region`, `item` and the columns of `by`. By "
        "default, the observed effects are worked out from `people`.",
    )


class Contrast(BaseExperiment):
    """A contrast measures a difference between conditions in the surprisal of marked words."""

    stimuli: Listed[Annotated[Items, expand("path")]] = doc(
        ...,
        "The items are in this table, or in one table for each language. A table needs the "
        "columns `item`, `condition` and `sentence`, with the measured words in [brackets]. If it "
        "has a column `context`, the models read that before the sentence.",
    )
    regions: Listed[Level] | None = doc(
        None,
        "The bracketed regions of a sentence get these names, in order. By default they are "
        "numbered.",
    )
    effect: Annotated[str, AfterValidator(_valid_effect)] = doc(
        ...,
        "The effect is this sum or difference of conditions, such as `control - cognate` or "
        "`(a - b) - (c - d)`. Put quotes around a name that has a hyphen or a space, as in "
        '`"non-cognate" - cognate`.',
    )
    measure: Measure = MEASURE_FIELD
    unknown: UnknownWordPolicy = "drop"
    frequency: bool = doc(
        False,
        "With `true`, the effect is also fitted and drawn against the measured words' "
        "[frequency in the training text](experiments.md#frequency).",
    )
    snapshots: bool = doc(
        False,
        "With `true`, a further figure shows how the effect develops during training, for the "
        "models that have `snapshots`.",
    )
    people: Listed[Annotated[People, expand("path")]] | None = doc(
        None,
        "These tables hold human reading times for the same contrast. Their effect is fitted, and "
        "drawn beside that of the models.",
    )
    people_fit: Fit = doc(
        Fit(), "These settings change the [fit of people's times](experiments.md#people)."
    )
    milliseconds: Annotated[Milliseconds, expand("times")] | None = doc(
        None,
        "Name a reading-time experiment here to have the effect also given "
        "[in milliseconds](statistics.md#surprisal-in-milliseconds).",
    )

    @property
    def tested_languages(self) -> list[str | None]:
        """Return the language of each table of items, with None where the study gives none."""
        return [table.language or self.language for table in self.stimuli]

    @property
    def region_names(self) -> list[str]:
        """Return the regions' names, from the study or the table, or none if they are numbered."""
        return self.regions or self.stimuli[0].region_names

    @model_validator(mode="after")
    def _people_suit_the_contrast(self) -> Self:
        if not self.people:
            return self
        groups = {(table.label, table.language, table.region) for table in self.people}
        if len(groups) < len(self.people):
            raise problem("people", "each table needs a `label`, `language` or `region` of its own")
        for table in self.people:
            if table.region is not None and not self._may_have_region(table.region):
                raise problem("people", f"'{table.region}' is none of the contrast's `regions`")
        if abs(sum(condition_weights(self.effect).values())) > 1e-9:
            raise problem("people", "the `effect` must be a difference between conditions")
        return self

    def _may_have_region(self, region: str) -> bool:
        """Say whether this is a region's name, or a number where the regions have no names."""
        if self.region_names:
            return region in self.region_names
        return region.isdigit()

    @model_validator(mode="after")
    def _measure_can_be_converted(self) -> Self:
        if self.milliseconds and self.measure != "surprisal":
            raise problem("milliseconds", "only surprisal can be converted")
        return self

    @model_validator(mode="after")
    def _tables_go_together(self) -> Self:
        languages = {table.language for table in self.stimuli if table.language is not None}
        if len(self.stimuli) > 1 and len(languages) < len(self.stimuli):
            raise problem("stimuli", "each of several tables needs a `language` of its own")
        namings = {tuple(table.region_names) for table in self.stimuli}
        if not self.regions and len(namings) > 1:
            raise problem("stimuli", "the tables' regions have different names. Give `regions`")
        return self

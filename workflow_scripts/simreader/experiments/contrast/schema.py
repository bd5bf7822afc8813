"""A study file describes a contrast with these keys."""

from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, model_validator

from simreader.config.fields import (
    Column,
    Level,
    Listed,
    Name,
    Section,
    as_list,
    doc,
    expand,
    problem,
)
from simreader.config.schema import Table
from simreader.core.contrast_expression import condition_weights
from simreader.experiments import BaseExperiment
from simreader.experiments.base.masked_models import ANY_MEASURE_FIELD, MeasureOfAnyModel
from simreader.experiments.base.schema import Fit, UnknownWordPolicy
from simreader.stats.formula import Formula, LaggedTerm, columns_of_formula

from .factors.schema import Factors, factor_specs
from .factors.specs import Factor
from .items_schema import Items
from .people.schema import People

_PEOPLES_RESPONSES = {"rt", "log_rt", "residual_rt"}


def _valid_effect(effect: str) -> str:
    """Return the effect as it is, or raise ValueError if it is no sum of conditions."""
    condition_weights(effect)
    return effect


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
    """A contrast compares conditions at marked words, in models' surprisal and people's times."""

    models: Annotated[list[str], BeforeValidator(as_list)] = doc(
        [], "These groups from the study's `models` take part. With `people`, none is needed."
    )
    stimuli: Listed[Annotated[Items, expand("path")]] | None = doc(
        None,
        "The items are in this table, or in one table for each language. A table needs the "
        "columns `item`, `condition` and `sentence`, with the measured words in [brackets]. If it "
        "has a column `context`, the models read that before the sentence. People alone "
        "can do without.",
    )
    regions: Listed[Level] | None = doc(
        None,
        "The bracketed regions of a sentence get these names, in order. By default they are "
        "numbered. Without `stimuli`, these are the regions or the word numbers to analyse.",
    )
    factors: Factors = doc(
        {},
        "The conditions cross these [factors](experiments.md#factors), as in `{ambiguity: [amb, "
        "unamb], length: [long, short]}`, and all main effects and interactions are tested. The "
        "levels are in a column of the factor's name or in the conditions' names, or you list each "
        "level's conditions. A contrast needs this key, or `effect`, or both.",
    )
    effect: Annotated[str, AfterValidator(_valid_effect)] | None = doc(
        None,
        "The effect is this sum or difference of conditions, such as `control - cognate` or "
        "`(a - b) - (c - d)`. Put quotes around a name that has a hyphen or a space, as in "
        '`"non-cognate" - cognate`.',
    )
    measure: MeasureOfAnyModel = ANY_MEASURE_FIELD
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
    people_fits: dict[Name, Fit] = doc(
        {}, "These further fits of people's times are made, under names of your choice."
    )
    milliseconds: Annotated[Milliseconds, expand("times")] | None = doc(
        None,
        "Name a reading-time experiment here to have the effect also given "
        "[in milliseconds](statistics.md#surprisal-in-milliseconds).",
    )

    @property
    def tested_languages(self) -> list[str | None]:
        """Return the language of each table of items, with None where the study gives none."""
        return [table.language or self.language for table in self.stimuli or ()]

    @property
    def region_names(self) -> list[str]:
        """Return the regions' names, from the study or the table, or none if they are numbered."""
        return self.regions or (self.stimuli[0].region_names if self.stimuli else [])

    @property
    def baseline_regions(self) -> list[str]:
        """Return the regions before the target, at which no effect is expected."""
        return self.region_names[: self.stimuli[0].before] if self.stimuli else []

    @property
    def weights(self) -> dict[str, float]:
        """Return each condition's weight in the `effect`, or nothing if there is none."""
        return condition_weights(self.effect) if self.effect else {}

    @property
    def factor_specs(self) -> tuple[Factor, ...]:
        """Return the factors in the form that a job's spec holds."""
        return factor_specs(self.factors)

    @property
    def is_factorial_in_people(self) -> bool:
        """Say whether people's default fit crosses the conditions with the groups of readers."""
        tables = self.people or ()
        return bool(self.factors) or any(
            table.groups or table.measures or table.residual for table in tables
        )

    @property
    def uses_wordfreq(self) -> bool:
        """Say whether a fit of people names words' frequency, which the report must credit."""
        fits = [self.people_fit, *self.people_fits.values()]
        columns = {column for fit in fits for column in columns_of_formula(fit.formula)}
        predictors = {
            LaggedTerm.from_column(name).predictor for name in columns - set(self.factors)
        }
        return bool(self.stimuli) and "frequency" in predictors

    @model_validator(mode="after")
    def _has_what_it_needs(self) -> Self:
        if not (self.models or self.people):
            raise problem("models", "a contrast needs `models`, or `people`, or both")
        if self.models and not self.stimuli:
            raise problem("stimuli", "this key is required, since the contrast has `models`")
        if not (self.effect or self.factors):
            raise problem("effect", "a contrast needs an `effect`, or `factors`, or both")
        if self.frequency and "frequency" in self.factors:
            raise problem("frequency", "it needs the name of the factor `frequency` for itself")
        for key in ("frequency", "snapshots", "milliseconds"):
            if getattr(self, key) and not (self.models and self.effect):
                raise problem(key, "it is of the models' `effect`, so it needs both of those keys")
        if (self.figure.x or self.figure.colour or self.figure.panels) and not (
            self.models and self.effect
        ):
            raise problem("figure", "`x`, `colour` and `panels` are for the models' `effect`")
        return self

    @model_validator(mode="after")
    def _fits_are_under_their_keys(self) -> Self:
        for key, fits in {"fit": [self.fit], "fits": list(self.fits.values())}.items():
            for fit in fits:
                response = Formula(fit.formula).response_columns if fit.formula else []
                is_of_people = not self.models or _PEOPLES_RESPONSES.intersection(response)
                if self.people and is_of_people and (key == "fits" or fit != Fit()):
                    raise problem(key, f"this key is for models. For people, write `people_{key}`")
                if not (self.effect or fit.formula) and (key == "fits" or fit != Fit()):
                    raise problem(key, "without an `effect`, a fit of the models needs a `formula`")
        if self.people_fits and not self.people:
            raise problem("people_fits", "the contrast has no `people`")
        return self

    @model_validator(mode="after")
    def _people_suit_the_contrast(self) -> Self:
        if not self.people:
            return self
        groups = {
            (table.label, table.groups, table.language, table.region) for table in self.people
        }
        if len(groups) < len(self.people):
            raise problem("people", "each table needs a `label`, `language` or `region` of its own")
        for table in self.people:
            if table.region is not None and not self._may_have_region(table.region):
                raise problem("people", f"'{table.region}' is none of the contrast's `regions`")
        if len({bool(table.residual) for table in self.people}) > 1:
            raise problem("people", "either all tables should have a `residual`, or none")
        if abs(sum(self.weights.values())) > 1e-9:
            raise problem("people", "the `effect` must be a difference between conditions")
        return self

    def _may_have_region(self, region: str) -> bool:
        """Say whether this is a region's name, or a number where the regions have no names."""
        if self.region_names:
            return region in self.region_names
        return region.isdigit() or not self.stimuli

    @model_validator(mode="after")
    def _measure_can_be_converted(self) -> Self:
        if self.milliseconds and self.measure != "surprisal":
            raise problem("milliseconds", "only surprisal can be converted")
        return self

    @model_validator(mode="after")
    def _tables_go_together(self) -> Self:
        if not self.stimuli:
            return self
        languages = {table.language for table in self.stimuli if table.language is not None}
        if len(self.stimuli) > 1 and len(languages) < len(self.stimuli):
            raise problem("stimuli", "each of several tables needs a `language` of its own")
        namings = {tuple(table.region_names) for table in self.stimuli}
        if not self.regions and len(namings) > 1:
            raise problem("stimuli", "the tables' regions have different names. Give `regions`")
        return self

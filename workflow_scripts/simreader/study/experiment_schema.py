"""The experiments of a study file: their keys, defaults and checks."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from simreader.study.effect import condition_weights
from simreader.study.fields import Folded, Language, Level, Listed, Name, Section, expand, problem
from simreader.study.formula import formula_columns


def _valid_formula(formula: str) -> str:
    formula_columns(formula)
    return " ".join(formula.split())


def _valid_effect(effect: str) -> str:
    condition_weights(effect)
    return effect


class Table(Section):
    """A CSV, TSV or xlsx file. A plain string is a registry name or a path."""

    path: str = Field(description="A name in the registry, or a path relative to the study file.")
    columns: dict[str, str] = Field(
        {}, description="Your names for our columns, as in `{item: ItemID}`."
    )
    sheet: str | None = Field(None, description="The sheet of a workbook, if several would do.")


class Stimuli(Table):
    """A table of items, for all models or for those that know one language."""

    language: Language | None = Field(
        None, description="Only models trained on this language read these items."
    )


class Fit(Section):
    """A mixed model, fitted by lme4 with lmerTest's p-values."""

    formula: Annotated[str, AfterValidator(_valid_formula)] | None = Field(
        None, description="An lme4 formula. See [the default](method.md#fits)."
    )
    by: Listed[str] | None = Field(
        None,
        description="Fit each combination of these columns apart. By default, with a formula, all "
        "rows are fitted together.",
    )
    where: dict[str, Listed[Level]] = Field({}, description="Fit only the rows with these values.")
    reference: dict[str, Level] = Field(
        {}, description="Reference levels. By default, the level that the study lists first."
    )
    reml: bool = Field(True, description="`false` fits by maximum likelihood.")


class BaseExperiment(Section):
    """The keys that every experiment has."""

    models: Listed[str] = Field(description="Groups from `models`.")
    title: str | None = Field(None, description="For the figure. By default, the name.")
    fit: Fit = Field(Fit(), description="The main fit.")
    fits: dict[Name, Fit] = Field({}, description="Further fits, by name.")


class Contrast(BaseExperiment):
    """A difference between conditions in the surprisal of marked words."""

    type: Annotated[Literal["contrast"], Folded] = Field(description="The kind of experiment.")
    stimuli: Listed[Annotated[Stimuli, expand("path")]] = Field(
        description="Columns `item`, `condition` and `sentence`, with the measured words in "
        "[brackets]. One table, or one for each language."
    )
    effect: Annotated[str, AfterValidator(_valid_effect)] = Field(
        description="A sum of conditions, such as `control - cognate` or `(a - b) - (c - d)`. "
        'Quote a name that has a hyphen or a space: `"non-cognate" - cognate`.'
    )
    unknown: Annotated[Literal["drop", "keep"], Folded] = Field(
        "drop",
        description="What to do with an item that has an unknown word up to its last measured one.",
    )

    @model_validator(mode="after")
    def _one_table_a_language(self) -> Self:
        languages = [table.language for table in self.stimuli]
        if len(languages) > 1 and len(set(languages) - {None}) < len(languages):
            raise problem("stimuli", "each of several tables needs a `language` of its own")
        return self


Experiment = Contrast

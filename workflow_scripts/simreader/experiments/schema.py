"""The keys that kinds of experiment share."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from simreader.core.formula import column_name, formula_columns
from simreader.scoring.measures import MEASURES
from simreader.study.fields import Folded, Language, Level, Listed, Name, Section, doc
from simreader.study.figure_settings import Figures
from simreader.study.schema import Table

Rate = Annotated[float, Field(ge=0)]
_UNKNOWN = "What to do with an item that has an unknown word up to its last measured one."
Unknown = Annotated[Literal["drop", "keep"], Folded, Field(description=_UNKNOWN)]


def _valid_formula(formula: str) -> str:
    formula_columns(formula)
    return " ".join(formula.split())


def _valid_term(term: str) -> str:
    if formula_columns(f"1 ~ {term}") != term.split(":"):
        raise ValueError("should be a column, or an interaction such as `a:b`")
    return term


Measure = Annotated[Literal[*MEASURES], Folded]  # type: ignore[valid-type]
MEASURE = doc("surprisal", "The [measure of each word](method.md#measures).")


class Stimuli(Table):
    """A table of items, for all models or for those that know one language."""

    language: Language | None = doc(None, "Only models trained on this language read these items.")


class Fit(Section):
    """A mixed model, fitted by lme4 with lmerTest's p-values."""

    formula: Annotated[str, AfterValidator(_valid_formula)] | None = doc(
        None, "An lme4 formula. See [the default](method.md#fits)."
    )
    by: Listed[str] | None = doc(
        None,
        "Fit each combination of these columns apart. By default a contrast with a "
        "formula is fitted as a whole, and the other experiments model by model.",
    )
    where: dict[str, Listed[Level]] = doc({}, "Fit only the rows with these values.")
    reference: dict[str, Level] = doc(
        {}, "Reference levels. By default, the level that the study lists first."
    )
    reml: bool | None = doc(
        None, "`false` fits by maximum likelihood, which reading times do by default."
    )
    engine: Annotated[Literal["auto", "lme4", "crossproducts"], Folded] = doc(
        "auto",
        "What [finds the optimum](method.md#fits). `auto` takes cross-products from 5,000 rows on.",
    )
    test: Listed[Annotated[str, AfterValidator(_valid_term)]] | None = doc(
        None, "Fixed effects to test by likelihood ratio, by leaving each out in turn."
    )


Column = Annotated[str, AfterValidator(column_name)]


class Figure(Figures):
    """One experiment's figures. What it leaves out is taken from the study's `figures`."""

    x: Column | None = doc(None, "For a contrast: the column on the horizontal axis.")
    colour: Column | None = doc(None, "For a contrast: the column whose values get a colour each.")
    panels: list[Column] | Column | None = doc(
        None, "For a contrast or a trial order: the columns whose values get a panel each."
    )


class Planted(Section):
    """What was built into generated data. The report shows it beside the effect that was found."""

    value: float | Literal["positive", "negative"] = doc(..., "The true effect, or its sign.")
    where: dict[str, Level] = doc({}, "Which estimates it is of. The last entry that fits counts.")
    note: str = doc("", "A remark on it.")


class BaseExperiment(Section):
    """The keys that every experiment has."""

    type: str
    models: Listed[str] = doc(..., "Groups from `models`.")
    title: str | None = doc(None, "For the figure. By default, the name.")
    fit: Fit = doc(Fit(), "The main fit.")
    fits: dict[Name, Fit] = doc({}, "Further fits, by name.")
    figure: Figure = doc(Figure(), "How its figures look.")
    planted: Listed[Planted] | None = doc(None, "The known answers, if its data are generated.")


class Adaptive(BaseExperiment):
    """The keys of experiments in which models learn as they read."""

    carry_gradients: bool = doc(False, "Never clear gradients, like neural-complexity 1.x.")


def _two_conditions(names: list[str]) -> list[str]:
    if len({name.casefold() for name in names}) != 2 or len(names) != 2:
        raise ValueError("should be two different conditions")
    return [name.casefold() for name in names]


Pair = Annotated[list[Level], AfterValidator(_two_conditions)]

"""The keys by which a study says how its table of items is arranged."""

from dataclasses import replace
from typing import Annotated, Self

from pydantic import AfterValidator, model_validator

from simreader.config.fields import Column, Level, Listed, doc, problem
from simreader.core.columns import column_name
from simreader.core.specs import Arrangement
from simreader.experiments import Stimuli


def _column_or_pattern(header: str) -> str:
    return header if "#" in header else column_name(header)


_Part = Annotated[str, AfterValidator(_column_or_pattern)]
_Target = Annotated[Level, AfterValidator(column_name)]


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
    parts: Listed[_Part] | None = doc(
        None,
        "If each sentence is cut up over several columns, list those columns in order, or give a "
        "pattern such as `w#`, in which `#` stands for a number.",
    )
    target: dict[Level, _Target] | Listed[_Target] | None = doc(
        None,
        "If the sentences have no brackets, this says which word is measured. It is a column that "
        "holds the word or its number from 1, or such a number itself, or the tag or region that "
        "the word has in a file of trials. Each condition can have its own, and a list marks "
        "several regions. With `parts`, name the parts that are measured.",
    )
    spillover: int = doc(
        0,
        "This many words after the last measured word are measured too, each as a region of its "
        "own.",
        ge=0,
        le=9,
    )
    before: int = doc(
        0,
        "This many words before the first measured word are measured too, as a baseline.",
        ge=0,
        le=9,
    )

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        if self.parts:
            if self.conditions:
                message = "with a column for each part, each condition needs its own row"
                raise problem("parts", message)
            if self._has_pattern and len(self.parts) > 1:
                raise problem("parts", "should be one pattern, or a list of columns")
            names_parts = self._has_pattern or set(self.target or ()) <= set(self.parts)
            if not (isinstance(self.target, list) and names_parts):
                raise problem("target", "should name those of `parts` that are measured")
        return self

    @property
    def _has_pattern(self) -> bool:
        return any("#" in part for part in self.parts or ())

    @property
    def region_names(self) -> list[str]:
        """Return the names that these keys give the regions, or none if they go by numbers."""
        measured = [part for part in self.parts or () if part in (self.target or ())]
        if not measured and isinstance(self.target, list) and len(self.target) > 1:
            measured = list(self.target)
        if not measured and (self.target or self.spillover or self.before):
            measured = ["target"]
        spillover = [f"spillover{number}" for number in range(1, self.spillover + 1)]
        before = [f"before{number}" for number in range(self.before, 0, -1)]
        return before + measured + spillover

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
            before=self.before,
        )

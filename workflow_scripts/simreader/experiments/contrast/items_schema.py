"""The keys by which a study says how its table of items is arranged."""

from dataclasses import replace
from typing import Self

from pydantic import model_validator

from simreader.config.fields import Column, Level, Listed, doc, problem
from simreader.core.specs import Arrangement
from simreader.experiments import Stimuli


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

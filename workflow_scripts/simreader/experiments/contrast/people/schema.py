"""A study file describes people's reading times at a contrast with these keys."""

from typing import Annotated, Literal, Self

from pydantic import model_validator

from simreader.config.fields import (
    CaseInsensitive,
    Column,
    Language,
    Level,
    Listed,
    doc,
    expand,
    problem,
)
from simreader.config.schema import Table
from simreader.config.table_keys import TimesTable
from simreader.experiments.base.schema import Exclusions


class People(TimesTable):
    """People's reading times at the regions of a contrast are given as a table.

    It needs the columns `reader`, `item`, `condition` and `rt`, or is a file as
    [your software saved it](input-tables.md).
    """

    language: Language | None = doc(None, "The participants read the items in this language.")
    region: Level | None = doc(
        None, "If the contrast has several `regions`, the times were measured at this one."
    )
    per: Annotated[Literal["trial", "region", "word"], CaseInsensitive] | None = doc(
        None,
        "The table has one time for each `trial`, `region` or `word`. With `region`, it needs a "
        "column `region`. With `word`, it needs a column `position`, and the times of the words "
        "in each of the contrast's regions are added up. By default, simreader tells which it is "
        "from the table.",
    )
    label: str = doc("people", "The figure shows this group of participants under this name.")
    groups: Column | None = doc(
        None,
        "If the table holds several groups of participants, this column says which a reader is "
        "in. It can be a column of `readers`, and its values take the place of `label`.",
    )
    readers: Annotated[Table, expand("path")] | None = doc(
        None,
        "This table has a row for each reader, with a column `reader` and others such as "
        "proficiency. Formulas, `groups` and `exclude` can name those columns.",
    )
    measures: Listed[Column] | None = doc(
        None,
        "Each of these [measures](experiments.md#several-measures) is analysed, as in `[gaze, "
        "gopast, total]` or `[rt, correct]`. The default is `rt` alone.",
    )
    residual: Listed[Column] | None = doc(
        None,
        "Each reader's times are regressed on these columns, such as `length`, and the "
        "[residual times](experiments.md#residual-times) are analysed.",
    )
    exclude: Exclusions = doc(
        Exclusions(), "These rules say which readers, items and times are left out."
    )

    @model_validator(mode="after")
    def _regions_are_clear(self) -> Self:
        if self.region and self.per not in (None, "trial"):
            raise problem("region", f"with `per: {self.per}`, the table says which region it is")
        if self.wide and (self.per == "trial" or self.region):
            raise problem("wide", "its columns are regions or words, so a trial has several times")
        return self

    @model_validator(mode="after")
    def _groups_are_named_once(self) -> Self:
        if self.groups and self.label != People.model_fields["label"].default:
            raise problem("label", "with `groups`, that column's values name the groups")
        return self

"""The keys of a table of people's trials, which several kinds of experiment share."""

from dataclasses import replace
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, model_validator

from simreader.config.fields import CaseInsensitive, Column, Listed, Section, doc, problem
from simreader.config.schema import Table
from simreader.core.specs import Arrangement


class Wide(Section):
    """A wide table has one row for each trial, and a column for each of its times.

    A list or a pattern alone stands for `rt`.
    """

    rt: Listed[str] = doc(
        ...,
        "The times are in these columns, in order. You can also give a pattern such as `S#.RT`, in "
        "which `#` stands for a number.",
    )
    word: Listed[str] | None = doc(
        None,
        "The words are in these columns, or in those that fit this pattern. Positions then count "
        "from the first word that is there.",
    )

    @model_validator(mode="after")
    def _check_that_columns_pair_up(self) -> Self:
        if self.word and len(self.word) != len(self.rt):
            raise problem("word", "should be a pattern if `rt` is, or else list as many columns")
        return self


class Answers(Section):
    """A trial is correct if its response equals its key, in any letter case."""

    response: Column = doc(..., "This column holds the answer that the reader gave.")
    key: Column = doc(..., "This column holds the right answer.")


def _times_alone(content: Any) -> Any:
    return content if content is None or isinstance(content, dict) else {"rt": content}


class TimesTable(Table):
    """People's reading times are read from a table with these settings."""

    reader: Listed[Column] | None = doc(
        None,
        "These columns together identify a reader, as in `[group, participant]`. `file` stands "
        "for the file's name.",
    )
    wide: Annotated[Wide | None, BeforeValidator(_times_alone)] = doc(
        None, "If each trial is one row, these are the columns of its times and words."
    )
    unit: Annotated[Literal["ms", "s", "us", "other"], CaseInsensitive] | None = doc(
        None,
        "The times are in milliseconds, seconds or microseconds, or are something `other`, such as "
        "logarithms. Give this only if [the times are refused](input-tables.md#units-of-time).",
    )
    correct: Answers | None = doc(
        None, "The column `correct` is worked out from these two columns."
    )

    def arrangement(self) -> Arrangement:
        """Return the steps that rearrange any table, and those for one of times."""
        return replace(
            super().arrangement(),
            answers=(self.correct.response, self.correct.key) if self.correct else (),
            reader=tuple(self.reader or ()),
            wide=tuple(self.wide.rt) if self.wide else (),
            wide_words=tuple(self.wide.word or ()) if self.wide else (),
            unit=self.unit or "",
        )

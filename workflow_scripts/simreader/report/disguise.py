"""Puts neutral labels in the place of readers' names, in tables, formulas and settings."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd

from simreader.stats.coding import level_label
from simreader.stats.readers import neutral_labels
from simreader.stats.specs import VERSUS

# These columns of fits and estimates can quote a level, as R or simreader spells it there.
_COLUMNS_OF_TEXT = ("formula", "controls", "message", "warning", "question", "statement", "note")
_COLUMNS_OF_TERMS = ("term", "reference")

_QUOTE = "[\"']"
_END_OF_WORD = r"(?!\w)"
_START_OF_NAME = r"(?<![\w.])"  # R's names can hold dots.


class Disguise:
    """A disguise holds the neutral labels of one experiment's readers, for each column of names."""

    def __init__(self) -> None:
        self._labels: dict[str, dict[str, Any]] = {}  # by column, and then by name

    @property
    def columns(self) -> list[str]:
        """Return the columns that name readers."""
        return list(self._labels)

    def add(self, column: pd.Series) -> None:
        """Take this column's values to be names, and give each a label."""
        labels = self._labels.setdefault(str(column.name), {})
        for name, neutral in neutral_labels(column).items():
            # The column may have been added before, from other rows, so the count goes on.
            if isinstance(neutral, str):
                neutral = _next_label(labels)
            spelling = level_label(name) if isinstance(name, float) else str(name)
            labels.setdefault(spelling, neutral)

    def label_of(self, column: str, name: object) -> Any:
        """Return a name's label. A name that is not in the data gets a new one."""
        labels = self._labels[column]
        if str(name) in labels:
            return labels[str(name)]
        # A study may spell a name in another case.
        folded = level_label(name)
        for spelling, neutral in labels.items():
            if spelling.casefold() == folded:
                return neutral
        return labels.setdefault(folded, _next_label(labels))

    def in_column(self, column: str, names: pd.Series) -> pd.Series:
        """Return the label of each name, and leave empty cells empty."""
        return names.map({name: self.label_of(column, name) for name in names.dropna().unique()})

    def in_table(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return a table of results, which was read as text, with labels for the names in it."""
        table = table.copy()
        for column in self._labels:
            for header in table.columns.intersection([column, f"by_{column}", VERSUS + column]):
                table[header] = self.in_column(column, table[header]).astype(table[header].dtype)
        if {"at", "formula"} <= set(table):  # In a table of contrasts, terms are bare levels.
            for header in ("at", "term"):
                table[header] = [
                    self._in_contrast(levels, formula)
                    for levels, formula in zip(table[header], table["formula"], strict=True)
                ]
        for header in table.columns.intersection(_COLUMNS_OF_TEXT):
            table[header] = table[header].map(self.in_text, na_action="ignore")
        for header in table.columns.intersection(_COLUMNS_OF_TERMS):
            table[header] = table[header].map(self._in_term, na_action="ignore")
        return table

    def in_text(self, text: str) -> str:
        """Return a formula or a message with labels for the names in it."""
        for column in self._labels:
            if not _may_quote_levels(text, column):
                continue
            column_pattern = rf"\b{re.escape(column)}"
            # A name is quoted, or follows its column as in `readerp07` and `reader=p07`.
            text = self._replace_names(column, text, before=_QUOTE, after=_QUOTE)
            text = self._replace_names(column, text, before=rf"{column_pattern}[)=]?")
            comparison = rf"{column_pattern}\s*(?:[=!]=\s*\d+|%in%\s*c\([\d\s,]+\))"
            text = re.sub(comparison, partial(self._in_comparison, column), text)
        return text

    def in_settings(self, settings: Any, key: str = "") -> Any:
        """Return what stands under a key of the study, with labels for the names in it."""
        if key in ("formula", "baseline") and isinstance(settings, str):
            return self.in_text(settings)
        if isinstance(settings, list):
            return [self.in_settings(element) for element in settings]
        if not isinstance(settings, Mapping):
            return settings
        disguised = {name: self.in_settings(nested, name) for name, nested in settings.items()}
        for column in disguised.keys() & self._labels.keys():
            names = settings[column]
            if key == "reference" or (key == "where" and isinstance(names, str)):
                disguised[column] = str(self.label_of(column, names))
            elif key in ("where", "levels"):
                disguised[column] = [str(self.label_of(column, name)) for name in names]
            elif key == "coding" and isinstance(names, Mapping):
                disguised[column] = {
                    contrast: self._in_bare_levels(column, difference)
                    for contrast, difference in names.items()
                }
        return disguised

    def _in_contrast(self, levels: Any, formula: object) -> Any:
        for column in self._labels:
            if isinstance(levels, str) and _may_quote_levels(formula, column):
                levels = self._in_bare_levels(column, levels)
        return levels

    def _in_term(self, term: str) -> str:
        """Disguise a term, with the second name of a coded difference like `readerp08 - p07`."""
        for column in self._labels:
            if _may_quote_levels(term, column):
                term = self._replace_names(column, term, before=" - ")
        return self.in_text(term)

    def _in_bare_levels(self, column: str, text: str) -> str:
        """Disguise each name that is a word of its own, or that follows the column's name."""
        return self._replace_names(column, text, before=f"{_START_OF_NAME}(?:{re.escape(column)})?")

    def _in_comparison(self, column: str, comparison: re.Match[str]) -> str:
        """Rewrite `reader != 7`, which R takes to be about the name "7"."""

        def quoted_label(name: re.Match[str]) -> str:
            return f"'{self.label_of(column, name[0])}'"

        return re.sub(r"\b\d+", quoted_label, comparison[0])

    def _replace_names(self, column: str, text: str, before: str, after: str = _END_OF_WORD) -> str:
        """Replace each of a column's names that stands between two patterns."""
        if not self._labels[column]:
            return text
        # One name may be the start of another, so the longest is tried first.
        names = sorted(self._labels[column], key=len, reverse=True)
        any_name = "|".join(re.escape(name) for name in names)

        def with_label(match: re.Match[str]) -> str:
            return f"{match['before']}{self.label_of(column, match['name'])}"

        pattern = f"(?P<before>{before})(?P<name>{any_name})(?={after})"
        return re.sub(pattern, with_label, text, flags=re.IGNORECASE)


def without_groupings(formula: str) -> str:
    """Remove the bar of each random effect, and the grouping factors after it."""
    return re.sub(r"\|[^()]*\)", ")", formula)


def _next_label(labels: Mapping[str, Any]) -> str:
    return f"anon{len(labels) + 1}"


def _may_quote_levels(text: object, column: str) -> bool:
    """Say whether a text has the column anywhere but after the bar of a random effect."""
    pattern = _START_OF_NAME + re.escape(column)
    return bool(re.search(pattern, without_groupings(str(text)), re.IGNORECASE))

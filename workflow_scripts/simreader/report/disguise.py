"""Puts neutral labels in the place of readers' names, in tables, formulas and settings."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd

from simreader.stats.coding import label
from simreader.stats.readers import neutral_labels

# Columns of a fit's table that can quote a level, as R or simreader spells it there
_SENTENCES = ("formula", "controls", "message", "warning")
_LEVELS = ("term", "reference")


class Disguise:
    """The neutral labels of one experiment's readers, for each column that names them."""

    def __init__(self) -> None:
        self._labels: dict[str, dict[str, Any]] = {}

    @property
    def columns(self) -> list[str]:
        return list(self._labels)

    def add(self, column: pd.Series) -> None:
        """Take this column's values to be names."""
        known = self._labels.setdefault(str(column.name), {})
        for name, neutral in neutral_labels(column).items():
            if isinstance(neutral, str):  # the column may have been added before, from other rows
                neutral = f"anon{len(known) + 1}"
            known.setdefault(label(name) if isinstance(name, float) else str(name), neutral)

    def neutral(self, column: str, name: object) -> Any:
        """Return a name's label. One that is not in the data gets a new one."""
        known = self._labels[column]
        if str(name) in known:
            return known[str(name)]
        # A study may spell a name in another case.
        alike = (spelling for spelling in known if spelling.casefold() == label(name))
        return known.setdefault(next(alike, label(name)), f"anon{len(known) + 1}")

    def table(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return a table of results, read as text, without names."""
        table = table.copy()
        for column in self._labels:
            for name in table.columns.intersection([column, f"by_{column}"]):
                table[name] = self.values(column, table[name]).astype(table[name].dtype)
        if {"at", "formula"} <= set(table):  # contrasts, whose terms are bare levels
            for name in ("at", "term"):
                table[name] = list(map(self._contrast, table[name], table["formula"]))
        for name in table.columns.intersection(_SENTENCES):
            table[name] = table[name].map(self.sentence, na_action="ignore")
        for name in table.columns.intersection(_LEVELS):
            table[name] = table[name].map(self._term, na_action="ignore")
        return table

    def values(self, column: str, names: pd.Series) -> pd.Series:
        return names.map({name: self.neutral(column, name) for name in names.dropna().unique()})

    def sentence(self, text: str) -> str:
        """Return a formula or a message with labels for the names in it."""
        for column in self._labels:
            if _has_levels(text, column):
                text = self._replaced(column, text, before="[\"']", after="[\"']")
                text = self._replaced(column, text, before=rf"\b{re.escape(column)}[)=]?")
                numbers = rf"\b{re.escape(column)}\s*(?:[=!]=\s*\d+|%in%\s*c\([\d\s,]+\))"
                text = re.sub(numbers, partial(self._quoted, column), text)
        return text

    def settings(self, value: Any, key: str = "") -> Any:
        """Return the settings under a key of the study, with labels for the names in them."""
        if key in ("formula", "baseline") and isinstance(value, str):
            return self.sentence(value)
        if isinstance(value, list):
            return [self.settings(part) for part in value]
        if not isinstance(value, Mapping):
            return value
        changed = {name: self.settings(part, name) for name, part in value.items()}
        for column in changed.keys() & self._labels.keys():
            named = value[column]
            if key == "reference" or (key == "where" and isinstance(named, str)):
                changed[column] = str(self.neutral(column, named))
            elif key in ("where", "levels"):
                changed[column] = [str(self.neutral(column, name)) for name in named]
            elif key == "coding" and isinstance(named, Mapping):
                changed[column] = {k: self._words(column, text) for k, text in named.items()}
        return changed

    def _contrast(self, levels: Any, formula: object) -> Any:
        for column in self._labels:
            if isinstance(levels, str) and _has_levels(formula, column):
                levels = self._words(column, levels)
        return levels

    def _term(self, text: str) -> str:
        """Also disguise the second name of a coded difference, such as `readerp08 - p07`."""
        for column in self._labels:
            if _has_levels(text, column):
                text = self._replaced(column, text, before=" - ")
        return self.sentence(text)

    def _words(self, column: str, text: str) -> str:
        return self._replaced(column, text, before=rf"(?<![\w.])(?:{re.escape(column)})?")

    def _quoted(self, column: str, comparison: re.Match[str]) -> str:
        """Rewrite `reader != 7`, which R takes to be about the name "7"."""
        return re.sub(r"\b\d+", lambda name: f"'{self.neutral(column, name[0])}'", comparison[0])

    def _replaced(self, column: str, text: str, before: str, after: str = r"(?!\w)") -> str:
        known = self._labels[column]
        if not known:
            return text
        names = "|".join(map(re.escape, sorted(known, key=len, reverse=True)))
        return re.sub(
            f"({before})({names})(?={after})",
            lambda match: f"{match[1]}{self.neutral(column, match[2])}",
            text,
            flags=re.IGNORECASE,
        )


def _has_levels(text: object, column: str) -> bool:
    """Whether a text has the column anywhere but after the bar of a random effect."""
    without_groupings = re.sub(r"\|[^()]*\)", ")", str(text))
    return bool(re.search(rf"(?<![\w.]){re.escape(column)}", without_groupings))

"""What a kind of experiment hands to the report's findings: estimates, and words for them."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from simreader.core import Frozen
from simreader.core.model_specs import ModelEntry
from simreader.core.prose import listed
from simreader.core.tables import read_noted_table
from simreader.experiments.base.specs import MODEL_COLUMNS
from simreader.figures.labels import Look, as_text, labels_of
from simreader.stats.coding import read_references
from simreader.stats.formula import Formula


class Premise(Frozen):
    """An effect that must be there before a change in it, or a difference in it, can be tested."""

    rows: pd.DataFrame  # its estimates. Any one of a row's own must be clearly above 0.
    by: tuple[str, ...]  # the columns that say which rows are a row's own
    lacking: str  # what is said where none is, as a clause


class Finding(Frozen):
    """One quantity, for each group that it was estimated in."""

    title: str
    unit: str
    rows: pd.DataFrame  # of a fit's table. A column `null` can put another value in the place of 0.
    above: str  # what an interval above that value shows, as a clause
    below: str
    unclear: str
    caveats: tuple[str, ...] = ()
    is_control: bool = False  # such as word length, which gets no sentence and no adjustment
    premise: "Premise | None" = None
    of_people: bool = False  # its rows are of people's times alone, and of no model
    # Such as `ms` for `ms for one standard deviation`. With "", later estimates have no unit.
    short_unit: str | None = None
    # `unclear` usually denies something, as "did not clearly differ" does. The report then says
    # "in any of the 4 cases", since "in all 4" would leave open that it did differ in some.
    unclear_is_negated: bool = True

    @property
    def unit_when_repeated(self) -> str:
        """Return the unit of every estimate after the first, which is `unit` unless shortened."""
        return self.unit if self.short_unit is None else self.short_unit


class Results(Frozen):
    """One experiment's settings and tables."""

    name: str
    folder: Path
    experiment: Any
    look: Look
    labels: tuple[str, ...] = ()
    models: tuple[ModelEntry, ...] = ()

    def has_table(self, kind: str) -> bool:
        return (self.folder / f"{self.name}.{kind}.tsv").exists()

    def models_behind(self, row: pd.Series) -> list[ModelEntry]:
        """Return the models that a row of a table speaks of, by the columns that name them."""
        behind = []
        for model, label in labels_of(self.models).items():
            columns = vars(model) | {"label": label, "model": model.name}
            named = (
                name for name in MODEL_COLUMNS if columns.get(name) and pd.notna(row.get(name))
            )
            if all(as_text(row[name]) == str(columns[name]) for name in named):
                behind.append(model)
        return behind

    def noted_table(self, kind: str) -> tuple[pd.DataFrame, list[str]]:
        return read_noted_table(self.folder / f"{self.name}.{kind}.tsv", self.labels)

    def table(self, kind: str) -> pd.DataFrame:
        return self.noted_table(kind)[0]

    @property
    def has_row_for_each_model(self) -> bool:
        """Then a fit's residuals are the differences between models."""
        path = self.folder / f"{self.name}.effects.tsv"
        models = pd.read_csv(path, sep="\t", usecols=lambda name: name == "model", nrows=20_000)
        return not models.duplicated().any()

    def term(self, term: str, fit: str = "fit", response: str | None = None) -> pd.DataFrame:
        """The rows of one coefficient, in those fits that explain this response."""
        table = self.table(fit)
        rows = table[table["term"] == term]
        if response is None:
            return rows
        return rows.loc[[Formula(text).response == response for text in rows["formula"]]]

    def interacting(
        self, term: str, fit: str = "fit", centred: Iterable[str] = ()
    ) -> tuple[str, ...]:
        """A caveat, if the coefficient is not the term's effect throughout."""
        own, table = set(term.split(":")), self.table(fit).dropna(subset="term")
        others = {part for t in table["term"] if own < set(t.split(":")) for part in t.split(":")}
        if not others - own - set(centred):
            return ()
        where = listed(f"`{each}`" for each in sorted(others - own))
        return (f"`{term}` is part of an interaction, so its estimate holds where {where} is 0.",)


def as_estimates(table: pd.DataFrame) -> pd.DataFrame:
    """Turn a table of intervals that no fit made into the rows of a `Finding`.

    It needs a column `p`, as `stats.pooling.Estimate` has, for its tests to be adjusted.
    """
    table = table.assign(converged=True, warning=None)
    table.insert(table.columns.get_loc("estimate"), "term", "mean")
    return table


def coefficients(results: Results) -> Iterator[Finding]:
    """For any fit: its terms under their own names, and the intercept only if it is alone."""
    table = results.table("fit").dropna(subset="term")
    terms = [each for each in table["term"].unique() if each != "(Intercept)"]
    for term in terms or table["term"].unique():
        rows = table[table["term"] == term]
        response = Formula(rows["formula"].iloc[0]).response
        name = term_name(results.look, term, *rows[["formula", "reference"]].iloc[0])
        what = f"in the fit of `{response}`, {name} was"
        phrases = f"{what} above 0", f"{what} below 0", f"{what} not clearly different from 0"
        yield Finding(name, "", rows, *phrases, results.interacting(term))


def term_name(look: Look, term: str, formula: str, reference: object) -> str:
    """R's `corpusdutch:size` in words."""
    if term == "(Intercept)":
        return "the intercept"
    columns = sorted(Formula(formula).columns, key=len, reverse=True)
    factors = list(read_references(reference))
    # One with a `coding` has no reference, and its coefficients' names go on from its own.
    factors += [
        c
        for c in columns
        if any(
            p.startswith(c) and p not in columns and not p.startswith(f"{c}(")
            for p in term.split(":")
        )
    ]
    parts = []
    for part in term.split(":"):
        column = next((c for c in columns if c in factors and part.startswith(c)), None)
        level = part.removeprefix(column or "")
        parts.append(
            f"{column} ({look.name(level, column)})"
            if column and part not in columns
            else look.term(part)
        )
    return f"the {'interaction' if len(parts) > 1 else 'coefficient of'} {' × '.join(parts)}"

"""What a kind of experiment hands to the report's findings: estimates, and words for them.

A kind's `findings.py` has a function `find`, which is given `Results` and yields `Finding`s.
Without that file, the report uses `coefficient_findings`.
"""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from simreader.core import Frozen
from simreader.core.model_specs import ModelEntry
from simreader.core.prose import listed
from simreader.core.tables import read_noted_table
from simreader.experiments.base.specs import MODEL_COLUMNS
from simreader.figures.labels import Look, as_text, model_labels
from simreader.stats.coding import read_references
from simreader.stats.formula import Formula

_INTERCEPT = "(Intercept)"
_ROWS_TO_INSPECT = 20_000  # A table of reading times can have millions.


class Premise(Frozen):
    """A premise is an effect that must be there before a change or difference in it is tested.

    Attributes:
        rows: Its estimates. A row of the finding is tested if one that belongs to it is clearly
            above 0.
        by: The columns in which an estimate must agree with a row, to belong to it.
        lacking: The clause that says that a row is not testable, and why.
    """

    rows: pd.DataFrame
    by: tuple[str, ...]
    lacking: str


class Finding(Frozen):
    """A finding is one quantity, with its estimate in each group, and the words to report it.

    Attributes:
        title: The heading of its small figure.
        unit: What follows an estimate in a sentence, such as `bits`.
        rows: Rows of a fit's table. They are tested against 0, or against their column `null`.
        above: The clause for an estimate that is clearly above that value.
        below: The clause for one that is clearly below it.
        unclear: The clause for one that is neither.
        caveats: Whole sentences to add after the findings.
        is_control: Whether it is a control such as word length, which gets no sentence and is
            left out of the adjustment for multiple tests.
        premise: An effect without which this one is not tested.
        of_people: Whether its rows are of people's times alone, and of no model.
        short_unit: The unit of estimates after the first, such as `ms` for `ms for one standard
            deviation`. With "" they have none, and with None they repeat `unit`.
        unclear_is_negated: Whether `unclear` denies something, as "did not clearly differ" does.
            The report then says "in any of the 4 cases", since "in all 4" would leave open that
            it did differ in some.
    """

    title: str
    unit: str
    rows: pd.DataFrame
    above: str
    below: str
    unclear: str
    caveats: tuple[str, ...] = ()
    is_control: bool = False
    premise: Premise | None = None
    of_people: bool = False
    short_unit: str | None = None
    unclear_is_negated: bool = True

    @property
    def unit_when_repeated(self) -> str:
        """Return the unit of every estimate after the first, which is `unit` unless shortened."""
        return self.unit if self.short_unit is None else self.short_unit


class Results(Frozen):
    """The results of one experiment are its settings and its tables.

    A table is asked for by what follows the experiment's name in its file name, as in `fit.means`.

    Attributes:
        name: The experiment's name.
        folder: The study's folder of tables.
        experiment: Its settings, as an instance of its kind's schema.
        look: The study's names for models, columns and values.
        labels: Further columns of its tables that hold text.
        models: The models that took part.
    """

    name: str
    folder: Path
    experiment: Any
    look: Look
    labels: tuple[str, ...] = ()
    models: tuple[ModelEntry, ...] = ()

    def _path(self, kind: str) -> Path:
        return self.folder / f"{self.name}.{kind}.tsv"

    def has_table(self, kind: str) -> bool:
        """Say whether the experiment has written this table."""
        return self._path(kind).exists()

    def table(self, kind: str) -> pd.DataFrame:
        """Read one of the experiment's tables, without its notes."""
        table, _notes = self.noted_table(kind)
        return table

    def noted_table(self, kind: str) -> tuple[pd.DataFrame, list[str]]:
        """Read one of the experiment's tables, and the notes on where its data come from."""
        return read_noted_table(self._path(kind), self.labels)

    @property
    def has_row_for_each_model(self) -> bool:
        """Say whether each model has one row of effects, so that residuals are between models."""
        models = pd.read_csv(
            self._path("effects"),
            sep="\t",
            usecols=lambda column: column == "model",
            nrows=_ROWS_TO_INSPECT,
        )
        return not models.duplicated().any()

    def models_behind(self, row: pd.Series) -> list[ModelEntry]:
        """Return the models that a row of a table speaks of, by the columns that name them."""
        labels = model_labels(self.models)
        return [model for model, label in labels.items() if _describes(row, model, label)]

    def term(self, term: str, fit: str = "fit", response: str | None = None) -> pd.DataFrame:
        """Return the rows of one coefficient in the table `fit`.

        With a `response`, only fits whose formula has that left side are kept.
        """
        table = self.table(fit)
        rows = table[table["term"] == term]
        if response is None:
            return rows
        has_response = [Formula(formula).response == response for formula in rows["formula"]]
        return rows.loc[has_response]

    def interaction_caveats(
        self, term: str, fit: str = "fit", centred: Iterable[str] = ()
    ) -> tuple[str, ...]:
        """Return a caveat if a term is part of an interaction in the table `fit`, or else none.

        An interaction with only `centred` predictors needs no caveat, since the coefficient is then
        the term's mean effect.
        """
        predictors = set(term.split(":"))
        partners: set[str] = set()
        for other_term in self.table(fit)["term"].dropna():
            other_predictors = set(other_term.split(":"))
            if predictors < other_predictors:
                partners |= other_predictors - predictors
        if partners <= set(centred):
            return ()
        where = listed(f"`{partner}`" for partner in sorted(partners))
        return (f"`{term}` is part of an interaction, so its estimate holds where {where} is 0.",)


def _describes(row: pd.Series, model: ModelEntry, label: str) -> bool:
    """Say whether a row agrees with a model in every column for which both have a value."""
    description = vars(model) | {"label": label, "model": model.name}
    for column in MODEL_COLUMNS:
        both_have_it = description.get(column) and pd.notna(row.get(column))
        if both_have_it and as_text(row[column]) != str(description[column]):
            return False
    return True


def as_estimates(table: pd.DataFrame) -> pd.DataFrame:
    """Turn a table of intervals that no fit made into the rows of a `Finding`.

    It needs a column `p`, as `stats.pooling.Estimate` has, for its tests to be adjusted.
    """
    table = table.assign(converged=True, warning=None)
    table.insert(table.columns.get_loc("estimate"), "term", "mean")
    return table


def coefficient_findings(results: Results) -> Iterator[Finding]:
    """Yield a finding for each term of the main fit, and for the intercept only if it is alone."""
    table = results.table("fit").dropna(subset="term")
    all_terms = list(table["term"].unique())
    slopes = [term for term in all_terms if term != _INTERCEPT]
    for term in slopes or all_terms:
        rows = table[table["term"] == term]
        formula = rows["formula"].iloc[0]
        name = term_name(results.look, term, formula, rows["reference"].iloc[0])
        opening = f"in the fit of `{Formula(formula).response}`, {name} was"
        yield Finding(
            title=name,
            unit="",
            rows=rows,
            above=f"{opening} above 0",
            below=f"{opening} below 0",
            unclear=f"{opening} not clearly different from 0",
            caveats=results.interaction_caveats(term),
        )


def term_name(look: Look, term: str, formula: str, reference: object) -> str:
    """Put R's name for a coefficient, such as `corpusdutch:size`, into words.

    `formula` and `reference` are those cells of the coefficient's row in a fit's table.
    """
    if term == _INTERCEPT:
        return "the intercept"
    parts = term.split(":")
    columns = list(Formula(formula).columns)
    factors = _factors(columns, parts, reference)

    names = []
    for part in parts:
        # R writes a level straight after its factor, and one factor's name can begin another's.
        candidates = [factor for factor in factors if part.startswith(factor)]
        if candidates and part not in columns:
            factor = max(candidates, key=len)
            level = look.name(part.removeprefix(factor), factor)
            names.append(f"{factor} ({level})")
        else:
            names.append(look.term(part))
    if len(names) == 1:
        return f"the coefficient of {names[0]}"
    return f"the interaction {' × '.join(names)}"


def _factors(columns: Sequence[str], parts: Sequence[str], reference: object) -> list[str]:
    """Return those columns of a formula that are factors, as far as one term's parts show."""
    references = read_references(reference)
    factors = []
    for column in columns:
        # A factor with a `coding` has no reference, but its coefficients' names go on from its own.
        has_level = any(
            part.startswith(column) and part not in columns and not part.startswith(f"{column}(")
            for part in parts
        )
        if column in references or has_level:
            factors.append(column)
    return factors

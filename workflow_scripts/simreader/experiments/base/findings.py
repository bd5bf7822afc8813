"""How a kind of experiment states its questions, and gets their answers from its saved fits.

A kind's `findings.py` has a function `find`, which is given `Results` and yields `Finding`s. Their
rows make up the experiment's table of estimates. Without that file, `term_findings` states them.
"""

from collections.abc import Sequence
from dataclasses import field
from pathlib import Path
from typing import Any

import pandas as pd

from simreader.core import Frozen
from simreader.core.model_specs import ModelEntry
from simreader.core.prose import as_text
from simreader.core.tables import read_noted_table
from simreader.experiments.base.estimates.columns import Role
from simreader.experiments.base.specs import MODEL_COLUMNS
from simreader.figures.labels import Look, model_labels
from simreader.stats.estimands import Estimand
from simreader.stats.formula import Formula
from simreader.stats.saved_fits import SavedFits
from simreader.stats.specs import FitSpec
from simreader.stats.unit_means import unit_means_recipe

_MOST_MEANS = 8  # A sentence and a small figure can hold no more.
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
    """A finding is one question, with its estimate in each group, and the words to report it.

    Attributes:
        title: What is estimated. It fills the column `question`, and heads the finding's figure.
        unit: What follows an estimate in a sentence, such as `bits`.
        rows: What `Results.estimate` gave, or some of it. The rows are tested against 0, or against
            their column `null`.
        above: The clause for an estimate that is clearly above that value, or for a clear F test.
            On a scale that falls as the response rises, it changes places with `below`.
        below: The clause for one that is clearly below it.
        unclear: The clause for one that is neither. It must deny something, as "did not clearly
            differ" does, since "in any of the 4 cases" may follow.
        caveats: Whole sentences to add after the findings.
        role: What the report makes of it. Only a `FINDING` is adjusted for multiple tests.
        premise: An effect without which this one is not tested.
        of_people: Whether its rows are of people's times alone, and of no model.
        compares_groups: Whether it is a difference between groups' effects. A planted effect then
            applies only if it names the `term` or the `question`.
    """

    title: str
    unit: str
    rows: pd.DataFrame
    above: str
    below: str
    unclear: str
    caveats: tuple[str, ...] = ()
    role: Role = Role.FINDING
    premise: Premise | None = None
    of_people: bool = False
    compares_groups: bool = False


class Results(Frozen):
    """The results of one experiment are its settings and its tables.

    A table is asked for by what follows the experiment's name in its file name, as in `people.fit`.

    Attributes:
        name: The experiment's name.
        folder: The study's folder of tables.
        experiment: Its settings, as an instance of its kind's schema.
        look: The study's names for models, columns and values.
        labels: Further columns of its tables that hold text.
        models: The models that took part.
        fits: The specs of its fits.
        responses: The columns of its tables that are in the unit of its word-level measure.
    """

    name: str
    folder: Path
    experiment: Any
    look: Look
    labels: tuple[str, ...] = ()
    models: tuple[ModelEntry, ...] = ()
    fits: tuple[FitSpec, ...] = ()
    responses: tuple[str, ...] = ()
    _data: dict[str, pd.DataFrame] = field(default_factory=dict)  # of the fits, by their paths

    def path(self, kind: str) -> Path:
        """Return the path of one of the experiment's tables."""
        return self.folder / f"{self.name}.{kind}.tsv"

    def has_table(self, kind: str) -> bool:
        """Say whether the experiment has written this table."""
        return self.path(kind).exists()

    def table(self, kind: str) -> pd.DataFrame:
        """Read one of the experiment's tables, without its notes."""
        table, _notes = self.noted_table(kind)
        return table

    def noted_table(self, kind: str) -> tuple[pd.DataFrame, list[str]]:
        """Read one of the experiment's tables, and the notes on where its data come from."""
        return read_noted_table(self.path(kind), self.labels)

    @property
    def has_row_for_each_model(self) -> bool:
        """Say whether each model has one row of effects, so that residuals are between models."""
        models = pd.read_csv(
            self.path("effects"),
            sep="\t",
            usecols=lambda column: column == "model",
            nrows=_ROWS_TO_INSPECT,
        )
        return not models.duplicated().any()

    def models_behind(self, row: pd.Series) -> list[ModelEntry]:
        """Return the models that a row of a table speaks of."""
        if isinstance(row.get("models"), tuple):
            return [model for model in self.models if model.name in row["models"]]
        labels = model_labels(self.models)
        return [model for model, label in labels.items() if _describes(row, model, label)]

    def estimate(self, estimand: Estimand, fit: str = "fit") -> pd.DataFrame:
        """Answer a question from a saved fit, with a row for each group or cell that it is of.

        Args:
            estimand: What is to be estimated.
            fit: What follows the experiment's name in the fit's, such as `people.fit`.

        Returns:
            Rows for a `Finding`. There are none from a fit whose formula cannot give the answer.
        """
        return self.saved_fits(fit).estimate([estimand])[0]

    def saved_fits(self, fit: str = "fit") -> SavedFits:
        """Read one of the experiment's fits. Its `estimate` takes several estimands at once."""
        spec = self.fit_spec(fit)
        if spec.data not in self._data:
            self._data[spec.data], _ = read_noted_table(spec.data, spec.labels)
        return SavedFits.read(spec, self._data[spec.data])

    def fit_spec(self, fit: str = "fit") -> FitSpec:
        """Return the spec of one of the experiment's fits."""
        return next(spec for spec in self.fits if spec.name == f"{self.name}.{fit}")

    def with_recipes(
        self, means: pd.DataFrame, table: str, *, value: str, unit: str, seed: str = "seed"
    ) -> pd.DataFrame:
        """Turn means that `stats.pooling.mean_over_units` made into the rows of a `Finding`.

        Args:
            means: A row for each mean. Its columns before `estimate` say whom it is of.
            table: The experiment's table of the values, from which the R script takes each mean.
            value: That table's column of values.
            unit: Its column of items or texts.
            seed: Its column that tells the seeds apart.
        """
        data = self.table(table)
        whom = [name for name in means.loc[:, :"estimate"] if name in data and name != "estimate"]
        recipes = [
            unit_means_recipe(
                self.path(table), data, levels=dict(row[whom]), value=value, unit=unit, seed=seed
            )
            for _, row in means.iterrows()
        ]
        return as_estimates(means).assign(recipe=recipes, averaged_over=[(unit,)] * len(means))

    def mean(self, response: str, as_levels: Sequence[str] = ()) -> pd.DataFrame:
        """Return the main fit's mean of `response`, by as many factors as give few means."""
        fits = self.saved_fits()
        by: list[str] = []
        for factor in fits.factors:
            columns = dict.fromkeys([*fits.spec.by, *fits.spec.unpooled, *by, factor])
            if len(fits.data[list(columns)].drop_duplicates()) > _MOST_MEANS:
                break
            by.append(factor)
        (means,) = fits.estimate([Estimand(by=tuple(by), as_levels=tuple(as_levels))])
        return of_response(means, response)


def of_response(rows: pd.DataFrame, response: str) -> pd.DataFrame:
    """Keep the estimates from those fits whose formula explains this column as it is."""
    return rows.loc[[Formula(formula).explains(response) for formula in rows["formula"]]]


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

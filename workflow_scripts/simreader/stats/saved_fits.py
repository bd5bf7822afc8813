"""Answer questions from a table of fits that has been saved, without searching for them again."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pandas as pd

from simreader.core import Frozen
from simreader.core.tables import read_noted_table
from simreader.stats.estimands import Estimand
from simreader.stats.fits import coefficients_of, fit_all_groups, optima_of
from simreader.stats.formula import Formula
from simreader.stats.groups import split_into_groups
from simreader.stats.lme4 import EXACT_TEST, TERM_COLUMNS
from simreader.stats.optima import Optima, optimum_key, read_optima
from simreader.stats.readers import identifying_columns
from simreader.stats.recipes import Recipe, Step
from simreader.stats.script import (
    ValueWriter,
    columns_needed,
    data_lines,
    r_comment,
)
from simreader.stats.seeds import pool_seeds
from simreader.stats.single_fit import ABOUT_FIT, COLUMNS, SingleFit, Where
from simreader.stats.specs import FitSpec


class SavedFits(Frozen):
    """Saved fits are those of one spec, with the rows that they were made on.

    Attributes:
        spec: What was fitted.
        data: The whole table of rows.
        coefficients: The table in which each row is from one fit.
        optima: The numbers from which the mixed models are rebuilt.
    """

    spec: FitSpec
    data: pd.DataFrame
    coefficients: pd.DataFrame
    optima: Optima

    @classmethod
    def read(cls, spec: FitSpec, data: pd.DataFrame) -> Self:
        """Read the fits that the job of this spec has made on `data`."""
        coefficients, _ = read_noted_table(spec.table_of_single_fits, spec.labels)
        return cls(spec=spec, data=data, coefficients=coefficients, optima=read_optima(spec.optima))

    @classmethod
    def fit_now(cls, spec: FitSpec, data: pd.DataFrame) -> Self:
        """Make fits that no job has made, and keep them only in memory."""
        fits = fit_all_groups(spec, data)
        coefficients = coefficients_of(spec, fits).replace("", None).reset_index(drop=True)
        return cls(spec=spec, data=data, coefficients=coefficients, optima=optima_of(fits))

    @property
    def factors(self) -> list[str]:
        """Return the factors among the fixed effects of any of the fits."""
        return list(
            dict.fromkeys(name for fit in self._fits() for name in fit.fixed_effects.factors)
        )

    def estimands_of_terms(self) -> list[Estimand]:
        """Return the effect of each fixed term, but for any that would compare single readers."""
        estimands = [estimand for fit in self._fits() for estimand in fit.fixed_effects.estimands()]
        factors = [
            comparison.factor for estimand in estimands for comparison in estimand.comparisons
        ]
        of_readers = set(identifying_columns(self.data, factors))
        return [
            estimand
            for estimand in dict.fromkeys(estimands)
            if not of_readers.intersection(estimand.predictors)
        ]

    def estimate(
        self, estimands: Sequence[Estimand], where: Where | None = None
    ) -> list[pd.DataFrame]:
        """Return a table for each estimand, from those fits that have the levels in `where`.

        A fit that failed, or whose formula cannot answer an estimand, gives no row. The columns
        before `term` say whom a row is of. If each model was fitted alone, a row is the mean over
        a group's seeds.
        """
        rows_by_estimand: list[list[dict[str, Any]]] = [[] for _ in estimands]
        # A large model takes gigabytes, so each answers all that it is asked before the next.
        for fit in self._fits():
            if fit.has_levels(where or {}):
                for estimand, rows in zip(estimands, rows_by_estimand, strict=True):
                    rows += fit.estimate(estimand)
        return [self._as_table(rows) for rows in rows_by_estimand]

    def _as_table(self, rows: list[dict[str, Any]]) -> pd.DataFrame:
        levels = dict.fromkeys(name for row in rows for name in row if name not in COLUMNS)
        table = pd.DataFrame(rows, columns=[*levels, *COLUMNS])
        if self.spec.is_pooled and len(table):
            return _pooled_over_seeds(table, self._seed_counts(), self.writer)
        return table

    def _seed_counts(self) -> pd.Series:
        return self.coefficients.groupby("label")["model"].nunique()

    def _fits(self) -> Iterator[SingleFit]:
        """Yield each fit that could be made. The table has them in the order of the groups."""
        table = self.coefficients
        if table["term"].isna().all():
            return
        levels = table.loc[:, :"term"].drop(columns="term")
        is_first_of_fit = ~levels.duplicated() if len(levels.columns) else table.index == 0
        first_rows = table[is_first_of_fit].reindex(columns=[*TERM_COLUMNS, *ABOUT_FIT])
        groups = split_into_groups(self.spec, self.data)
        for group, first_row in zip(groups, first_rows.to_dict("records"), strict=True):
            if pd.notna(first_row["term"]):
                # A default formula can have been simplified, after a fit that failed.
                group = replace(group, formula=Formula(first_row["formula"]))
                yield SingleFit(
                    self.spec,
                    group,
                    first_row=first_row,
                    optimum=self.optima.get(optimum_key(group.formula, group.rows)),
                    writer=self.writer,
                    reading_step=self.reading_step,
                )

    @cached_property
    def writer(self) -> ValueWriter:
        """Return what spells the data's values in the R script."""
        needed = columns_needed(self.spec, self.coefficients["formula"].dropna().unique())
        return ValueWriter(self.data, [column for column in needed if column in self.data])

    @cached_property
    def reading_step(self) -> Step:
        """Return the step of the R script that reads the data."""
        lines = data_lines(self.spec, Path(self.spec.data).name, self.data, self.writer)
        return Step(
            lines=(f"\n{r_comment(f'The data of {self.spec.name}')}", *lines),
            table=self.spec.data,
            columns=tuple(self.writer.columns),
        )


def _pooled_over_seeds(
    table: pd.DataFrame, seed_counts: pd.Series, writer: ValueWriter
) -> pd.DataFrame:
    """Return the mean of each estimate over a group's seeds, with the recipe for that mean."""
    levels = list(table.loc[:, :"term"].columns.drop(["model", "term"]))
    pooled = []
    for _, seeds in table.groupby(levels, sort=False, dropna=False):
        row = pool_seeds(seeds).iloc[0].to_dict()
        planned = seed_counts[row["label"]]
        if len(seeds) < planned:
            # The seeds that are left may not be like those that failed.
            row["converged"] = False
            row["message"] = f"only {len(seeds)} of {planned} seeds gave this estimate"
        row["models"] = tuple(seeds["model"])
        recipes = list(seeds["recipe"].dropna())
        function = "pool_shares" if row["engine"] == EXACT_TEST else "pool_seeds"
        row["recipe"] = None
        if len(recipes) == len(seeds):
            row["recipe"] = Recipe(
                steps=tuple(step for recipe in recipes for step in recipe.steps),
                row=f"{function}(list({', '.join(recipe.row for recipe in recipes)}))",
                whom=writer.fit_name({column: row[column] for column in levels}),
            )
        pooled.append(row)
    return pd.DataFrame(pooled).drop(columns="seeds")

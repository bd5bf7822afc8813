"""Ask one saved fit for an estimate, and say whom it is of and how R gives it again."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import pandas as pd

from simreader.core import SimreaderError
from simreader.core.hashing import digest
from simreader.core.prose import as_text
from simreader.stats.coding import contrast_matrices, level_label
from simreader.stats.estimands import Estimand, FixedEffects, fixed_effects_of
from simreader.stats.groups import Group, coded_columns, determines, family_of
from simreader.stats.lme4 import EXACT_TEST, TERM_COLUMNS, FitOptions, Fitted, optimum_to_r
from simreader.stats.marginal import NOT_ESTIMABLE, Request, answer, request_for
from simreader.stats.optima import Optimum
from simreader.stats.r_session import dict_from_r, start_r, strings_to_r, to_r
from simreader.stats.recipes import Recipe, Step
from simreader.stats.script import (
    ValueWriter,
    model_lines,
    r_comment,
    r_literal,
)
from simreader.stats.specs import VERSUS, FitSpec

type Where = Mapping[str, Sequence[object]]  # for some columns, the values to keep

_NUMBERS = [*TERM_COLUMNS[1:], "f", "f_df"]
# An estimate takes these columns over from its fit's table.
ABOUT_FIT = (
    "n formula family link reml binary_response converged singular message engine optimiser "
    "warning chance"
).split()
# An estimate has these columns, after those that say whom it is of.
COLUMNS = [
    "term",
    *_NUMBERS,
    *ABOUT_FIT,
    "fit",
    "models",  # the names of those behind it
    "averaged_over",  # the formula's other factors
    "held_at_mean",  # its other numbers
    "is_reversed",  # whether the fit's scale falls as its response rises
    "recipe",
]


class SingleFit:
    """A single fit is that of one group. It is rebuilt only when a question needs it."""

    def __init__(
        self,
        spec: FitSpec,
        group: Group,
        *,
        first_row: dict[Any, Any],
        optimum: Optimum | None,
        writer: ValueWriter,
        reading_step: Step,
    ) -> None:
        self._spec = spec
        self._group = group
        self._first_row = first_row  # of its coefficients
        self._optimum = optimum
        self._writer = writer
        self._reading_step = reading_step
        self._rows = group.rows.dropna(subset=group.formula.columns)
        self._name = writer.fit_name(group.levels)

    def has_levels(self, where: Where) -> bool:
        """Say whether it is of the wanted levels, in those columns by which fits are made apart."""
        levels = self._group.levels
        return all(
            level_label(levels[column]) in map(level_label, wanted)
            for column, wanted in where.items()
            if column in levels
        )

    @cached_property
    def fixed_effects(self) -> FixedEffects:
        """Return the columns among its fixed effects."""
        if self._first_row["engine"] == EXACT_TEST:
            return FixedEffects(factors=(), numbers=(), terms=())
        return fixed_effects_of(self._group.formula.text, self._coded)

    def estimate(self, estimand: Estimand) -> list[dict[str, Any]]:
        """Return a row for each cell and each difference."""
        if not self.fixed_effects.can_answer(estimand):
            return []
        about = {column: self._first_row[column] for column in ABOUT_FIT}
        about |= {"term": estimand.term, "fit": self._spec.name}
        try:
            request = request_for(estimand, self.fixed_effects, self._rows, self._spec.counts_seeds)
            table = self._answer(request)
        except ValueError as error:
            about |= {"converged": False, "message": str(error), "is_reversed": False}
            return [self._whom(estimand, self._rows, {}) | about | self._averaging(estimand, None)]

        about |= self._averaging(estimand, request)
        about["is_reversed"] = self._is_reversed
        # The checksum tells apart two requests for the same term.
        key = r_literal(
            f"{self._spec.name}, {self._name}, {estimand.term} {digest(request.in_r, 4)}"
        )
        call = "share" if self._first_row["engine"] == EXACT_TEST else request.in_r
        step = Step(lines=(f"answers[[{key}]] <- {call}",), within=self._fitting_step)
        combinations = list(request.combinations())
        estimates = []
        for place, row in self._in_order_of_data(table, request).iterrows():
            rows = self._rows_of_cell(row, request)
            compared = combinations[place % len(combinations)]
            numbers = {name: row.get(name, math.nan) for name in _NUMBERS}
            estimate = self._whom(estimand, rows, compared) | about | numbers
            if pd.isna(estimate["estimate"]) and pd.isna(estimate["f"]):
                estimate["message"] = NOT_ESTIMABLE
            levels = self._group.levels | dict(row[list(request.by)]) | compared
            estimate["recipe"] = Recipe(
                steps=(step,),
                row=f"answers[[{key}]][{place + 1}, ]",
                whom=self._writer.fit_name(levels),
            )
            estimates.append(estimate)
        return estimates

    def _answer(self, request: Request) -> pd.DataFrame:
        if self._is_only_a_mean:
            return pd.DataFrame([self._first_row])
        return answer(self._restored, request)

    @property
    def _is_only_a_mean(self) -> bool:
        """Say whether the intercept is the plain response's mean, which leaves emmeans no work."""
        formula = self._group.formula
        is_plain = formula.explains(formula.response_columns[0])
        is_linear = family_of(self._spec, self._group) is None
        return is_plain and is_linear and not self.fixed_effects.terms

    @property
    def _is_reversed(self) -> bool:
        return not self._is_only_a_mean and bool(dict_from_r(self._restored)["is_reversed"][0])

    def _in_order_of_data(self, table: pd.DataFrame, request: Request) -> pd.DataFrame:
        """Leave out the cells that have no rows, and put the others in the order of their first."""
        first_rows = [self._rows_of_cell(row, request).index.min() for _, row in table.iterrows()]
        return table.loc[pd.Series(first_rows).dropna().sort_values(kind="stable").index]

    def _rows_of_cell(self, cell: pd.Series, request: Request) -> pd.DataFrame:
        rows = self._rows
        for column in request.by:
            name = cell[column]
            if pd.api.types.is_float_dtype(rows[column]):
                name = as_text(float(name))
            wanted = [level for level in rows[column].unique() if as_text(level) == name]
            rows = rows[rows[column].isin(wanted)]
        return rows

    def _whom(
        self, estimand: Estimand, rows: pd.DataFrame, compared: Mapping[str, object]
    ) -> dict[str, Any]:
        """Return the columns that say whom an estimate is of, given its cell's rows."""
        levels = dict(self._group.levels)
        in_formula = [column for column in estimand.by if column in self.fixed_effects.columns]
        for column in estimand.by:
            # A column such as `size` goes with the cell, though the formula has `log_size`.
            goes_with_cell = column in rows and determines(self._rows, in_formula, [column])
            if goes_with_cell and rows[column].nunique(dropna=False) == 1:
                levels[column] = rows[column].iloc[0]
        levels |= compared
        columns = {
            f"by_{name}" if name in COLUMNS else name: level for name, level in levels.items()
        }

        for comparison in estimand.comparisons:
            factor = comparison.factor
            if factor in compared:
                rows = rows[rows[factor].isin([compared[factor], compared[f"{VERSUS}{factor}"]])]
        return columns | {"models": tuple(rows["model"].unique()) if "model" in rows else ()}

    def _averaging(self, estimand: Estimand, request: Request | None) -> dict[str, tuple[str, ...]]:
        """Return the predictors that an estimate is a mean over, and those held at their means."""
        if request is None:
            return {"averaged_over": (), "held_at_mean": ()}
        effects = self.fixed_effects
        others = [
            name for name in effects.columns if name not in (*estimand.predictors, *request.by)
        ]
        with_levels = (*effects.factors, *request.as_levels)
        return {
            "averaged_over": tuple(name for name in others if name in with_levels),
            "held_at_mean": tuple(name for name in others if name not in with_levels),
        }

    @cached_property
    def _coded(self) -> pd.DataFrame:
        return coded_columns(self._spec, self._group)

    @cached_property
    def _options(self) -> FitOptions:
        if self._first_row["engine"] == EXACT_TEST:
            return FitOptions()
        return FitOptions(
            family=family_of(self._spec, self._group),
            matrices=contrast_matrices(self._spec, self._group.formula.text, self._coded),
        )

    @cached_property
    def _restored(self) -> Any:
        group = self._group
        options = self._options
        if group.formula.has_random_effects and self._optimum is None:
            raise SimreaderError(
                f"{self._spec.optima} has no fit of these rows. Delete it, and run again."
            )
        return start_r()["restore_fit"](
            formula=group.formula.text,
            columns=to_r(self._coded),
            reml=self._spec.reml,
            family=strings_to_r(options.family_in_r if options.family else []),
            matrices=options.matrices_in_r,
            optimum=optimum_to_r(self._optimum),
        )

    @cached_property
    def _fitting_step(self) -> Step:
        engine = self._first_row["engine"]
        fitted = Fitted(
            message="", engine=engine, optimiser=self._first_row["optimiser"], options=self._options
        )
        functions = []
        if engine == "glmer":
            functions.append("generalised.R")
        if self._spec.counts_seeds:
            functions.append("few_seeds.R")
        if self._spec.is_pooled:
            functions.append("pool_seeds.R")
        lines = model_lines(self._spec, self._group, fitted, self._writer)
        return Step(
            lines=(f"\n{r_comment(self._name)}", *lines),
            within=self._reading_step,
            functions=tuple(functions),
        )

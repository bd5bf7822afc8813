"""Estimates the points of a figure, so that the table of estimates has all that is drawn."""

from collections.abc import Sequence

import pandas as pd

from simreader.experiments.base.estimates.columns import Role, columns_of_whom
from simreader.experiments.base.findings import Finding
from simreader.stats.estimands import Estimand
from simreader.stats.groups import Group, determines, family_of, named_columns, split_into_groups
from simreader.stats.lme4 import fixed_columns
from simreader.stats.saved_fits import SavedFits
from simreader.stats.specs import FitSpec


def points_of_figure(
    title: str,
    rows: pd.DataFrame,
    cell: Sequence[str],
    *,
    response: str,
    unit: str,
    main: SavedFits | None,
    spare: FitSpec,
) -> Finding:
    """Return the mean of `response` for each combination of the columns in `cell`.

    Args:
        title: The question, by which `style.with_intervals` finds these rows again.
        rows: The observations that the points are the means of.
        cell: The columns that tell the points apart.
        response: The column that is drawn.
        unit: Its unit.
        main: The fit that gives the means, if it tells all these cells apart.
        spare: The fit that is made for the figure otherwise.
    """
    if main and len(main.data) == len(rows) and _gives_each_cell(main.spec, rows, cell, response):
        fits = main
    else:
        fits = SavedFits.fit_now(spare, rows)
    # A formula can tell the cells apart by another column, as by `log_size` for `size`.
    formulas = fits.coefficients["formula"].dropna().unique()
    predictors = dict.fromkeys(name for text in formulas for name in fixed_columns(text))
    stand_ins = [name for name in predictors if name not in cell and determines(rows, cell, [name])]
    estimand = Estimand(by=(*cell, *stand_ins), as_levels=("log_size",))
    (means,) = fits.estimate([estimand])
    return Finding(
        title=title,
        unit=unit,
        rows=means.drop(columns=[name for name in columns_of_whom(means) if name not in cell]),
        above="the mean was above 0",
        below="the mean was below 0",
        unclear="the mean was not clearly different from 0",
        role=Role.DETAIL,
    )


def _gives_each_cell(main: FitSpec, rows: pd.DataFrame, cell: Sequence[str], response: str) -> bool:
    """Say whether a fit is of all these rows, and has a mean of its own for every cell."""
    if not set(named_columns(main, rows)) <= set(rows):
        return False
    groups = list(split_into_groups(main, rows))
    if sum(len(group.rows) for group in groups) != len(rows):
        return False
    for group in groups:
        is_linear_in_response = group.formula.explains(response) and not family_of(main, group)
        if not is_linear_in_response or not _tells_cells_apart(group, cell):
            return False
    return determines(rows, cell, list(groups[0].levels))


def _tells_cells_apart(group: Group, cell: Sequence[str]) -> bool:
    """Say whether the fixed effects give each cell a mean of its own.

    A covariate that differs from item to item does not count, though it separates any rows.
    """
    constant_in_cells = [
        column
        for column in fixed_columns(group.formula.text)
        if determines(group.rows, cell, [column])
    ]
    return determines(group.rows, constant_in_cells, cell)

"""Give figures their 95% intervals, which are those of a fit's mean over each point's rows."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from simreader.core import Frozen
from simreader.stats.groups import (
    Group,
    determines,
    family_of,
    fit_group,
    named_columns,
    split_into_groups,
)
from simreader.stats.lme4 import fixed_columns
from simreader.stats.optima import Optima, optimum_key
from simreader.stats.specs import FitSpec

INTERVAL = ["estimate", "ci_low", "ci_high"]


class Intervals(Frozen):
    """These are a figure's intervals, with what its caption must say of their source."""

    table: pd.DataFrame  # the cells' columns, and `INTERVAL`
    formulas: list[str]  # empty if they are the main fit's
    apart: list[str]  # the columns by which those were fitted
    unsound: int  # how many fits failed or did not converge, and so gave no interval


def cell_intervals(
    rows: pd.DataFrame,
    cell: Sequence[str],
    response: str,
    main: FitSpec | None,
    optima: Optima,
    spare: FitSpec,
) -> Intervals:
    """Return the mean of `response`, with its interval, for each combination of `cell`'s columns.

    They come from the `main` fit, restored from its `optima`, if it tells these cells apart. If it
    pools any of them, the `spare` fit is made.
    """
    # The fit had the rows in this order, which matters since a factor's first level is its
    # reference.
    rows = rows.sort_index()
    if main and (groups := _groups_of_main_fit(main, rows, cell, response)):
        spec = main
        formulas = []
    else:
        spec = spare
        groups = list(split_into_groups(spare, rows))
        formulas = list(dict.fromkeys(group.formula.text for group in groups))
        optima = {}
    spec = replace(spec, tests=(), contrasts=(), residuals=False)

    means = []
    for group in groups:
        optimum = optima.get(optimum_key(group.formula, group.rows)) if optima else None
        fitted = fit_group(spec, group, cell, optimum)
        if fitted.converged and fitted.means is not None:
            means.append(fitted.means)
    no_means = rows[list(cell)][:0].assign(**dict.fromkeys(INTERVAL, 0.0))
    return Intervals(
        table=pd.concat(means or [no_means])[[*cell, *INTERVAL]],
        formulas=formulas,
        apart=[column for column in spec.by if rows[column].nunique() > 1],
        unsound=len(groups) - len(means),
    )


def _groups_of_main_fit(
    main: FitSpec, rows: pd.DataFrame, cell: Sequence[str], response: str
) -> list[Group]:
    """Return the main fit's groups if it gives a mean for every cell, and otherwise none."""
    if not set(named_columns(main, rows)) <= set(rows):
        return []
    groups = list(split_into_groups(main, rows))
    if sum(len(group.rows) for group in groups) != len(rows):
        return []
    for group in groups:
        is_linear_in_response = group.formula.explains(response) and not family_of(main, group)
        if not is_linear_in_response or not _tells_cells_apart(group, cell):
            return []
    is_each_cell_in_one_group = determines(rows, cell, list(groups[0].levels))
    return groups if is_each_cell_in_one_group else []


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

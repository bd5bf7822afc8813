"""The 95% intervals that figures draw: those of a fit's mean over the rows behind each point."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from simreader.core import Frozen
from simreader.stats.groups import Group, determines, family_of, fit_group, groups_of, named_columns
from simreader.stats.lme4 import fixed_columns
from simreader.stats.optima import Optima, optimum_key
from simreader.stats.specs import FitSpec

INTERVAL = ["estimate", "ci_low", "ci_high"]


class Intervals(Frozen):
    table: pd.DataFrame  # the cells' columns, and `INTERVAL`
    formulas: list[str]  # empty if they are the main fit's
    apart: list[str]  # the columns by which those were fitted
    unsound: int  # fits that failed or did not converge, and so gave no interval


def intervals(
    rows: pd.DataFrame,
    cell: Sequence[str],
    response: str,
    main: FitSpec | None,
    optima: Optima,
    spare: FitSpec,
) -> Intervals:
    """From the main fit if it tells these cells apart. If it pools any, from the spare one.

    `optima` are those that the main fit saved.
    """
    rows = rows.sort_index()  # as the fit had them, since the first level is a factor's reference
    is_usable = main and set(named_columns(main, rows)) <= set(rows)
    groups = list(groups_of(main, rows)) if main and is_usable else []
    is_main = sum(len(group.rows) for group in groups) == len(rows) and all(
        group.formula.explains(response)
        and not (main and family_of(main, group))
        and _tells_apart(group, cell)
        for group in groups
    )
    is_main = is_main and bool(groups) and determines(rows, cell, list(groups[0].levels))
    fit = replace(main if main and is_main else spare, tests=(), contrasts=(), residuals=False)
    groups = groups if is_main else list(groups_of(fit, rows))
    made = []
    for group in groups:
        optimum = optima.get(optimum_key(group.formula, group.rows)) if is_main else None
        made.append(fit_group(fit, group, cell, optimum))
    sound = [each.means for each in made if each.converged and each.means is not None]
    none = rows[list(cell)][:0].assign(**dict.fromkeys(INTERVAL, 0.0))
    formulas = [] if is_main else list(dict.fromkeys(group.formula.text for group in groups))
    apart = [name for name in fit.by if rows[name].nunique() > 1]
    table = pd.concat(sound or [none])[[*cell, *INTERVAL]]
    return Intervals(table=table, formulas=formulas, apart=apart, unsound=len(made) - len(sound))


def _tells_apart(group: Group, cell: Sequence[str]) -> bool:
    """A covariate that differs from item to item does not count, though it separates any rows."""
    fixed = [c for c in fixed_columns(group.formula.text) if determines(group.rows, cell, [c])]
    return determines(group.rows, fixed, cell)

"""Finds each row's level of each factor: in a column, in the study's lists, or in its condition."""

import itertools
import re
from collections.abc import Sequence

import pandas as pd

from simreader.core import SimreaderError, suggestion
from simreader.core.prose import listed
from simreader.materials.tables.user_table import UserTable, without_decimal_zero

from .specs import Factor

_LIST_THEM = "Or list each level's conditions, as in `{ambiguous: [a, b], unambiguous: [c, d]}`."
_MOST_NAMED = 12  # conditions in a message
_MOST_REASONS = 3


def levels_of_rows(cells: pd.DataFrame, factors: Sequence[Factor], name: str) -> pd.DataFrame:
    """Return a column for each factor. A row outside the design, such as a filler's, has no levels.

    `cells` holds text, with conditions in lower case. `name` is the table's, for messages.
    """
    levels = pd.DataFrame(index=cells.index)
    in_names = []
    for factor in factors:
        if factor.conditions:
            levels[factor.name] = _listed_levels(cells["condition"], factor, name)
        elif has_column(cells, factor):
            levels[factor.name] = _levels_in_column(cells[factor.name], factor)
        else:
            in_names.append(factor)
    if in_names:
        by_condition = _levels_in_names(list(cells["condition"].unique()), in_names, name)
        if len(in_names) == len(factors):
            _refuse_merged_conditions(by_condition, name)
        for factor in in_names:
            levels[factor.name] = cells["condition"].map(by_condition[factor.name])
    levels = levels[[factor.name for factor in factors]]
    _require_all_cells(levels, cells["condition"], factors, name)
    return levels.where(levels.notna().all(axis=1), axis=0)


def levels_of_items(items: UserTable, factors: Sequence[Factor]) -> pd.DataFrame:
    """Return the items' levels. If a cell is missing since it could not be marked, say why."""
    try:
        return levels_of_rows(items.cells, factors, items.name)
    except SimreaderError as error:
        reasons = [why for _, why in items.unusable[:_MOST_REASONS]]
        if not reasons:
            raise
        raise SimreaderError(
            f"{error} Some conditions were left out: {' '.join(reasons)}"
        ) from error


def has_column(cells: pd.DataFrame, factor: Factor) -> bool:
    """Say whether the table has a column of the factor's name that holds any of its levels."""
    if factor.name not in cells:
        return False
    return bool(_levels_in_column(cells[factor.name], factor).notna().any())


def _levels_in_column(column: pd.Series, factor: Factor) -> pd.Series:
    spellings = {level.casefold(): level for level in factor.levels}
    return without_decimal_zero(column).str.casefold().map(spellings)


def _listed_levels(conditions: pd.Series, factor: Factor, name: str) -> pd.Series:
    present = set(conditions)
    for condition, _ in factor.conditions:
        if condition not in present:
            advice = suggestion(condition, sorted(present))
            raise SimreaderError(f"{name}: no row has the condition '{condition}'. {advice}")
    return conditions.map(dict(factor.conditions))


def _levels_in_names(conditions: list[str], factors: list[Factor], name: str) -> pd.DataFrame:
    """Return the levels of each condition whose name holds one of every factor.

    They may stand side by side in the factors' order, as in `ProgEarly`, or else anywhere between
    separators.
    """
    all_cells = list(itertools.product(*(factor.levels for factor in factors)))
    cell_by_condition = {}
    for condition in conditions:
        cells = _longest_matches(condition, all_cells)
        if not cells:
            matches = [
                [level for (level,) in _longest_matches(condition, list(zip(factor.levels)))]
                for factor in factors
            ]
            # One part of a name cannot be the level of two factors.
            cells = [cell for cell in itertools.product(*matches) if len(set(cell)) == len(cell)]
        if len(cells) > 1:
            raise SimreaderError(
                f"{name}: the condition '{condition}' could be {' '.join(cells[0])} or "
                f"{' '.join(cells[1])}. Rename it with `recode`. {_LIST_THEM}"
            )
        if cells:
            cell_by_condition[condition] = cells[0]
    columns = [factor.name for factor in factors]
    return pd.DataFrame.from_dict(cell_by_condition, orient="index", columns=columns)


def _longest_matches(condition: str, cells: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """Return the cells that a name holds, but not `cognate` where it is part of `non-cognate`."""
    spans = {}
    for cell in cells:
        levels = r"[\W_]*".join(re.escape(level.casefold()) for level in cell)
        if match := re.search(rf"(?<![^\W_]){levels}(?![^\W_])", condition):
            spans[cell] = set(range(*match.span()))
    return [
        cell for cell, span in spans.items() if not any(span < other for other in spans.values())
    ]


def _refuse_merged_conditions(levels: pd.DataFrame, name: str) -> None:
    """Refuse two names for one cell, since the second is often that of practice or of fillers."""
    for cell, rows in levels.groupby(list(levels.columns), sort=False):
        if len(rows) > 1:
            raise SimreaderError(
                f"{name}: the conditions '{rows.index[0]}' and '{rows.index[1]}' are both "
                f"{' '.join(map(str, cell))}. Add the factor in which they differ, or keep one "
                f"with `where`. {_LIST_THEM}"
            )


def _require_all_cells(
    levels: pd.DataFrame, conditions: pd.Series, factors: Sequence[Factor], name: str
) -> None:
    present = set(levels.dropna().itertuples(index=False, name=None))
    all_cells = itertools.product(*(factor.levels for factor in factors))
    if lacking := [cell for cell in all_cells if cell not in present]:
        wanted = listed(
            f"`{factor.name}` '{level}'" for factor, level in zip(factors, lacking[0], strict=True)
        )
        names = ", ".join(conditions.unique()[:_MOST_NAMED])
        raise SimreaderError(
            f"{name}: no row has {wanted}. A level should be in a column with its factor's name, "
            f"or be part of the conditions' names ({names}). {_LIST_THEM}"
        )

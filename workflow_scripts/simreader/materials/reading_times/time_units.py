"""Puts times into milliseconds, and refuses those that cannot be in the unit that they claim."""

from dataclasses import replace

import pandas as pd

from simreader.core.specs import TableSpec
from simreader.materials.reading_times.eye_measures import EYE_MEASURES, TIME_MEASURES, eye_measure
from simreader.materials.tables.rows import cell_text
from simreader.materials.tables.user_table import UserTable

_MILLISECONDS_IN = {"s": 1000.0, "us": 0.001}
# No reader's median, in milliseconds, lies outside these.
_LOWEST_MEDIAN = 10
_HIGHEST_MEDIAN = 60_000
_FEWEST_TIMES = 3  # from which a reader's unit is judged


def in_milliseconds(table: UserTable, sheet: TableSpec, other_unit: str = "") -> UserTable:
    """Return the table with its times in milliseconds.

    `other_unit` is the one that the file's program is known to write, if not milliseconds.
    """
    unit = sheet.arrangement.unit
    if unit in ("ms", "other"):
        return table
    for column in _time_columns(table, sheet):
        times = table.numbers(column)
        readers = table.cells.get("reader", pd.Series("", times.index))
        medians = _typical_times(times.where(times > 0), readers)
        factors = pd.Series(_MILLISECONDS_IN.get(unit, 1.0), times.index)
        if not unit and other_unit:
            factors[_is_impossible(medians)] = _MILLISECONDS_IN[other_unit]
        # Counts, and measures of 0s and 1s, are small whole numbers.
        is_count = (times.dropna() % 1 == 0).all() and not medians.max() >= _LOWEST_MEDIAN
        if unit or not is_count:
            _refuse_impossible(table, column, medians, factors)
            if (factors != 1).any():
                converted = (times * factors).round(6).dropna().map(cell_text)
                cells = table.cells.assign(**{column: converted.reindex(times.index).fillna("")})
                table = replace(table, cells=cells)
    return table


def _typical_times(times: pd.Series, readers: pd.Series) -> pd.Series:
    """Return each reader's median. One with a few times, which may be pauses, gets the table's."""
    by_reader = times.groupby(readers)
    has_enough = by_reader.transform("count") >= _FEWEST_TIMES
    return by_reader.transform("median").where(has_enough, times.median())


def _time_columns(table: UserTable, sheet: TableSpec) -> list[str]:
    """Return `rt`, or an eye tracker's measures of time where `rt` may be a trial's variable."""
    names = [name for measure in TIME_MEASURES for name in (measure, *EYE_MEASURES[measure])]
    eye_columns = [name for name in names if name in table.cells]
    if "rt" in table.cells and ("rt" in dict(sheet.columns) or not eye_columns):
        is_proportion = eye_measure(sheet, "rt") in ("skip", "regression")
        return [] if is_proportion else ["rt"]
    # A column such as `total` may be anything, so it is touched only if the study gives a unit.
    return eye_columns if sheet.arrangement.unit else []


def _is_impossible(medians: pd.Series) -> pd.Series:
    return (medians < _LOWEST_MEDIAN) | (medians > _HIGHEST_MEDIAN)


def _refuse_impossible(
    table: UserTable, column: str, medians: pd.Series, factors: pd.Series
) -> None:
    is_impossible = _is_impossible(medians * factors)
    if not is_impossible.any():
        return
    row = is_impossible.idxmax()
    whose = f" of reader {table.cells['reader'][row]}" if "reader" in table.cells else ""
    fault = (
        f"the median `{column}`{whose} is {medians[row] * factors[row]:,.6g} ms, which cannot be."
    )
    if not is_impossible[medians.notna()].all():
        advice = (
            "Other readers' times can, so the table may mix units. Convert them, or write "
            "`unit: ms` beside `path` if these really are milliseconds."
        )
    else:
        advice = (
            "Give the times' unit beside `path`: `unit: s` for seconds, `unit: us` for "
            "microseconds, or `unit: other` for logarithms and the like."
        )
    raise table.error(row, f"{fault} {advice}")

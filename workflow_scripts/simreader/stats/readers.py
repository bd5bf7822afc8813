"""Finds the columns that say who a reader is, and makes neutral labels for their values."""

from collections.abc import Iterable

import pandas as pd

from simreader.core.tables import TEXT_COLUMNS

# These are about the models, the text or the design, however few readers share one of their values.
_IMPERSONAL = {*TEXT_COLUMNS, "people", "measure", "genre"} - {"reader"}


def identifying_columns(data: pd.DataFrame, among: Iterable[str]) -> list[str]:
    """Return `reader` and those of the columns that are another name for it.

    A Prolific id, a session and the name of a reader's own file are such names. A first language,
    which many readers share, is not.
    """
    if "reader" not in data:
        return []
    candidates = (name for name in dict.fromkeys(among) if name in data and name not in _IMPERSONAL)
    return [name for name in candidates if name == "reader" or _names_readers(data, name)]


def _names_readers(data: pd.DataFrame, column: str) -> bool:
    pairs = data[["reader", column]].dropna().drop_duplicates()
    readers, values = pairs["reader"].nunique(), pairs[column].nunique()
    if pd.api.types.is_bool_dtype(pairs[column]):
        return False
    is_one_readers_own = values == len(pairs) and readers > 1
    if pd.api.types.is_numeric_dtype(pairs[column]):
        return is_one_readers_own and bool((pairs[column] % 1 == 0).all())
    # Someone who took part twice is two readers with one id.
    return is_one_readers_own or (readers == len(pairs) and values > readers / 2)


def neutral_labels(column: pd.Series) -> dict[object, object]:
    """Map each value to `anon1`, `anon2` and so on, or each number to its rank.

    Either way a factor's levels keep their order, so a fit on the labels is the same fit.
    """
    values = column.dropna().unique()
    if pd.api.types.is_numeric_dtype(column):
        return {value: rank for rank, value in enumerate(sorted(values), 1)}
    return {value: f"anon{place}" for place, value in enumerate(values, 1)}

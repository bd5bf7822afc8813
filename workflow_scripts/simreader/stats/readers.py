"""Find the columns that say who a reader is, and make neutral labels for their values."""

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
    candidates = [name for name in dict.fromkeys(among) if name in data and name not in _IMPERSONAL]
    return [name for name in candidates if name == "reader" or _names_readers(data, name)]


def _names_readers(data: pd.DataFrame, column: str) -> bool:
    pairs = data[["reader", column]].dropna().drop_duplicates()
    if pd.api.types.is_bool_dtype(pairs[column]):
        return False
    reader_count = pairs["reader"].nunique()
    value_count = pairs[column].nunique()
    no_value_is_shared = value_count == len(pairs) and reader_count > 1
    if pd.api.types.is_numeric_dtype(pairs[column]):
        are_whole_numbers = bool((pairs[column] % 1 == 0).all())
        return no_value_is_shared and are_whole_numbers
    # Someone who took part twice is two readers with one id.
    few_values_are_shared = reader_count == len(pairs) and value_count > reader_count / 2
    return no_value_is_shared or few_values_are_shared


def neutral_labels(column: pd.Series) -> dict[object, object]:
    """Map each value to `anon1`, `anon2` and so on, or each number to its rank.

    Either way a factor's levels keep their order, so a fit on the labels is the same fit.
    """
    values = column.dropna().unique()
    if pd.api.types.is_numeric_dtype(column):
        return {number: rank for rank, number in enumerate(sorted(values), start=1)}
    return {name: f"anon{place}" for place, name in enumerate(values, start=1)}

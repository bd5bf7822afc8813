"""Reads a data frame that R's `saveRDS` wrote. No code in the file is run."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from simreader.core import SimreaderError
from simreader.core.limits import WHOLE_FILE_BYTES, check_size
from simreader.materials.tables.rows import Rows, cell_text


def rds_rows(path: Path) -> Rows:
    """Yield the header as row 0, so that the other rows count from 1, as in R."""
    import rdata
    from rdata.conversion import DEFAULT_CLASS_MAP

    def make_data_frame(columns: dict[str, Any], attributes: Any) -> Any:
        return DEFAULT_CLASS_MAP["data.frame"](as_vectors(columns), attributes)

    check_size(path, path.stat().st_size, WHOLE_FILE_BYTES)
    constructors = {**DEFAULT_CLASS_MAP, "data.frame": make_data_frame}
    try:
        # It would warn that a tibble is read as a data frame.
        with warnings.catch_warnings(action="ignore"):
            table = rdata.read_rds(path, default_encoding="utf-8", constructor_dict=constructors)
        cells = table.astype(object).where(table.notna(), "")
        rows = [list(cells.columns), *cells.to_numpy().tolist()]
    except Exception as error:  # Its parser raises every kind.
        raise SimreaderError(f"{path} is not a data frame that R's saveRDS wrote.") from error
    for number, row in enumerate(rows):
        yield number, [cell_text(cell) for cell in row]


def as_vectors(columns: dict[str, Any]) -> dict[str, Any]:
    """Turn each matrix in a data frame into vectors, as `scale()` and `poly()` leave them there.

    Those of a matrix with several columns are numbered, as in `p.1` and `p.2`.
    """
    vectors = {}
    for name, column in columns.items():
        if hasattr(column, "dims"):
            # R has named its elements, and pandas would take the names for an index.
            column = column.to_numpy()
        if not isinstance(column, np.ndarray) or column.ndim == 1:
            vectors[name] = column
        elif column.shape[1] == 1:
            vectors[name] = column[:, 0]
        else:
            for number, vector in enumerate(column.T, 1):
                vectors[f"{name}.{number}"] = vector
    return vectors

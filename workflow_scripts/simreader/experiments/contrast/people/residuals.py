"""Takes out of each reader's times what word length, or another predictor, says of them."""

import numpy as np
import pandas as pd

from simreader.core import SimreaderError, suggestion

from .specs import ReaderGroup
from .trials import Trials


def residual_times(group: ReaderGroup, trials: Trials, times: pd.Series) -> pd.Series:
    """Return what is left of each time after one linear regression for each reader.

    The regression is over all of a reader's `times` that are not missing, with the fillers and the
    words outside the regions, as in Ferreira and Clifton (1986).
    """
    predictors = pd.DataFrame({name: _predictor(trials, name) for name in group.residual})
    is_complete = times.notna() & predictors.notna().all(axis=1)
    residuals = pd.Series(np.nan, times.index)
    for _, of_reader in times[is_complete].groupby(trials.rows["reader"]):
        design = predictors.loc[of_reader.index].assign(_intercept=1.0).to_numpy(float)
        if len(design) > design.shape[1]:
            coefficients, *_ = np.linalg.lstsq(design, of_reader.to_numpy(float), rcond=None)
            residuals[of_reader.index] = of_reader - design @ coefficients
    return residuals


def _predictor(trials: Trials, name: str) -> pd.Series:
    """Return a column of the user's, or else the number of characters that the reader saw."""
    table = trials.table
    if name in table.cells:
        return table.numbers(name)
    if name == "length" and trials.places.text.notna().any():
        return trials.places.text.str.len().astype(float)
    advice = suggestion(name, table.cells.columns)
    if name == "length":
        advice = "A column `word`, with what the reader saw, would do as well."
    raise SimreaderError(f"{table.name} has no column `{name}` for `residual`. {advice}")

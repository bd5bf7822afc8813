"""Codes people's conditions so that one coefficient of their fit is the contrast's effect."""

import numpy as np
import pandas as pd

from .specs import EFFECT


def condition_codes(weights: dict[str, float]) -> pd.DataFrame:
    """Return predictors under which the coefficient of `contrast` is the effect.

    There is a row for each condition. With more than two conditions, `other_1` and so on take up
    their remaining differences.
    """
    # Each row of a hypothesis matrix weighs the conditions' means, and its inverse has the codes.
    intercept_and_effect = np.array([np.ones(len(weights)), list(weights.values())])
    # The remaining right singular vectors are orthogonal to both of those rows.
    other_differences = np.linalg.svd(intercept_and_effect).Vh[2:]
    hypotheses = np.vstack([intercept_and_effect, other_differences])
    codes = np.linalg.pinv(hypotheses)[:, 1:].round(12)
    other_names = [f"other_{number}" for number in range(1, len(other_differences) + 1)]
    return pd.DataFrame(codes, index=list(weights), columns=[EFFECT, *other_names])

"""These functions predict words' reading times from the fixed effects of one model's fit."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from simreader.core import SimreaderError
from simreader.figures.units import response_unit
from simreader.stats.formula import LaggedTerm, columns_of_terms
from simreader.stats.lme4 import fixed_terms, named_design

from ..item_words import SENTENCE_COLUMNS
from .specs import MillisecondEffects

# Such a call would be worked out anew on the items, and would mean something else there.
_DEPENDS_ON_ALL_ROWS = re.compile(r"\b(scale|poly|ns|bs|cut|mean|median|sd|min|max|factor)\(")


def predict_times(
    spec: MillisecondEffects, *, fit: pd.DataFrame, scales: pd.DataFrame, words: pd.DataFrame
) -> pd.DataFrame:
    """Return two predicted times for each of the words, in milliseconds.

    `effect` is the whole prediction, and `without_surprisal` that with surprisal at its mean. Both
    are named for what their differences between conditions become in the table of effects.
    """
    formula = fit["formula"].iloc[0]
    is_logarithmic = _is_on_log_scale(spec, formula, link=fit["link"].iloc[0])
    if (scales["unit"] != "word").any():
        raise _unusable_fit(spec, "its times are of regions, and not of words")
    terms = fixed_terms(formula)
    predictors = _z_scored_predictors(spec, columns_of_terms(*terms), scales, words)
    for term in terms:
        if _DEPENDS_ON_ALL_ROWS.search(term):
            raise _unusable_fit(spec, f"`{term}` holds only for the rows that were fitted")

    at_mean_surprisal = predictors.copy()
    for name in predictors.columns:
        if LaggedTerm.from_column(name).predictor == "surprisal":
            at_mean_surprisal[name] = 0.0
    estimates = fit.set_index("term")["estimate"]

    def linear_prediction(data: pd.DataFrame) -> pd.Series:
        return named_design(terms, data)[estimates.index] @ estimates

    predictions = pd.DataFrame(
        {
            "effect": linear_prediction(predictors),
            "without_surprisal": linear_prediction(at_mean_surprisal),
        }
    )
    return np.exp(predictions) if is_logarithmic else predictions


def _is_on_log_scale(spec: MillisecondEffects, formula: str, link: str) -> bool:
    """Say whether a fit predicts log times, and refuse it unless it predicts those or times."""
    scale = (response_unit(formula), link)
    if scale == ("ms", "identity"):
        return False
    if scale in (("log ms", "identity"), ("ms", "log")):
        return True
    raise _unusable_fit(spec, "it explains neither times nor their logarithm")


def _z_scored_predictors(
    spec: MillisecondEffects, names: Sequence[str], scales: pd.DataFrame, words: pd.DataFrame
) -> pd.DataFrame:
    """Return the words' predictors, lagged within sentences and scaled as the fitted ones were."""
    scales = scales.set_index("predictor")
    predictors = {}
    for name in names:
        term = LaggedTerm.from_column(name)
        if name not in scales.index or term.predictor not in words:
            raise _unusable_fit(spec, f"the items' words have no `{name}`")
        values = words.groupby(SENTENCE_COLUMNS, sort=False)[term.predictor].shift(term.lag)
        predictors[name] = (values - scales["mean"][name]) / scales["sd"][name]
    return pd.DataFrame(predictors, index=words.index)


def _unusable_fit(spec: MillisecondEffects, reason: str) -> SimreaderError:
    return SimreaderError(f"{spec.name} cannot use {spec.fit}, since {reason}.")

"""Works out held-out ΔLogLik.

Sentences are dealt into folds. For each fold, a regression with an intercept for each reader is
fitted on the other folds, with and without a model's measures, and both predict this one.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from simreader.stats.groups import with_available_response
from simreader.stats.lme4 import design_matrix
from simreader.stats.pooling import Estimate

from .design import Formulas, is_logistic
from .specs import Comparison

type Floats = NDArray[np.float64]
type Codes = NDArray[np.int64]
type Mask = NDArray[np.bool]

FOLDS = 10
INTERVAL_COLUMNS = ["estimate", "ci_low", "ci_high"]
_FOLD_SEED = 1  # All models and formulas must get the same folds.
_MAX_ITERATIONS = 25  # of a logistic fit, as in R


def delta_loglik_by_sentence(
    spec: Comparison, rows: pd.DataFrame, formulas: Formulas
) -> pd.DataFrame:
    """Return a row for each candidate and sentence, from the rows of one model.

    `predictor` names the candidate, `gain` is its ΔLogLik, and `n` counts the sentence's rows.
    """
    baseline = with_available_response(formulas.baseline, rows)
    logistic = is_logistic(spec, rows, baseline)
    baseline_loglik = held_out_loglik(rows, baseline, logistic)
    tables = []
    for predictor, formula in formulas.candidates.items():
        loglik = held_out_loglik(rows, with_available_response(formula, rows), logistic)
        delta_loglik = pd.Series(loglik - baseline_loglik, index=rows.index)
        by_sentence = delta_loglik.groupby([rows["item"], rows["sentence"]])
        table = pd.DataFrame({"gain": by_sentence.sum(skipna=False), "n": by_sentence.size()})
        tables.append(table.reset_index().assign(predictor=predictor))
    return pd.concat(tables)


def per_1000_rows(delta_logliks: pd.DataFrame, unit: str) -> pd.DataFrame:
    """Return a table of sentences or items by seeds, whose mean is the ΔLogLik for 1,000 rows.

    A long unit counts for more than a short one: each cell is the whole ratio, plus that unit's
    pull on it. Models of one seed are averaged.
    """
    sums = delta_logliks.groupby([unit, "seed"])[["gain", "n"]].sum(skipna=False).unstack()
    ratio = sums["gain"].sum(skipna=False) / sums["n"].sum()
    pull = (sums["gain"] - ratio * sums["n"]) / sums["n"].mean()
    return 1000 * (ratio + pull)


def interval_values(estimate: Estimate) -> tuple[float, float, float]:
    """Return an estimate as its values for `INTERVAL_COLUMNS`."""
    return estimate.value, estimate.low, estimate.high


def held_out_loglik(rows: pd.DataFrame, formula: str, logistic: bool = False) -> Floats:
    """Return each row's log-likelihood under the fit that did not see its sentence."""
    matrix = design_matrix(formula, rows)
    response = matrix[:, 0]
    predictors = matrix[:, 1:]
    loglik = np.full(len(rows), np.nan)
    # A model that diverged as it adapted gives predictors that are not finite.
    if not np.isfinite(matrix).all() or response.std() == 0:
        return loglik

    sentences, _ = pd.factorize(rows["sentence"], sort=True)
    shuffled = np.random.RandomState(_FOLD_SEED).permutation(sentences.max() + 1)
    folds = shuffled[sentences] % FOLDS
    readers = pd.factorize(rows["reader"])[0] if "reader" in rows else np.zeros(len(rows), int)
    fit_and_score = logistic_loglik if logistic else normal_loglik
    for fold in np.unique(folds):
        is_held_out = folds == fold
        loglik_of_all_rows = fit_and_score(response, predictors, readers, ~is_held_out)
        loglik[is_held_out] = loglik_of_all_rows[is_held_out]
    return loglik


def normal_loglik(response: Floats, predictors: Floats, readers: Codes, is_fitted: Mask) -> Floats:
    """Fit a linear regression to some of the rows, and return the log-likelihood of each row."""
    predictions, coefficient_count = _weighted_least_squares(
        response, predictors, readers, weights=is_fitted.astype(float)
    )
    residuals = response - predictions
    degrees_of_freedom = max(1, int(is_fitted.sum()) - coefficient_count)
    variance = (residuals[is_fitted] ** 2).sum() / degrees_of_freedom
    # An exact fit, as of too few rows, has no likelihood.
    if variance < 1e-12 * response.var():
        return np.full(len(response), np.nan)
    return -0.5 * (np.log(2 * np.pi * variance) + residuals**2 / variance)


def logistic_loglik(
    response: Floats, predictors: Floats, readers: Codes, is_fitted: Mask
) -> Floats:
    """Fit a logistic regression to some of the rows, and return the log-likelihood of each row.

    The fit is by iteratively reweighted least squares.
    """
    log_odds = np.zeros(len(response))
    for _ in range(_MAX_ITERATIONS):
        probability = np.clip(np.exp(-np.logaddexp(0, -log_odds)), 1e-9, 1 - 1e-9)
        weights = probability * (1 - probability)
        working_response = log_odds + (response - probability) / weights
        previous_log_odds = log_odds
        log_odds, _ = _weighted_least_squares(
            working_response, predictors, readers, weights=np.where(is_fitted, weights, 0)
        )
        if np.abs(log_odds - previous_log_odds)[is_fitted].max() < 1e-8:
            break
    log_odds_against_response = log_odds * (1 - 2 * response)
    return -np.logaddexp(0, log_odds_against_response)


def _weighted_least_squares(
    response: Floats, predictors: Floats, readers: Codes, weights: Floats
) -> tuple[Floats, int]:
    """Return the prediction for every row, and the number of coefficients.

    Centring each reader's rows gives the same slopes as a column for each reader's intercept would.
    """
    matrix = np.column_stack([response, predictors])
    reader_weights = np.bincount(readers, weights)
    has_weight = reader_weights > 0
    reader_sums = np.column_stack([np.bincount(readers, weights * column) for column in matrix.T])
    reader_means = reader_sums / np.where(reader_weights, reader_weights, 1)[:, None]
    # A reader whose rows are all held out gets the mean of the other readers.
    reader_means[reader_weights == 0] = reader_means[has_weight].mean(axis=0)

    centred = matrix - reader_means[readers]
    weighted = (centred * np.sqrt(weights)[:, None])[weights > 0]
    slopes, _, rank, _ = np.linalg.lstsq(weighted[:, 1:], weighted[:, 0])
    predictions = reader_means[readers, 0] + centred[:, 1:] @ slopes
    return predictions, int(rank + has_weight.sum())

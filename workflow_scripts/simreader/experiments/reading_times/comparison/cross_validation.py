"""Held-out gain in log-likelihood.

Sentences are dealt into folds. For each fold, a regression with an intercept for each reader is
fitted on the other folds, with and without a model's measures, and both predict this one.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from simreader.experiments import MODEL_COLUMNS
from simreader.stats.formula import Formula, columns_of_terms
from simreader.stats.groups import for_response, selected
from simreader.stats.lme4 import design_matrix, fixed_terms

from .specs import Comparison

type Values = NDArray[np.float64]

FOLDS = 10
_MOST_STEPS = 25  # of a logistic fit, as in R


def formulas(spec: Comparison) -> tuple[str, dict[str, str]]:
    """That of the controls, and the same with each candidate's terms."""
    terms = {term: set(columns_of_terms(term)) for term in fixed_terms(spec.formula)}
    # What describes a model is the same in all its rows, and so is what sets a comparison apart.
    same = {*MODEL_COLUMNS, *spec.by}
    terms = {term: columns for term, columns in terms.items() if not columns & same}
    scored = {column for columns in spec.candidates for column in columns}
    controls = [
        term for term, columns in terms.items() if not columns & scored and term not in spec.add
    ]
    baseline = spec.baseline or Formula.of(Formula(spec.formula).response, controls).text
    if spec.add:
        return baseline, {" + ".join(spec.add): " + ".join([baseline, *spec.add])}
    candidates = {}
    for own in spec.candidates:
        added = [term for term, columns in terms.items() if set() < columns & scored <= set(own)]
        candidates[own[0]] = " + ".join([baseline, *(added or own)])
    return baseline, candidates


def cells(spec: Comparison, data: pd.DataFrame) -> Iterator[tuple[dict[str, object], pd.DataFrame]]:
    """The rows of each comparison, with the values that set it apart."""
    by, baseline = [name for name in spec.by if name in data], formulas(spec)[0]
    data = selected(data, spec.where)
    # A baseline can lack words that the networks know, and all are compared on the same rows.
    data = data[
        data.groupby(word_key(data))["model"].transform("nunique") == data["model"].nunique()
    ]
    parts = [
        (
            dict(zip(by, levels, strict=True)),
            rows.dropna(subset=Formula(for_response(baseline, rows)).columns),
        )
        for levels, rows in (data.groupby(by, sort=False) if by else [((), data)])
    ]
    words = [rows.set_index(word_key(rows)).index for _, rows in parts]
    for (levels, rows), own in zip(parts, words, strict=True):
        if spec.shared:
            rivals = (
                words[n]
                for n, (other, _) in enumerate(parts)
                if other.get("measure") == levels.get("measure")
            )
            rows = rows[np.all([own.isin(each) for each in rivals], axis=0)]
        if rows["sentence"].nunique() > 1:
            yield levels, rows


def word_key(rows: pd.DataFrame) -> list[str]:
    return ["sentence", "zone" if "zone" in rows else "region"]


def is_logistic(spec: Comparison, rows: pd.DataFrame, formula: str) -> bool:
    response = Formula(formula).response
    return spec.is_logistic and response in rows and bool(rows[response].isin([0, 1]).all())


def gains(
    spec: Comparison, rows: pd.DataFrame, controls: str, candidates: dict[str, str]
) -> pd.DataFrame:
    """For one model's rows: each candidate's `gain` in each sentence, and its number of rows."""
    controls, tables = for_response(controls, rows), []
    logistic = is_logistic(spec, rows, controls)
    baseline = held_out(rows, controls, logistic)
    for name, formula in candidates.items():
        gain = held_out(rows, for_response(formula, rows), logistic) - baseline
        by_sentence = pd.Series(gain, rows.index).groupby([rows["item"], rows["sentence"]])
        table = pd.DataFrame({"gain": by_sentence.sum(skipna=False), "n": by_sentence.size()})
        tables.append(table.reset_index().assign(predictor=name))
    return pd.concat(tables)


def held_out(rows: pd.DataFrame, formula: str, logistic: bool = False) -> Values:
    """Each row's log-likelihood under the fit that did not see its sentence."""
    values, likelihood = design_matrix(formula, rows), np.full(len(rows), np.nan)
    if not np.isfinite(values).all() or not values[:, 0].std():  # as when adaptation diverged
        return likelihood
    response, design = values[:, 0], values[:, 1:]
    sentences = pd.factorize(rows["sentence"], sort=True)[0]
    folds = np.random.RandomState(1).permutation(sentences.max() + 1)[sentences] % FOLDS
    readers = pd.factorize(rows["reader"])[0] if "reader" in rows else np.zeros(len(rows), int)
    for fold in np.unique(folds):
        seen = folds != fold
        fit = _logistic if logistic else _normal
        likelihood[~seen] = fit(response, design, readers, seen)[~seen]
    return likelihood


def _least_squares(
    response: Values, design: Values, readers: NDArray[np.int64], weights: Values
) -> tuple[Values, int]:
    """Fitted values, and the number of coefficients. A reader without weight gets the mean."""
    values, totals = np.column_stack([response, design]), np.bincount(readers, weights)
    sums = np.column_stack([np.bincount(readers, weights * column) for column in values.T])
    means = sums / np.where(totals, totals, 1)[:, None]
    means[totals == 0] = means[totals > 0].mean(0)
    centred = values - means[readers]
    scaled = (centred * np.sqrt(weights)[:, None])[weights > 0]
    slopes, _, rank, _ = np.linalg.lstsq(scaled[:, 1:], scaled[:, 0])
    return means[readers, 0] + centred[:, 1:] @ slopes, int(rank + (totals > 0).sum())


def _normal(
    response: Values, design: Values, readers: NDArray[np.int64], seen: NDArray[np.bool]
) -> Values:
    fitted, used = _least_squares(response, design, readers, seen.astype(float))
    errors = response - fitted
    variance = (errors[seen] ** 2).sum() / max(1, int(seen.sum()) - used)
    if variance < 1e-12 * response.var():  # an exact fit, as of too few rows, has no likelihood
        return np.full(len(response), np.nan)
    return -0.5 * (np.log(2 * np.pi * variance) + errors**2 / variance)


def _logistic(
    response: Values, design: Values, readers: NDArray[np.int64], seen: NDArray[np.bool]
) -> Values:
    odds = np.zeros(len(response))
    for _ in range(_MOST_STEPS):
        chance = np.clip(np.exp(-np.logaddexp(0, -odds)), 1e-9, 1 - 1e-9)
        weights, before = chance * (1 - chance), odds
        odds = _least_squares(
            odds + (response - chance) / weights, design, readers, weights * seen
        )[0]
        if np.abs(odds - before)[seen].max() < 1e-8:
            break
    return -np.logaddexp(0, odds * (1 - 2 * response))


def per_1000_rows(gains: pd.DataFrame, unit: str) -> pd.DataFrame:
    """A table of sentences or items by seeds, whose mean is the gain for 1,000 rows.

    A long one counts for more than a short one: each cell is the whole ratio, plus that unit's
    pull on it. Models of one seed are averaged.
    """
    sums = gains.groupby([unit, "seed"])[["gain", "n"]].sum(skipna=False).unstack()
    ratio = sums["gain"].sum(skipna=False) / sums["n"].sum()
    return 1000 * (ratio + (sums["gain"] - ratio * sums["n"]) / sums["n"].mean())

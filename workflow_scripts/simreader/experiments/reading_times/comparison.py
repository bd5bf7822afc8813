"""Which model predicts the readers best: held-out gain in log-likelihood, on identical rows.

Sentences are dealt into folds. For each fold, a linear regression with an intercept for each reader
is fitted on the other folds, with and without a model's surprisal, and both predict this one.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from simreader.core.tables import read_noted_table, write_table

from .plan import Comparison

FOLDS = 10
_COLUMNS = "label model predictor n gain se gain_per_1000_rows behind_best behind_best_se".split()


def compare_models(spec: Comparison) -> None:
    data, notes = read_noted_table(spec.data)
    by = [name for name in spec.by if name in data]
    groups = data.groupby(by, sort=False) if by else [((), data)]
    tables = [
        _ranking(spec, rows).assign(**dict(zip(by, levels, strict=True)))
        for levels, rows in groups
        if rows["sentence"].nunique() > 1
    ]
    table = pd.concat(tables)[by + _COLUMNS] if tables else pd.DataFrame(columns=by + _COLUMNS)
    write_table(spec.table(), table, notes or spec.notes)


def _ranking(spec: Comparison, data: pd.DataFrame) -> pd.DataFrame:
    """Best first. Gains are in nats, and standard errors take sentences as their units."""
    gains, count = {}, 0
    for (label, model), rows in data.groupby(["label", "model"], sort=False):
        baseline, count = _held_out(rows, spec.response, list(spec.baseline)), len(rows)
        for predictors in spec.candidates:
            gain = _held_out(rows, spec.response, [*spec.baseline, *predictors]) - baseline
            gains[label, model, predictors[0]] = (
                pd.Series(gain).groupby(rows["sentence"].to_numpy()).sum(skipna=False)
            )
    by_sentence = pd.DataFrame(gains)
    totals, root = by_sentence.sum(skipna=False), len(by_sentence) ** 0.5
    behind = by_sentence.rsub(by_sentence[totals.fillna(-np.inf).idxmax()], axis=0)
    table = pd.DataFrame({"n": count, "gain": totals, "se": by_sentence.std() * root})
    table["gain_per_1000_rows"] = 1000 * totals / count
    table["behind_best"], table["behind_best_se"] = behind.sum(skipna=False), behind.std() * root
    table = table.rename_axis(_COLUMNS[:3]).reset_index()
    return table.sort_values("gain", ascending=False, kind="stable")


def _held_out(rows: pd.DataFrame, response: str, predictors: list[str]) -> NDArray[np.float64]:
    """Each row's log-likelihood under the fit that did not see its sentence."""
    values = rows[[*predictors, response]].to_numpy(float)
    likelihood = np.full(len(rows), np.nan)
    if not np.isfinite(values).all():  # adaptation diverged
        return likelihood
    sentences = pd.factorize(rows["sentence"], sort=True)[0]
    folds = np.random.RandomState(1).permutation(sentences.max() + 1)[sentences] % FOLDS
    readers = rows["reader"].to_numpy() if "reader" in rows else np.zeros(len(rows))
    readers = pd.factorize(readers)[0]
    for fold in np.unique(folds):
        seen = folds != fold
        means = pd.DataFrame(values[seen]).groupby(readers[seen]).mean()
        centred = (
            values
            - means.reindex(range(readers.max() + 1)).fillna(means.mean()).to_numpy()[readers]
        )
        weights, _, rank, _ = np.linalg.lstsq(centred[seen, :-1], centred[seen, -1])
        errors = centred[:, -1] - centred[:, :-1] @ weights
        variance = (errors[seen] ** 2).sum() / max(1, seen.sum() - len(means) - rank)
        likelihood[~seen] = -0.5 * (np.log(2 * np.pi * variance) + errors[~seen] ** 2 / variance)
    return likelihood

"""Which model predicts the readers best: held-out gain in log-likelihood, on identical rows.

Sentences are dealt into folds. For each fold, a linear regression with an intercept for each reader
is fitted on the other folds, with and without a model's surprisal, and both predict this one. Its
response and its controls are those of the study's main fit.
"""

from contextlib import suppress

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from simreader.core.formula import formula_columns
from simreader.core.tables import read_noted_table, write_table
from simreader.experiments import MODEL_COLUMNS
from simreader.stats.fits import selected
from simreader.stats.lme4 import design_matrix, fixed_terms

from .plan import Comparison

FOLDS = 10
_COLUMNS = "label model predictor n gain se gain_per_1000_rows behind_best behind_best_se".split()
_COLUMNS += ["verdict", "controls"]


def compare_models(spec: Comparison) -> None:
    data, notes = read_noted_table(spec.data)
    tables, by = [], [name for name in spec.by if name in data]
    with suppress(KeyError):  # the fit says which column is missing
        controls, candidates = _formulas(spec)
        data = selected(data, spec.where).dropna(subset=formula_columns(controls))
        for levels, rows in data.groupby(by, sort=False) if by else [((), data)]:
            if rows["sentence"].nunique() > 1:
                table = _ranking(controls, candidates, rows).assign(controls=controls)
                tables.append(table.assign(**dict(zip(by, levels, strict=True))))
    table = pd.concat(tables)[by + _COLUMNS] if tables else pd.DataFrame(columns=by + _COLUMNS)
    write_table(spec.table(), table, notes or spec.notes)


def _formulas(spec: Comparison) -> tuple[str, dict[str, str]]:
    """That of the controls, and the same with each measure's terms."""
    terms = {term: set(formula_columns(f"1 ~ {term}")) for term in fixed_terms(spec.formula)}
    # What describes a model is the same in all its rows.
    terms = {term: columns for term, columns in terms.items() if not columns & {*MODEL_COLUMNS}}
    scored = {column for columns in spec.candidates for column in columns}
    controls = [term for term, columns in terms.items() if not columns & scored]
    baseline = f"{spec.formula.partition('~')[0].strip()} ~ {' + '.join(controls) or 1}"
    candidates = {}
    for own in spec.candidates:
        added = [term for term, columns in terms.items() if set() < columns & scored <= set(own)]
        candidates[own[0]] = " + ".join([baseline, *(added or own)])
    return baseline, candidates


def _ranking(controls: str, candidates: dict[str, str], data: pd.DataFrame) -> pd.DataFrame:
    """Best first. Gains are in nats, and standard errors take sentences as their units."""
    gains, count = {}, 0
    for (label, model), rows in data.groupby(["label", "model"], sort=False):
        baseline, count = _held_out(rows, controls), len(rows)
        for name, formula in candidates.items():
            gain = _held_out(rows, formula) - baseline
            gains[label, model, name] = (
                pd.Series(gain).groupby(rows["sentence"].to_numpy()).sum(skipna=False)
            )
    by_sentence = pd.DataFrame(gains)
    totals, root = by_sentence.sum(skipna=False), len(by_sentence) ** 0.5
    behind = by_sentence.rsub(by_sentence[totals.fillna(-np.inf).idxmax()], axis=0)
    table = pd.DataFrame({"n": count, "gain": totals, "se": by_sentence.std() * root})
    table["gain_per_1000_rows"] = 1000 * totals / count
    table["behind_best"], table["behind_best_se"] = behind.sum(skipna=False), behind.std() * root
    table["verdict"] = np.where(totals == totals.max(), "best", "")
    table.loc[totals <= 0, "verdict"] = "no better than the controls"
    if not totals.max() > 0:  # there is no winner to be behind
        table[["behind_best", "behind_best_se"]] = np.nan
    table = table.rename_axis(_COLUMNS[:3]).reset_index()
    return table.sort_values("gain", ascending=False, kind="stable")


def _held_out(rows: pd.DataFrame, formula: str) -> NDArray[np.float64]:
    """Each row's log-likelihood under the fit that did not see its sentence."""
    values, likelihood = np.roll(design_matrix(formula, rows), -1, 1), np.full(len(rows), np.nan)
    if not np.isfinite(values).all() or not values[:, -1].std():  # as when adaptation diverged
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

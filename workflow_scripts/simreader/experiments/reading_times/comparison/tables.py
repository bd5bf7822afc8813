"""The job that finds which model predicts the readers best, on identical rows."""

from collections import defaultdict
from contextlib import suppress
from itertools import combinations

import numpy as np
import pandas as pd

from simreader.core import SimreaderError, suggestion
from simreader.core.tables import read_noted_table, write_table
from simreader.stats.groups import with_available_response
from simreader.stats.pooling import (
    Estimate,
    crossed_variances,
    holm_adjust,
    mean_over_units,
    permutation_p_values,
    with_interval,
)

from .cross_validation import (
    INTERVAL_COLUMNS,
    delta_loglik_by_sentence,
    interval_values,
    per_1000_rows,
)
from .design import Formulas, comparison_cells, comparison_formulas, is_logistic
from .match import empty_match_tables, match_tables
from .specs import Comparison

_RANKING = ""  # Its file has the comparison's own name.
_RANKING_COLUMNS = """label model predictor n gain se gain_per_1000_rows behind_best behind_best_se
    verdict""".split()
_POOLED_COLUMNS = ["label", "predictor", *INTERVAL_COLUMNS, "p", "seeds", "n"]
_PAIR_COLUMNS = ["label", "predictor", "against", "against_predictor", *INTERVAL_COLUMNS]
_COLUMNS_BY_TABLE = {
    _RANKING: [*_RANKING_COLUMNS, "controls"],
    "pooled": [*_POOLED_COLUMNS, "likelihood", "controls"],
    "pairs": [*_PAIR_COLUMNS, "p", "p_holm"],
    "by-sentence": ["label", "predictor", "sentence", "seed", "gain"],
}


def compare_models(spec: Comparison) -> None:
    """Write the ranking of the models, and the further tables that the study asks for."""
    data, notes = read_noted_table(spec.data, ["measure"])
    for column in spec.named:
        if column not in data:
            advice = suggestion(column, data)
            raise SimreaderError(f"{spec.place}: there is no column '{column}'. {advice}")

    delta_logliks_of_cells = []
    parts: dict[str, list[pd.DataFrame]] = defaultdict(list)
    # If the main formula names a missing column, its fit says which, and these tables stay empty.
    with suppress(KeyError):
        formulas = comparison_formulas(spec)
        for cell in comparison_cells(spec, data, formulas.baseline):
            delta_logliks = _cross_validate_models(spec, cell.rows, formulas)
            delta_logliks_of_cells.append(delta_logliks.assign(**cell.levels))
            controls = with_available_response(formulas.baseline, cell.rows)
            likelihood = "binomial" if is_logistic(spec, cell.rows, controls) else "normal"
            for name, table in _summarise_cell(spec, delta_logliks).items():
                parts[name].append(
                    table.assign(controls=controls, likelihood=likelihood, **cell.levels)
                )

    by = [column for column in spec.by if column in data]
    tables = {}
    for name, columns in _COLUMNS_BY_TABLE.items():
        table = pd.concat(parts[name]) if parts[name] else pd.DataFrame()
        tables[name] = table.reindex(columns=[*by, *columns])
    if spec.match and delta_logliks_of_cells:
        tables |= match_tables(spec, pd.concat(delta_logliks_of_cells))
    else:
        tables |= empty_match_tables()
    for name in spec.tables:
        write_table(spec.table(name), tables[name], notes or spec.notes)


def _cross_validate_models(
    spec: Comparison, rows: pd.DataFrame, formulas: Formulas
) -> pd.DataFrame:
    """Return the ΔLogLik of each model, candidate and sentence."""
    tables = []
    for (label, model, seed), model_rows in rows.groupby(["label", "model", "seed"], sort=False):
        delta_logliks = delta_loglik_by_sentence(spec, model_rows, formulas)
        tables.append(delta_logliks.assign(label=label, model=model, seed=seed))
    return pd.concat(tables)


def _summarise_cell(spec: Comparison, delta_logliks: pd.DataFrame) -> dict[str, pd.DataFrame]:
    tables = {_RANKING: _rank_models(delta_logliks)}
    if spec.is_pooled:
        tables["pooled"] = _pool_seeds(delta_logliks)
        tables["pairs"] = _test_pairs(delta_logliks)
        tables["by-sentence"] = _shares_of_sentences(delta_logliks)
    return tables


def _rank_models(delta_logliks: pd.DataFrame) -> pd.DataFrame:
    """Rank each model's candidates by ΔLogLik in nats, with standard errors over sentences."""
    key = ["label", "model", "predictor"]
    by_candidate = delta_logliks.set_index("sentence").groupby(key, sort=False)
    row_count = by_candidate["n"].sum().iloc[0]
    # This has a row for each sentence, and a column for each model's candidate.
    by_sentence = pd.DataFrame({candidate: rows["gain"] for candidate, rows in by_candidate})
    totals = by_sentence.sum(skipna=False)
    best = totals.fillna(-np.inf).idxmax()
    behind_best = by_sentence.rsub(by_sentence[best], axis=0)

    ranking = pd.DataFrame(
        {
            "n": row_count,
            "gain": totals,
            "se": _standard_error_of_sum(by_sentence),
            "gain_per_1000_rows": 1000 * totals / row_count,
            "behind_best": behind_best.sum(skipna=False),
            "behind_best_se": _standard_error_of_sum(behind_best),
            "verdict": np.where(totals == totals.max(), "best", ""),
        }
    )
    ranking.loc[totals <= 0, "verdict"] = "no better than the controls"
    has_winner = totals.max() > 0
    if not has_winner:
        ranking[["behind_best", "behind_best_se"]] = np.nan
    ranking = ranking.rename_axis(key).reset_index()
    return ranking.sort_values("gain", ascending=False, kind="stable")


def _standard_error_of_sum(by_sentence: pd.DataFrame) -> pd.Series:
    return by_sentence.std() * len(by_sentence) ** 0.5


def _pool_seeds(delta_logliks: pd.DataFrame) -> pd.DataFrame:
    """Return each label's ΔLogLik for 1,000 rows, with an interval over sentences and seeds."""
    row_count = delta_logliks.drop_duplicates("sentence")["n"].sum()
    pooled = []
    for (label, predictor), rows in delta_logliks.groupby(["label", "predictor"], sort=False):
        sentences_by_seeds = per_1000_rows(rows, "sentence")
        estimate = mean_over_units(sentences_by_seeds)
        seed_count = len(sentences_by_seeds.columns)
        pooled.append(
            (label, predictor, *interval_values(estimate), estimate.p, seed_count, row_count)
        )
    return pd.DataFrame(pooled, columns=_POOLED_COLUMNS)


def _shares_of_sentences(delta_logliks: pd.DataFrame) -> pd.DataFrame:
    """Return the values for each sentence and seed, of which `_pool_seeds` takes the mean."""
    tables = []
    for (label, predictor), rows in delta_logliks.groupby(["label", "predictor"], sort=False):
        gains = per_1000_rows(rows, "sentence").stack().rename("gain").reset_index()
        tables.append(gains.assign(label=label, predictor=predictor))
    return pd.concat(tables)


def _test_pairs(delta_logliks: pd.DataFrame) -> pd.DataFrame:
    """Test the difference of every two candidates, by permuting the signs of its sentences."""
    sentences_by_seeds = {}
    sentence_means = {}
    for candidate, rows in delta_logliks.groupby(["label", "predictor"], sort=False):
        sentences_by_seeds[candidate] = per_1000_rows(rows, "sentence")
        sentence_means[candidate] = rows.groupby("sentence")["gain"].mean(skipna=False)

    pairs = []
    sentence_differences = []
    for first, second in combinations(sentences_by_seeds, 2):
        difference = _estimate_difference(sentences_by_seeds[first], sentences_by_seeds[second])
        pairs.append((*first, *second, *interval_values(difference)))
        sentence_differences.append(sentence_means[first] - sentence_means[second])
    table = pd.DataFrame(pairs, columns=_PAIR_COLUMNS)
    table["p"] = permutation_p_values(sentence_differences)
    table["p_holm"] = holm_adjust(table["p"])
    return table


def _estimate_difference(first: pd.DataFrame, second: pd.DataFrame) -> Estimate:
    """Return the difference in the means of two tables of the same sentences by seeds.

    They are paired by seed too, if they have the same ones.
    """
    if first.columns.equals(second.columns):
        return mean_over_units(first - second)
    differences = (first.mean(axis=1, skipna=False) - second.mean(axis=1, skipna=False)).to_frame()
    variances = crossed_variances(differences)
    for table in (first, second):
        _through_sentences, *through_seeds = crossed_variances(table)
        variances += through_seeds
    return with_interval(float(differences.to_numpy().mean()), variances)

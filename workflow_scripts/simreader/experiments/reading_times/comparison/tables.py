"""The job that finds which model predicts the readers best, on identical rows."""

from contextlib import suppress
from itertools import combinations

import numpy as np
import pandas as pd

from simreader.core import SimreaderError, suggestion
from simreader.core.tables import read_noted_table, write_table
from simreader.stats.groups import for_response
from simreader.stats.pooling import crossed_variances, holm, over_units, sign_flips, with_interval

from .cross_validation import cells, formulas, gains, is_logistic, per_1000_rows
from .match import MATCH, MATRIX, first_languages
from .specs import Comparison

INTERVAL = ["estimate", "ci_low", "ci_high"]
_COLUMNS = {
    "": """label model predictor n gain se gain_per_1000_rows behind_best behind_best_se verdict
        controls""".split(),
    "pooled": ["label", "predictor", *INTERVAL, "p", "seeds", "n", "likelihood", "controls"],
    "pairs": ["label", "predictor", "against", "against_predictor", *INTERVAL, "p", "p_holm"],
}


def compare_models(spec: Comparison) -> None:
    data, notes = read_noted_table(spec.data, ["measure"])
    for name in (each for each in spec.named if each not in data):
        raise SimreaderError(f"{spec.place}: there is no column '{name}'. {suggestion(name, data)}")
    by, found = [name for name in spec.by if name in data], []
    tables: dict[str, list[pd.DataFrame]] = {name: [] for name in _COLUMNS}
    with suppress(KeyError):  # the fit says which column is missing
        controls, candidates = formulas(spec)
        for levels, rows in cells(spec, data):
            table = pd.concat(
                gains(spec, own, controls, candidates).assign(label=label, model=model, seed=seed)
                for (label, model, seed), own in rows.groupby(
                    ["label", "model", "seed"], sort=False
                )
            )
            used = for_response(controls, rows)
            likelihood = "binomial" if is_logistic(spec, rows, used) else "normal"
            found.append(table.assign(**levels))
            made = {"": _ranking(table)} | (_over_seeds(table) if spec.is_pooled else {})
            for name, each in made.items():
                tables[name].append(each.assign(controls=used, likelihood=likelihood, **levels))
    whole = {
        name: pd.concat(each or [pd.DataFrame()]).reindex(columns=by + _COLUMNS[name])
        for name, each in tables.items()
    }
    whole |= {"matrix": pd.DataFrame(columns=MATRIX), "match": pd.DataFrame(columns=MATCH)}
    if spec.match and found:
        whole |= first_languages(spec, pd.concat(found))
    for name in spec.tables:
        write_table(spec.table(name), whole[name], notes or spec.notes)


def _ranking(gains: pd.DataFrame) -> pd.DataFrame:
    """Best first. Gains are in nats, and standard errors take sentences as their units."""
    each = gains.set_index("sentence").groupby(["label", "model", "predictor"], sort=False)
    by_sentence = pd.DataFrame({name: own["gain"] for name, own in each})
    count = each["n"].sum().iloc[0]
    totals, root = by_sentence.sum(skipna=False), len(by_sentence) ** 0.5
    behind = by_sentence.rsub(by_sentence[totals.fillna(-np.inf).idxmax()], axis=0)
    table = pd.DataFrame({"n": count, "gain": totals, "se": by_sentence.std() * root})
    table["gain_per_1000_rows"] = 1000 * totals / count
    table["behind_best"], table["behind_best_se"] = behind.sum(skipna=False), behind.std() * root
    table["verdict"] = np.where(totals == totals.max(), "best", "")
    table.loc[totals <= 0, "verdict"] = "no better than the controls"
    if not totals.max() > 0:  # there is no winner to be behind
        table[["behind_best", "behind_best_se"]] = np.nan
    table = table.rename_axis(["label", "model", "predictor"]).reset_index()
    return table.sort_values("gain", ascending=False, kind="stable")


def _over_seeds(gains: pd.DataFrame) -> dict[str, pd.DataFrame]:
    groups = gains.groupby(["label", "predictor"], sort=False)
    values = {name: per_1000_rows(own, "sentence") for name, own in groups}
    count = gains.drop_duplicates("sentence")["n"].sum()
    pooled = []
    for name, table in values.items():
        gain = over_units(table)
        pooled.append((*name, gain.value, gain.low, gain.high, gain.p, table.shape[1], count))
    sums = {name: own.groupby("sentence")["gain"].mean(skipna=False) for name, own in groups}
    pairs = pd.DataFrame(
        [(*a, *b, *_difference(values[a], values[b])) for a, b in combinations(values, 2)],
        columns=_COLUMNS["pairs"][:-2],
    )
    pairs["p"] = sign_flips([sums[a] - sums[b] for a, b in combinations(values, 2)])
    pairs["p_holm"] = holm(pairs["p"])
    return {"pooled": pd.DataFrame(pooled, columns=_COLUMNS["pooled"][:-2]), "pairs": pairs}


def _difference(first: pd.DataFrame, second: pd.DataFrame) -> tuple[float, ...]:
    """Both read the same sentences. They are paired by seed too, if they have the same ones."""
    if first.columns.equals(second.columns):
        return over_units(first - second)[:3]
    gaps = (first.mean(axis=1, skipna=False) - second.mean(axis=1, skipna=False)).to_frame()
    parts = crossed_variances(gaps) + crossed_variances(first)[1:] + crossed_variances(second)[1:]
    return with_interval(float(gaps.to_numpy().mean()), parts)[:3]

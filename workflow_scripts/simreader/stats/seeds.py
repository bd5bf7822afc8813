"""Pools the fits of models that differ only in their seeds into one estimate for their group."""

import math

import pandas as pd

from simreader.stats.lme4 import t_quantile, t_test
from simreader.stats.pooling import degrees_of_freedom, seed_variances

# These belong to one model's likelihood, and have no mean.
_OF_ONE_FIT = ("log_likelihood", "chisq", "chisq_df", "chisq_p")


def pool_seeds(fits: pd.DataFrame) -> pd.DataFrame:
    """Turn a table of fits by `model` into one with a row for each `label` and term.

    Any other column before `term` keeps its fits apart, as it did. A column `chance` says that the
    estimates are shares, and what they are tested against.
    """
    apart = [column for column in fits.columns[: fits.columns.get_loc("term")] if column != "model"]
    pooled = []
    for _, group in fits.groupby(apart, sort=False, dropna=False):
        seeds, fitted = group["model"].nunique(), group.dropna(subset="term")
        if fitted.empty:
            pooled.append(group.iloc[0].to_dict() | {"seeds": seeds})
        for _, rows in fitted.groupby("term", sort=False):
            row = _pooled_term(rows) | {"seeds": len(rows)}
            if len(rows) < seeds:  # the seeds that are left may not be like those that failed
                reason = f"only {len(rows)} of {seeds} seeds gave this estimate"
                row |= {"converged": False, "message": _joined([reason, *group["message"]])}
            pooled.append(row)
    return pd.DataFrame(pooled, columns=[*fits.columns.drop("model"), "seeds"])


def _pooled_term(rows: pd.DataFrame) -> dict[str, object]:
    row = rows.iloc[0].to_dict()
    if len(rows) == 1:
        return row
    row |= {column: math.nan for column in _OF_ONE_FIT if column in row}
    row |= {
        "n": rows["n"].max(),
        "converged": bool(rows["converged"].all()),
        "singular": bool(rows["singular"].any()),
        "formula": rows["formula"].mode()[0],
    }
    row |= {column: _joined(rows[column]) for column in ("message", "warning", "optimiser")}
    if rows["engine"].eq("binom.test").all():
        return row | _pooled_share(rows)
    return row | _pooled_coefficient(rows)


def _pooled_coefficient(rows: pd.DataFrame) -> dict[str, float]:
    estimate, variances = float(rows["estimate"].mean()), seed_variances(rows)
    se = math.sqrt(sum(variance for variance, _ in variances))
    if not se > 0:
        untested = dict.fromkeys(["se", "df", "t", "p", "ci_low", "ci_high"], math.nan)
        return {"estimate": estimate, **untested}
    df = degrees_of_freedom(variances)
    half = t_quantile(0.975, df) * se
    return {
        "estimate": estimate,
        "se": se,
        "df": df,
        "t": estimate / se,
        "p": t_test(estimate / se, df),
        "ci_low": estimate - half,
        "ci_high": estimate + half,
    }


def _pooled_share(rows: pd.DataFrame) -> dict[str, float]:
    """Widen the seeds' mean exact interval by that over seeds, on each side (Zou and Donner, 2008).

    A share of 1 has no standard error, so its interval cannot be made from one. The p-value is
    that of a normal distribution with the same 95% limit on the side of chance.
    """
    share, chance = float(rows["estimate"].mean()), float(rows["chance"].mean())
    between = t_quantile(0.975, len(rows) - 1) * float(rows["estimate"].sem())
    below = math.hypot(share - rows["ci_low"].mean(), between)
    above = math.hypot(rows["ci_high"].mean() - share, between)
    margin, p = below if share > chance else above, math.nan
    if 0 < chance < 1:
        p = t_test(t_quantile(0.975, math.inf) * (share - chance) / margin, math.inf)
    return {
        "estimate": share,
        "se": math.hypot(math.sqrt((rows["se"] ** 2).mean()), rows["estimate"].sem()),
        "p": p,
        "ci_low": max(0.0, share - below),
        "ci_high": min(1.0, share + above),
    }


def _joined(texts: pd.Series | list[str]) -> str:
    return "; ".join(dict.fromkeys(text for text in texts if isinstance(text, str) and text))

"""Pool the fits of models that differ only in their seeds into one estimate for their group."""

import math
from collections.abc import Iterable, Iterator

import pandas as pd

from simreader.stats.lme4 import EXACT_TEST
from simreader.stats.pooling import degrees_of_freedom, seed_variances
from simreader.stats.r_session import t_quantile, two_sided_p

# These columns belong to one model's likelihood, and have no mean.
_OF_ONE_FIT = ("log_likelihood", "chisq", "chisq_df", "chisq_p")


def pool_seeds(fits: pd.DataFrame) -> pd.DataFrame:
    """Turn a table of fits by `model` into one with a row for each `label` and term.

    Any other column before `term` keeps its fits apart, as it did. A column `chance` says that the
    estimates are shares, and what they are tested against.
    """
    before_term = fits.columns[: fits.columns.get_loc("term")]
    group_columns = [column for column in before_term if column != "model"]
    rows: list[dict[str, object]] = []
    for _, group in fits.groupby(group_columns, sort=False, dropna=False):
        rows += _pool_group(group)
    return pd.DataFrame(rows, columns=[*fits.columns.drop("model"), "seeds"])


def _pool_group(group: pd.DataFrame) -> Iterator[dict[str, object]]:
    """Yield a row for each term, or one that says why no seed could be fitted."""
    seed_count = group["model"].nunique()
    estimated = group.dropna(subset="term")
    if estimated.empty:
        yield group.iloc[0].to_dict() | {"seeds": seed_count}
    for _, fits in estimated.groupby("term", sort=False):
        row = _pool_term(fits)
        row["seeds"] = len(fits)
        if len(fits) < seed_count:
            # The seeds that are left may not be like those that failed.
            reason = f"only {len(fits)} of {seed_count} seeds gave this estimate"
            row["converged"] = False
            row["message"] = _join_distinct([reason, *group["message"]])
        yield row


def _pool_term(fits: pd.DataFrame) -> dict[str, object]:
    row = fits.iloc[0].to_dict()
    if len(fits) == 1:
        return row
    for column in _OF_ONE_FIT:
        if column in row:
            row[column] = math.nan
    row["n"] = fits["n"].max()
    row["converged"] = bool(fits["converged"].all())
    row["singular"] = bool(fits["singular"].any())
    row["formula"] = fits["formula"].mode()[0]
    for column in ("message", "warning", "optimiser"):
        row[column] = _join_distinct(fits[column])
    if fits["engine"].eq(EXACT_TEST).all():
        return row | _pool_share(fits)
    return row | _pool_coefficient(fits)


def _pool_coefficient(fits: pd.DataFrame) -> dict[str, float]:
    estimate = float(fits["estimate"].mean())
    variances = seed_variances(fits)
    se = math.sqrt(sum(variance for variance, _ in variances))
    if se == 0 or math.isnan(se):
        untested = dict.fromkeys(["se", "df", "t", "p", "ci_low", "ci_high"], math.nan)
        return {"estimate": estimate, **untested}
    df = degrees_of_freedom(variances)
    margin = t_quantile(0.975, df) * se
    return {
        "estimate": estimate,
        "se": se,
        "df": df,
        "t": estimate / se,
        "p": two_sided_p(estimate / se, df),
        "ci_low": estimate - margin,
        "ci_high": estimate + margin,
    }


def _pool_share(fits: pd.DataFrame) -> dict[str, float]:
    """Widen the seeds' mean exact interval by that over seeds, on each side (Zou and Donner, 2008).

    A share of 1 has no standard error, so its interval cannot be made from one. The p-value is
    that of a normal distribution with the same 95% limit on the side of chance.
    """
    share = float(fits["estimate"].mean())
    chance = float(fits["chance"].mean())
    margin_over_seeds = t_quantile(0.975, len(fits) - 1) * float(fits["estimate"].sem())
    margin_below = math.hypot(share - fits["ci_low"].mean(), margin_over_seeds)
    margin_above = math.hypot(fits["ci_high"].mean() - share, margin_over_seeds)
    p = math.nan
    if 0 < chance < 1:
        margin_towards_chance = margin_below if share > chance else margin_above
        z = t_quantile(0.975, math.inf) * (share - chance) / margin_towards_chance
        p = two_sided_p(z, math.inf)
    return {
        "estimate": share,
        "se": math.hypot(math.sqrt((fits["se"] ** 2).mean()), fits["estimate"].sem()),
        "p": p,
        "ci_low": max(0.0, share - margin_below),
        "ci_high": min(1.0, share + margin_above),
    }


def _join_distinct(cells: Iterable[object]) -> str:
    texts = [cell for cell in cells if isinstance(cell, str) and cell]
    return "; ".join(dict.fromkeys(texts))

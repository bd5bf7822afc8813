"""Give a factorial fit the random slopes that its design supports, and take them out by rule."""

import itertools
import re
from collections.abc import Sequence

import pandas as pd

from simreader.stats.formula import Formula, columns_of_terms
from simreader.stats.lme4 import fixed_terms

SIMPLIFIED = "the formula with all random slopes did not converge, so some of them were taken out"

_UNCORRELATED_SLOPES = re.compile(r"diag\((?P<slopes>[^()|]+) \| (?P<grouping>\w+)\)")


def with_random_effects(formula: str, rows: pd.DataFrame, groupings: Sequence[str]) -> str:
    """Complete a formula of crossed factors, such as `log_rt ~ aspect * closure`, for these rows.

    Each grouping, such as `reader`, gets an intercept and uncorrelated slopes. A factor or a
    grouping that has only one level in the rows is left out.
    """
    response, _, crossed = formula.partition(" ~ ")
    rows = rows.dropna(subset=response)
    factors = [name for name in columns_of_terms(crossed) if rows[name].nunique() > 1]
    terms = [" * ".join(factors) or "1"]
    for grouping in groupings:
        if 1 < rows[grouping].nunique() < len(rows):
            terms.append(_random_term(_supported_slopes(rows, factors, grouping), grouping))
    return Formula.of(response, terms).text


def without_unsupported_slope(formula: str, rows: pd.DataFrame, predictor: str) -> str:
    """Rewrite `(predictor | item)` as `(1 | item)` if the rows cannot give items such a slope."""

    def rewrite(term: re.Match[str]) -> str:
        grouping = term["grouping"]
        return term[0] if _supported_slopes(rows, [predictor], grouping) else f"(1 | {grouping})"

    return re.sub(rf"\({re.escape(predictor)} \| (?P<grouping>\w+)\)", rewrite, formula)


def _supported_slopes(rows: pd.DataFrame, factors: list[str], grouping: str) -> list[str]:
    """Return the main effects and interactions that most readers, or most items, show alone."""
    within = [name for name in factors if _most_units_span([name], rows, grouping)]
    # With one row in each cell, a unit's highest interaction cannot be told from the residual.
    has_repeats = rows.groupby([grouping, *within]).size().mean() >= 1.5
    highest_order = len(within) if has_repeats else len(within) - 1
    slopes = []
    for order in range(1, highest_order + 1):
        for term in itertools.combinations(within, order):
            if _most_units_span(list(term), rows, grouping):
                slopes.append(":".join(term))
    return slopes


def _most_units_span(factors: list[str], rows: pd.DataFrame, grouping: str) -> bool:
    """Say whether half of the units or more have the cells that give one such effect."""
    cells = rows[[grouping, *factors]].drop_duplicates().groupby(grouping).size()
    return bool((cells >= 2 ** len(factors)).mean() >= 0.5)


def _random_term(slopes: Sequence[str], grouping: str) -> str:
    if not slopes:
        return f"(1 | {grouping})"
    factors = columns_of_terms(*slopes)
    has_all_interactions = len(slopes) == 2 ** len(factors) - 1
    written = " * ".join(factors) if has_all_interactions else " + ".join(slopes)
    return f"diag({written} | {grouping})"


def simpler_formula(formula: Formula) -> Formula | None:
    """Take out the random slopes of the highest order, or return None if there are no slopes.

    Where two groupings have slopes of that order, only the later one loses them.
    """
    terms = list(_UNCORRELATED_SLOPES.finditer(formula.text))
    if not terms:
        return None
    slopes = {term: fixed_terms(f"~ {term['slopes']}") for term in terms}
    orders = {term: max(slope.count(":") for slope in slopes[term]) for term in terms}
    term = max(reversed(terms), key=orders.__getitem__)
    kept = [slope for slope in slopes[term] if slope.count(":") < orders[term]]
    return Formula(formula.text.replace(term[0], _random_term(kept, term["grouping"])))

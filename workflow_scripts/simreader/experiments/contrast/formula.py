"""These functions build a contrast's formulas from whatever varies in the rows to be fitted."""

from collections.abc import Sequence

import pandas as pd

from simreader.stats.formula import Formula


def default_formula(data: pd.DataFrame, covariates: Sequence[str] = ()) -> str:
    """Return the formula for these rows: all that varies between their models, crossed.

    For one corpus of a whole grid, that is `effect ~ architecture * log_size` with a slope by item
    for each of its terms. Terms that the rows cannot inform are left out.
    """
    factors = [name for name in ("corpus", "architecture", "log_size") if data[name].nunique() > 1]
    terms = []
    if factors:
        terms.append(" * ".join(factors))
    terms += [name for name in covariates if data[name].nunique() > 1]
    if not terms:
        terms.append("1")
    if data["model"].nunique() > 1 and data["item"].nunique() > 1:
        terms += _terms_by_item(data, factors)
        terms += _terms_by_model(data, factors)
    return Formula.of("effect", terms).text


def snapshot_formula(data: pd.DataFrame, covariates: Sequence[str] = ()) -> str:
    """Return the formula for a mean at each snapshot. It makes no use of covariates.

    Items and models each keep a part of their effect from one snapshot to the next.
    """
    if data["item"].nunique() == 1:
        random_terms = ["(1 | model)"]
    elif data["model"].nunique() == 1:
        random_terms = ["(1 | item)"]
    else:
        random_terms = ["(1 | item)", "(1 | item:snapshot)", "(1 | model:snapshot)"]
    return Formula.of("effect", ["0", "factor(snapshot)", *random_terms]).text


def _terms_by_item(data: pd.DataFrame, factors: list[str]) -> list[str]:
    """Return the random effects of items.

    Without these, the seeds' agreement on an item would count as evidence about items.
    """
    model_count = data["model"].nunique()
    if "corpus" in factors:
        if model_count == data["corpus"].nunique():
            return ["(1 | item)"]
        has_several_seeds = model_count > data["label"].nunique()
        if len(factors) > 1 and has_several_seeds:
            return ["(corpus | item)", "(1 | item:label)"]
        return ["(corpus | item)"]

    coefficients_per_item = data["architecture"].nunique()
    if "log_size" in factors:
        coefficients_per_item += 1
    if not factors or model_count <= coefficients_per_item:
        return ["(1 | item)"]
    terms = [f"({' + '.join(factors)} | item)"]
    if len(factors) == 2 and model_count > _count_fixed_coefficients(data, factors):
        terms.append("(0 + log_size | item:architecture)")
    return terms


def _terms_by_model(data: pd.DataFrame, factors: list[str]) -> list[str]:
    """Return the random effects of models and seeds.

    All items share each trained model, and the models of one seed share a sample of the text.
    """
    model_count = data["model"].nunique()
    if model_count <= _count_fixed_coefficients(data, factors):
        return []
    terms = ["(1 | model)"]
    sample_count = len(data[["corpus", "seed"]].drop_duplicates())
    if data["corpus"].nunique() < sample_count < model_count:
        terms.append("(1 | corpus:seed)" if "corpus" in factors else "(1 | seed)")
    return terms


def _count_fixed_coefficients(data: pd.DataFrame, factors: list[str]) -> int:
    """Count a mean for each corpus and architecture, and a slope for each if the size varies."""
    cell_count = len(data[["corpus", "architecture"]].drop_duplicates())
    return 2 * cell_count if "log_size" in factors else cell_count

"""The default formula of a contrast."""

from collections.abc import Sequence

import pandas as pd


def default_formula(data: pd.DataFrame, covariates: Sequence[str] = ()) -> str:
    """Return the formula for these rows: all that varies between their models, crossed.

    For one corpus of a whole grid, that is `effect ~ architecture * log_size` with a slope by item
    for each of its terms. Terms that the rows cannot inform are left out.
    """
    varying = [name for name in ("corpus", "architecture", "log_size") if data[name].nunique() > 1]
    fixed = [" * ".join(varying)] if varying else []
    fixed += [name for name in covariates if data[name].nunique() > 1]
    random = []
    if data["model"].nunique() > 1 and data["item"].nunique() > 1:
        random = [*_by_item(data, varying), *_by_model(data, varying)]
    return f"effect ~ {' + '.join([*(fixed or ['1']), *random])}"


def _by_item(data: pd.DataFrame, varying: list[str]) -> list[str]:
    """Without these, the seeds' agreement on an item would count as evidence about items."""
    models = data["model"].nunique()
    if "corpus" in varying:
        if models == data["corpus"].nunique():
            return ["(1 | item)"]
        if len(varying) > 1 and models > data["label"].nunique():
            return ["(corpus | item)", "(1 | item:label)"]
        return ["(corpus | item)"]
    slopes = data["architecture"].nunique() + ("log_size" in varying)
    if not varying or models <= slopes:
        return ["(1 | item)"]
    terms = [f"({' + '.join(varying)} | item)"]
    if len(varying) == 2 and models > _coefficients(data, varying):
        terms.append("(0 + log_size | item:architecture)")
    return terms


def _by_model(data: pd.DataFrame, varying: list[str]) -> list[str]:
    """All items share each trained model, and the models of one seed share a sample of the text."""
    models = data["model"].nunique()
    if models <= _coefficients(data, varying):
        return []
    samples = len(data[["corpus", "seed"]].drop_duplicates())
    if data["corpus"].nunique() < samples < models:
        return ["(1 | model)", "(1 | corpus:seed)" if "corpus" in varying else "(1 | seed)"]
    return ["(1 | model)"]


def _coefficients(data: pd.DataFrame, varying: list[str]) -> int:
    cells = len(data[["corpus", "architecture"]].drop_duplicates())
    return 2 * cells if "log_size" in varying else cells

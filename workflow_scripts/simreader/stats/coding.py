"""Codes labels as factors, with the order of levels and the contrasts that a fit asks for."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from simreader.core import suggestion
from simreader.core.contrast_expression import condition_weights
from simreader.core.tables import TEXT_COLUMNS
from simreader.stats.formula import Formula
from simreader.stats.specs import Coding, FitSpec


def label(value: object) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value).casefold()


def describe_references(levels: Mapping[str, object]) -> str:
    """Return the cell `reference` of a fit's table, given each factor's first level."""
    return "; ".join(f"{column}={level}" for column, level in levels.items())


def read_references(cell: object) -> dict[str, str]:
    """Return each factor's first level, given the cell `reference`, which may be empty."""
    if not isinstance(cell, str):
        return {}
    pairs = (pair.partition("=") for pair in cell.split("; "))
    return {column: level for column, equals, level in pairs if equals}


def coded(spec: FitSpec, formula: str, column: pd.Series) -> pd.Series:
    """Labels as a factor whose first level is the reference. Raises ValueError with a reason."""
    name, levels = str(column.name), list(column.dropna().unique())
    reference, order = dict(spec.reference).get(name), dict(spec.levels).get(name, ())
    if pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column):
        if order or any(each.column == name for each in spec.coding):
            if re.search(rf"factor\(\s*{re.escape(name)}\s*\)", formula):
                raise ValueError(
                    f"`{name}` has a `coding` or `levels`, so write it without factor()"
                )
        elif reference is None:
            return column
        elif not Formula(formula).has_only_as_factor(name):
            raise ValueError(f"`{name}` has a `reference`, but is a number. Write factor({name})")
        column, levels = column.map(label, na_action="ignore"), [*map(label, sorted(levels))]
    if len(levels) == 1:
        raise ValueError(f"`{name}` is always '{levels[0]}' here, so it cannot be in the formula")
    odd = [each for each in levels if not re.fullmatch(r"[+-]?[\d.,]+", str(each))]
    if name not in (*TEXT_COLUMNS, *spec.labels) and 0 < len(odd) < len(levels) / 2:
        raise ValueError(
            f"`{name}` holds mostly numbers, but also '{odd[0]}'. Correct or empty that cell"
        )
    if order:
        places = {each.casefold(): place for place, each in enumerate(order)}
        for level in (each for each in levels if label(each) not in places):
            raise ValueError(f"`levels` of `{name}` leaves out '{level}'")
        levels.sort(key=lambda each: places[label(each)])
    if reference is not None:
        if not (first := [each for each in levels if label(each) == reference.casefold()]):
            raise ValueError(f"no row has the reference level '{reference}' of `{name}`")
        levels = list(dict.fromkeys(first + levels))
    return pd.Series(pd.Categorical(column, levels), column.index)


def contrast_matrices(spec: FitSpec, formula: str, data: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """For each factor with a `coding`: a row for each level, and a column for each coefficient."""
    matrices, rows = {}, data.dropna()
    for coding in (each for each in spec.coding if each.scheme != "treatment"):
        if coding.column not in rows:
            continue
        if re.search(rf"(factor|relevel|ordered)\(\s*{re.escape(coding.column)}\b", formula):
            raise ValueError(f"`{coding.column}` has a `coding`, so write it without a function")
        levels = list(map(str, rows[coding.column].cat.remove_unused_categories().cat.categories))
        weights = _differences(coding, levels)
        if np.linalg.matrix_rank(weights) < len(weights):
            raise ValueError(
                f"some differences in the `coding` of `{coding.column}` follow from the others"
            )
        # Under these predictors, each coefficient is its difference between the levels' means.
        known = np.vstack([np.ones(len(levels)) / len(levels), weights])
        others = np.linalg.svd(known)[2][len(known) :]
        names = [*weights.index, *(f"other{number + 1}" for number in range(len(others)))]
        codes = np.linalg.inv(np.vstack([known, others]))[:, 1:].round(14)
        matrices[coding.column] = pd.DataFrame(codes, levels, names)
    return matrices


def _differences(coding: Coding, levels: list[str]) -> pd.DataFrame:
    """A row of weights for each coefficient."""
    unit, rows = np.eye(len(levels)), {}
    for place, level in enumerate(levels):
        if coding.scheme == "sum" and place < len(levels) - 1:
            rows[f"{level} - mean"] = unit[place] - unit.mean(0)
        elif coding.scheme == "successive" and place:
            rows[f"{level} - {levels[place - 1]}"] = unit[place] - unit[place - 1]
        elif coding.scheme == "helmert" and place:
            rows[f"{level} - {'earlier' if place > 1 else levels[0]}"] = unit[place] - unit[
                :place
            ].mean(0)
    for name, effect in coding.differences:
        weights = condition_weights(effect)
        for level in weights.keys() - set(map(label, levels)):
            raise ValueError(
                f"`{coding.column}` is never '{level}' here. {suggestion(level, levels)}"
            )
        rows[name] = np.array([weights.get(label(level), 0.0) for level in levels])
    return pd.DataFrame(rows, levels).T

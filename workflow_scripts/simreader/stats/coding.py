"""Code labels as factors, with the order of levels and the contrasts that a fit asks for."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from simreader.core import suggestion
from simreader.core.contrast_expression import condition_weights
from simreader.core.prose import as_text
from simreader.core.tables import TEXT_COLUMNS
from simreader.stats.formula import Formula
from simreader.stats.specs import Coding, FitSpec

_NUMBER = re.compile(r"[+-]?[\d.,]+")


def level_label(value: object) -> str:
    """Return the text by which a study names a cell's value: in lower case, and 2 for 2.0."""
    return as_text(value).casefold()


def describe_references(levels: Mapping[str, object]) -> str:
    """Return the cell `reference` of a fit's table, given each factor's first level."""
    return "; ".join(f"{column}={level}" for column, level in levels.items())


def read_references(cell: object) -> dict[str, str]:
    """Return each factor's first level, given the cell `reference`, which may be empty."""
    if not isinstance(cell, str):
        return {}
    pairs = (pair.partition("=") for pair in cell.split("; "))
    return {column: level for column, equals, level in pairs if equals}


def code_column(spec: FitSpec, formula: str, column: pd.Series) -> pd.Series:
    """Return labels as a factor whose first level is the reference, and numbers as they are.

    Raise ValueError, with the reason, if the column does not suit the fit.
    """
    name = str(column.name)
    levels = list(column.dropna().unique())
    if pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column):
        if not _numbers_are_levels(spec, formula, name):
            return column
        column = column.map(level_label, na_action="ignore")
        levels = [level_label(number) for number in sorted(levels)]
    if len(levels) == 1:
        raise ValueError(f"`{name}` is always '{levels[0]}' here, so it cannot be in the formula")
    if name not in (*TEXT_COLUMNS, *spec.labels):
        _refuse_words_among_numbers(name, levels)
    if order := dict(spec.levels).get(name):
        levels = _in_order(name, levels, order)
    reference = dict(spec.reference).get(name)
    if reference is not None:
        levels = _with_reference_first(name, levels, reference)
    return pd.Series(pd.Categorical(column, levels), column.index)


def _numbers_are_levels(spec: FitSpec, formula: str, name: str) -> bool:
    """Say whether the fit takes a column of numbers as a factor, and check the formula for it."""
    has_order = bool(dict(spec.levels).get(name))
    has_coding = any(coding.column == name for coding in spec.coding)
    if has_order or has_coding:
        if re.search(rf"factor\(\s*{re.escape(name)}\s*\)", formula):
            raise ValueError(f"`{name}` has a `coding` or `levels`, so write it without factor()")
        return True
    if name not in dict(spec.reference):
        return False
    if not Formula(formula).has_only_as_factor(name):
        raise ValueError(f"`{name}` has a `reference`, but is a number. Write factor({name})")
    return True


def _refuse_words_among_numbers(name: str, levels: list[object]) -> None:
    """Raise ValueError if a stray cell, such as `#DIV/0!`, would make a factor of numbers."""
    words = [level for level in levels if not _NUMBER.fullmatch(str(level))]
    if 0 < len(words) < len(levels) / 2:
        raise ValueError(
            f"`{name}` holds mostly numbers, but also '{words[0]}'. Correct or empty that cell"
        )


def _in_order(name: str, levels: list[object], order: Sequence[str]) -> list[object]:
    places = {level.casefold(): place for place, level in enumerate(order)}
    if left_out := [level for level in levels if level_label(level) not in places]:
        raise ValueError(f"`levels` of `{name}` leaves out '{left_out[0]}'")
    return sorted(levels, key=lambda level: places[level_label(level)])


def _with_reference_first(name: str, levels: list[object], reference: str) -> list[object]:
    matches = [level for level in levels if level_label(level) == reference.casefold()]
    if not matches:
        raise ValueError(f"no row has the reference level '{reference}' of `{name}`")
    return list(dict.fromkeys(matches + levels))


def contrast_matrices(spec: FitSpec, formula: str, data: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return the contrast matrix of each factor that has a `coding` other than R's default."""
    complete_rows = data.dropna()
    matrices = {}
    for coding in spec.coding:
        if coding.scheme == "treatment" or coding.column not in complete_rows:
            continue
        if re.search(rf"(factor|relevel|ordered)\(\s*{re.escape(coding.column)}\b", formula):
            raise ValueError(f"`{coding.column}` has a `coding`, so write it without a function")
        factor = complete_rows[coding.column].cat.remove_unused_categories()
        levels = [str(level) for level in factor.cat.categories]
        matrices[coding.column] = _contrast_matrix(coding, levels)
    return matrices


def _contrast_matrix(coding: Coding, levels: list[str]) -> pd.DataFrame:
    """Return a row for each level, and a column for each coefficient.

    This is the inverse of the hypothesis matrix, so that each coefficient is its difference between
    the levels' means, and the intercept is the mean of those means.
    """
    differences = _hypothesis_weights(coding, levels)
    if np.linalg.matrix_rank(differences) < len(differences):
        raise ValueError(
            f"some differences in the `coding` of `{coding.column}` follow from the others"
        )
    grand_mean = np.ones(len(levels)) / len(levels)
    hypotheses = np.vstack([grand_mean, differences])
    # If the study names too few differences, orthogonal ones make the matrix square.
    fillers = np.linalg.svd(hypotheses).Vh[len(hypotheses) :]
    filler_names = [f"other{number + 1}" for number in range(len(fillers))]
    inverse = np.linalg.inv(np.vstack([hypotheses, fillers]))
    codes = inverse[:, 1:].round(14)
    return pd.DataFrame(codes, index=levels, columns=[*differences.index, *filler_names])


def _hypothesis_weights(coding: Coding, levels: list[str]) -> pd.DataFrame:
    """Return a row for each coefficient, with the weight that it gives to each level's mean."""
    identity = np.eye(len(levels))
    rows = {}
    for place, level in enumerate(levels):
        if coding.scheme == "sum" and place < len(levels) - 1:
            rows[f"{level} - mean"] = identity[place] - identity.mean(axis=0)
        elif coding.scheme == "successive" and place > 0:
            rows[f"{level} - {levels[place - 1]}"] = identity[place] - identity[place - 1]
        elif coding.scheme == "helmert" and place > 0:
            earlier = "earlier" if place > 1 else levels[0]
            rows[f"{level} - {earlier}"] = identity[place] - identity[:place].mean(axis=0)
    labels = [level_label(level) for level in levels]
    for name, expression in coding.differences:
        weights = condition_weights(expression)
        if unknown := [level for level in weights if level not in labels]:
            raise ValueError(
                f"`{coding.column}` is never '{unknown[0]}' here. {suggestion(unknown[0], levels)}"
            )
        rows[name] = np.array([weights.get(level, 0.0) for level in labels])
    return pd.DataFrame(rows, index=levels).T

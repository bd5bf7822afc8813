"""Writes a table's headings and cells in the words that the figures and the findings use."""

import re

import pandas as pd

from simreader.figures.labels import Look, capitalised, language_name
from simreader.figures.numbers import format_interval, format_number, format_p_value
from simreader.report.shown_tables import Column
from simreader.stats.specs import VERSUS

_HEADINGS = {
    "language": "Language",
    "model_type": "Type of model",
    "n": "Rows",
    "se": "SE",
    "df": "df",
    "t": "t",
    "p": "p",
    "p_holm": "Adjusted p",
    "p_adjusted": "Adjusted p",
    "fivegram": "5-gram",
    "valid_perplexity": "Validation perplexity",
    "valid_unknown": "Unknown in validation",
    "train_unknown": "Unknown in training",
}
_OF_ONE_LANGUAGE = re.compile(r"(valid_perplexity|valid_unknown)_(.+)")
_COLUMNS_OF_WORDS = ("word", "words", "unknown_words")  # which are never renamed


def heading_of(name: str, look: Look) -> str:
    """Return a column's heading."""
    if match := _OF_ONE_LANGUAGE.fullmatch(name):
        return f"{_HEADINGS[match[1]]}, {language_name(match[2])}"
    if name.endswith("_se"):
        return f"{heading_of(name.removesuffix('_se'), look)}, SE"
    if name.startswith("p_") and name not in _HEADINGS:
        return name.replace("_", " ")
    return look.study_label(name) or _HEADINGS.get(name) or capitalised(look.heading(name))


def format_column(values: pd.Series, look: Look, is_key: bool = False) -> Column:
    """Return a column as names, as yes and no, or as numbers."""
    name = str(values.name)
    is_numeric = pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values)
    if is_numeric:
        cells = format_numbers(values)
    else:
        names = {value: _name_of(value, name, look) for value in values.dropna().unique()}
        cells = [names.get(value, "") for value in values]
    return Column(heading=heading_of(name, look), cells=cells, is_numeric=is_numeric, is_key=is_key)


def _name_of(value: object, column: str, look: Look) -> str:
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if column in _COLUMNS_OF_WORDS:
        return str(value)
    name = look.name(value, column.removeprefix(VERSUS))
    if name == value and column not in ("group", "corpus", "architecture"):
        # A kind may keep the labels of models under any heading, or quote them in a sentence.
        return look.with_names(look.name(value, "label"))
    return name


def format_numbers(values: pd.Series) -> list[str]:
    """Return numbers as percentages, p-values, exact numbers or rounded ones, by their column."""
    name = str(values.name)
    numbers = values.astype(float)
    present = numbers.dropna()
    if re.search("share|unknown", name) and present.between(0, 1).all():
        return list(numbers.map("{:.1%}".format).where(numbers.notna(), ""))
    if re.fullmatch(r"p|p_\w+|\w+_p", name) and present.between(0, 1).all():
        return list(numbers.map(format_p_value))
    if (present % 1 == 0).all() or name.endswith("rate"):
        exact = numbers.map(lambda number: f"{number:,.10g}".replace("-", "−"))
        return list(exact.where(numbers.notna(), ""))
    return list(numbers.map(format_number))


def number_column(heading: str, values: pd.Series) -> Column:
    """Return a column of estimates, which are rounded even if they happen to be whole."""
    cells = [format_number(value) for value in values.astype(float)]
    return Column(heading=heading, cells=cells, is_numeric=True)


def p_column(heading: str, values: pd.Series) -> Column:
    """Return a column of p-values."""
    cells = [format_p_value(value) for value in values.astype(float)]
    return Column(heading=heading, cells=cells, is_numeric=True)


def interval_column(table: pd.DataFrame) -> Column:
    """Return a table's columns `ci_low` and `ci_high` as one."""
    limits = table[["ci_low", "ci_high"]].astype(float).to_numpy()
    cells = [format_interval(low, high) for low, high in limits]
    return Column(heading="95% CI", cells=cells, is_numeric=True)


def marks_of_fits(table: pd.DataFrame) -> tuple[list[str], list[str]]:
    """Return the daggers for each row that a fit gave, and the sentences that explain them."""
    is_singular = table["singular"].eq(True)
    is_unconverged = table["term"].notna() & table["converged"].eq(False)
    marks = is_singular.map({True: " †", False: ""}) + is_unconverged.map({True: " ‡", False: ""})
    legend = []
    if is_singular.any():
        legend.append("† The fit is singular: a variance or correlation is at its limit.")
    if is_unconverged.any():
        legend.append("‡ The fit did not converge, or could not give this estimate.")
    return list(marks), legend

"""Settles what a comparison fits: its formulas, and the rows that all the models share."""

from collections.abc import Iterator

import pandas as pd

from simreader.core import Frozen
from simreader.experiments import MODEL_COLUMNS
from simreader.stats.formula import Formula, columns_of_terms
from simreader.stats.groups import select_rows, with_available_response
from simreader.stats.lme4 import fixed_terms

from ..column_names import unit_key
from .specs import Comparison


class Formulas(Frozen):
    """ΔLogLik is the log-likelihood of one of the `candidates`, less that of the `baseline`."""

    baseline: str
    candidates: dict[str, str]  # by the name of what each one adds to the baseline


class Cell(Frozen):
    """The models are compared on these rows, such as those of one measure and one group."""

    levels: dict[str, object]  # of the columns that set it apart from the other cells
    rows: pd.DataFrame


def comparison_formulas(spec: Comparison) -> Formulas:
    """Return the formula of the controls, and the same with each candidate's terms."""
    # What describes a model is the same in all its rows, and so is what sets a cell apart.
    constant_columns = {*MODEL_COLUMNS, *spec.by}
    model_predictors = {column for columns in spec.candidates for column in columns}
    controls = []
    model_terms = {}  # the models' columns in each term that has any
    for term in fixed_terms(spec.formula):
        columns = set(columns_of_terms(term))
        if columns & constant_columns:
            continue
        if columns & model_predictors:
            model_terms[term] = columns & model_predictors
        elif term not in spec.add:
            controls.append(term)
    baseline = spec.baseline or Formula.of(Formula(spec.formula).response, controls).text

    if spec.add:
        added = " + ".join(spec.add)
        return Formulas(baseline=baseline, candidates={added: f"{baseline} + {added}"})
    candidates = {}
    for candidate in spec.candidates:
        measure = candidate[0]
        # A measure enters as the main formula has it, and with its spillover if that lacks it.
        terms = [term for term, columns in model_terms.items() if columns <= set(candidate)]
        candidates[measure] = " + ".join([baseline, *(terms or candidate)])
    return Formulas(baseline=baseline, candidates=candidates)


def comparison_cells(spec: Comparison, data: pd.DataFrame, baseline: str) -> Iterator[Cell]:
    """Yield the cells that have enough sentences for cross-validation."""
    data = select_rows(data, spec.where)
    # An n-gram or pretrained model can lack words that the networks know.
    models_per_word = data.groupby(unit_key(data))["model"].transform("nunique")
    data = data[models_per_word == data["model"].nunique()]

    by = [column for column in spec.by if column in data]
    groups = data.groupby(by, sort=False) if by else [((), data)]
    cells = []
    for levels, rows in groups:
        complete_rows = rows.dropna(subset=Formula(with_available_response(baseline, rows)).columns)
        cells.append(Cell(levels=dict(zip(by, levels, strict=True)), rows=complete_rows))
    for cell in cells:
        rows = _rows_of_shared_words(cell, cells) if spec.shared else cell.rows
        if rows["sentence"].nunique() > 1:
            yield Cell(levels=cell.levels, rows=rows)


def _rows_of_shared_words(cell: Cell, all_cells: list[Cell]) -> pd.DataFrame:
    """Return a cell's rows of the words that every cell of the same measure has."""
    rows = cell.rows
    for other in all_cells:
        if other.levels.get("measure") == cell.levels.get("measure"):
            rows = rows[_words_of(rows).isin(_words_of(other.rows))]
    return rows


def _words_of(rows: pd.DataFrame) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(rows[unit_key(rows)])


def is_logistic(spec: Comparison, rows: pd.DataFrame, formula: str) -> bool:
    """Say whether these rows get a logistic regression, because their response is 0 or 1."""
    response = Formula(formula).response
    return spec.is_logistic and response in rows and bool(rows[response].isin([0, 1]).all())

"""The matrix of models' first languages by readers', and the test of its diagonal."""

import math
from dataclasses import asdict
from functools import reduce
from operator import add
from typing import NamedTuple

import pandas as pd

from simreader.core import SimreaderError
from simreader.figures.labels import language_name
from simreader.stats.pooling import Estimate, crossed_variances, degrees_of_freedom, mean_over_units
from simreader.stats.r_session import t_quantile, two_sided_p

from .cross_validation import INTERVAL_COLUMNS, interval_values, per_1000_rows
from .specs import OVERALL, Comparison

_MATRIX_COLUMNS = ["source", "first_language", "readers", "is_match", *INTERVAL_COLUMNS]
_POWER = 0.8


class DiagonalTest(NamedTuple):
    """Models with the readers' first language have this advantage in ΔLogLik for 1,000 rows.

    The fields are the columns of the table `match`.
    """

    estimate: float
    ci_low: float
    ci_high: float
    se: float
    df: float
    p: float
    detectable: float  # the least advantage that the test would find with a power of 80%
    languages: int
    seeds: int
    texts: int


def match_tables(spec: Comparison, delta_logliks: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return the matrix and its tests, from a row for each group of readers, model and sentence."""
    delta_logliks = _add_languages(spec, delta_logliks)
    by = [column for column in spec.by if column != spec.match]
    matrix = []
    tests = []
    by_text = []
    for levels, rows in delta_logliks.groupby([*by, "predictor"], sort=False):
        cells = rows.groupby(["source", "language", "readers"], sort=False)
        for (source, language, readers), cell in cells:
            is_match = cell["native"].iloc[0] == language
            estimate = mean_over_units(per_1000_rows(cell, "item"))
            matrix.append(
                (*levels, source, language, readers, is_match, *interval_values(estimate))
            )
        advantages, language_count = diagonal_advantages(rows)
        for design, advantage in advantages.items():
            tests.append((*levels, design, *diagonal_test(advantage, language_count)))
            for (text, seed), size in advantage.stack().items():
                by_text.append((*levels, design, text, seed, size))
    return _as_tables(matrix, tests, by_text, by)


def empty_match_tables() -> dict[str, pd.DataFrame]:
    """Return the tables of a comparison that had no rows to fit."""
    return _as_tables(matrix=[], tests=[], by_text=[], by=[])


def _as_tables(
    matrix: list[tuple[object, ...]],
    tests: list[tuple[object, ...]],
    by_text: list[tuple[object, ...]],
    by: list[str],
) -> dict[str, pd.DataFrame]:
    return {
        "matrix": pd.DataFrame(matrix, columns=[*by, "predictor", *_MATRIX_COLUMNS]),
        "match": pd.DataFrame(tests, columns=[*by, "predictor", "design", *DiagonalTest._fields]),
        "by-text": pd.DataFrame(
            by_text, columns=[*by, "predictor", "design", "text", "seed", "advantage"]
        ),
    }


def _add_languages(spec: Comparison, delta_logliks: pd.DataFrame) -> pd.DataFrame:
    """Add the first languages of the models and of the readers.

    `language` is the code of the model's, and `source` is its name, or the label of a model that
    has none. `readers` is the readers' as the user wrote it, and `native` is its code, if any model
    has that language.
    """
    learners = pd.DataFrame([asdict(learner) for learner in spec.learners]).set_index("model")
    code_of_name = {}
    for code in set(learners["language"]) - {""}:
        code_of_name[code.casefold()] = code
        code_of_name[language_name(code).casefold()] = code
    readers = delta_logliks[spec.match].astype(str)
    native = readers.str.casefold().map(code_of_name)
    if native.nunique() < 2:
        raise SimreaderError(
            f"{spec.place}.match: `{spec.match}` must name two or more of the models' first "
            f"languages ({', '.join(sorted(code_of_name))}), and has "
            f"{', '.join(readers.unique()[:10])}. See `recode`."
        )
    rows = delta_logliks.drop(columns=spec.match).join(learners, on="model")
    rows = rows.assign(readers=readers.to_numpy(), native=native.to_numpy())
    rows["source"] = rows["label"].where(
        rows["language"] == "", rows["language"].map(language_name)
    )
    return rows


def diagonal_advantages(delta_logliks: pd.DataFrame) -> tuple[dict[str, pd.DataFrame], int]:
    """Return the diagonal's advantage by text and seed for each test, and the count of languages.

    There is a test for all designs together, and one for each design if there are several.
    Only languages that both models and readers have can tell a match from a good model or an easy
    group, and only on the texts that all of those groups read.
    """
    languages = sorted(set(delta_logliks["native"].dropna()) & set(delta_logliks["language"]))
    language_count = len(languages)
    if language_count < 2:
        return {}, language_count
    is_in_square = delta_logliks["language"].isin(languages) & delta_logliks["native"].isin(
        languages
    )
    square = delta_logliks[is_in_square]
    square = square[square.groupby("item")["native"].transform("nunique") == language_count]

    advantages = {}
    for design, rows in square.groupby("design", sort=False):
        advantage = _diagonal_advantage(rows, language_count)
        if not advantage.empty:
            advantages[str(design)] = advantage
    if not advantages:
        return {}, language_count
    mean_advantage = (reduce(add, advantages.values()) / len(advantages)).dropna(axis=1)
    if len(advantages) == 1:
        return {OVERALL: mean_advantage}, language_count
    return {OVERALL: mean_advantage, **advantages}, language_count


def _diagonal_advantage(rows: pd.DataFrame, language_count: int) -> pd.DataFrame:
    """Return the mean of the diagonal less that of the other cells, for each text and seed.

    A seed that any cell lacks is left out, and the table is empty if a whole cell is missing.
    """
    cells = rows.groupby(["language", "native"])
    if cells.ngroups != language_count**2:
        return pd.DataFrame()
    off_diagonal_count = language_count * (language_count - 1)
    contributions = []
    for (model_language, reader_language), cell in cells:
        texts_by_seeds = per_1000_rows(cell, "item")
        if model_language == reader_language:
            contributions.append(texts_by_seeds / language_count)
        else:
            contributions.append(-texts_by_seeds / off_diagonal_count)
    return reduce(add, contributions).dropna(axis=1)


def diagonal_test(texts_by_seeds: pd.DataFrame, language_count: int) -> DiagonalTest:
    """Test a mean against 0, with texts and seeds as crossed sources of variation."""
    # The table is empty if the designs have no seed in common.
    estimate = Estimate(value=math.nan)
    se = df = p = detectable = math.nan
    if not texts_by_seeds.empty:
        estimate = mean_over_units(texts_by_seeds)
        variances = crossed_variances(texts_by_seeds)
        se = math.sqrt(sum(variance for variance, _ in variances))
        if se > 0:
            df = degrees_of_freedom(variances)
            p = two_sided_p(estimate.value / se, df)
            detectable = (t_quantile(0.975, df) + t_quantile(_POWER, df)) * se
    return DiagonalTest(
        estimate=estimate.value,
        ci_low=estimate.low,
        ci_high=estimate.high,
        se=se,
        df=df,
        p=p,
        detectable=detectable,
        languages=language_count,
        seeds=len(texts_by_seeds.columns),
        texts=len(texts_by_seeds),
    )

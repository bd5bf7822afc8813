"""The matrix of models' first languages by readers', and the test of its diagonal."""

import math
from functools import reduce
from operator import add

import numpy as np
import pandas as pd

from simreader.core import SimreaderError
from simreader.figures.labels import language_name
from simreader.stats.lme4 import t_quantile, t_test
from simreader.stats.pooling import crossed_variances, degrees_of_freedom, over_units

from .cross_validation import per_1000_rows
from .specs import Comparison

ALL = "all"
MATRIX = "predictor source first_language readers is_match estimate ci_low ci_high".split()
MATCH = "predictor design estimate ci_low ci_high se df p detectable languages seeds texts".split()
_POWER = 0.8


def first_languages(spec: Comparison, gains: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """`gains` has a row for each group of readers, model and sentence."""
    learners = pd.DataFrame(map(vars, spec.learners)).set_index("model")
    codes = set(learners["language"]) - {""}
    known = {name.casefold(): code for code in codes for name in (code, language_name(code))}
    readers = gains[spec.match].astype(str)
    gains = gains.drop(columns=spec.match).join(learners, on="model")
    gains = gains.assign(
        readers=readers.to_numpy(), native=readers.str.casefold().map(known).to_numpy()
    )
    if gains["native"].nunique() < 2:
        raise SimreaderError(
            f"{spec.place}.match: `{spec.match}` must name two or more of the models' first "
            f"languages ({', '.join(sorted(known))}), and has {', '.join(readers.unique()[:10])}. "
            "See `recode`."
        )
    gains["source"] = gains["label"].where(
        gains["language"] == "", gains["language"].map(language_name)
    )
    apart, matrix, tests = [*(c for c in spec.by if c != spec.match), "predictor"], [], []
    for levels, own in gains.groupby(apart, sort=False):
        for (source, language, group), cell in own.groupby(
            ["source", "language", "readers"], sort=False
        ):
            is_match = cell["native"].iloc[0] == language
            matrix.append(
                (
                    *levels,
                    source,
                    language,
                    group,
                    is_match,
                    *over_units(per_1000_rows(cell, "item"))[:3],
                )
            )
        tests += [(*levels, name, *each) for name, each in diagonal_tests(own).items()]
    return {
        "matrix": pd.DataFrame(matrix, columns=apart + MATRIX[1:]),
        "match": pd.DataFrame(tests, columns=apart + MATCH[1:]),
    }


def diagonal_tests(gains: pd.DataFrame) -> dict[str, tuple[float, ...]]:
    """For all designs together, and for each.

    Only languages that both models and readers have can tell a match from a good model or an easy
    group, and only on the texts that all of those groups read.
    """
    languages = sorted(set(gains["native"].dropna()) & set(gains["language"]))
    square = gains[gains["language"].isin(languages) & gains["native"].isin(languages)]
    square = square[square.groupby("item")["native"].transform("nunique") == len(languages)]
    count, advantages = len(languages), {}
    for design, own in square.groupby("design", sort=False):
        groups = own.groupby(["language", "native"])
        if count > 1 and groups.ngroups == count**2:
            weighted = (
                per_1000_rows(cell, "item") / (count if model == reader else -count * (count - 1))
                for (model, reader), cell in groups
            )
            advantages[str(design)] = reduce(add, weighted).dropna(axis=1)
    if advantages := {name: each for name, each in advantages.items() if not each.empty}:
        together = (reduce(add, advantages.values()) / len(advantages)).dropna(axis=1)
        advantages = {ALL: together} | (advantages if len(advantages) > 1 else {})
    return {name: (*_test(each), count, *each.shape[::-1]) for name, each in advantages.items()}


def _test(table: pd.DataFrame) -> tuple[float, ...]:
    if table.empty:
        return (math.nan,) * 7
    parts, found = crossed_variances(table), over_units(table)
    se = math.sqrt(sum(variance for variance, _ in parts))
    df = degrees_of_freedom(parts) if se > 0 else math.nan
    detectable = (t_quantile(0.975, df) + t_quantile(_POWER, df)) * se
    return *found[:3], se, df, t_test(np.divide(found.value, se or math.nan), df), detectable

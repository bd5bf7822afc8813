"""The rows of a reading-time regression: which times are kept, and their predictors."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from simreader.experiments.effect_tables import Dropped, Omission
from simreader.materials.reading_times.eye_measures import eye_measure
from simreader.materials.reading_times.trimming import (
    LONGEST_FIXATION,
    LONGEST_STRETCH,
    LONGEST_WORD,
    count_reasons,
    reasons_to_leave_out,
)
from simreader.stats.formula import LaggedTerm

from .column_names import PASSAGE_KEY, SCORE_KEY, SKIPPED, TEXT_WORD, adaptive_name
from .inputs import Inputs
from .specs import Materials, Regression
from .times import is_binary


def join_scores(words: pd.DataFrame, scores: pd.DataFrame, measures: list[str]) -> pd.DataFrame:
    """Give each word a model's plain measures, and its adaptive ones if there are any.

    If the model followed each reader's own order, a word has a row for each reader.
    """
    plain = scores.loc[scores["regime"] == "plain", [*SCORE_KEY, "unknown", *measures]]
    words = words.merge(plain, on=SCORE_KEY)
    is_adaptive_predictor = scores["regime"].isin(["story", "reader"])
    adaptive = scores.loc[is_adaptive_predictor, ["reader", *SCORE_KEY, *measures]]
    if adaptive.empty:
        return words
    if adaptive["reader"].isna().all():
        adaptive = adaptive.drop(columns="reader")
    adaptive = adaptive.rename(columns={measure: adaptive_name(measure) for measure in measures})
    return words.merge(adaptive, on=SCORE_KEY)


def unit_predictors(words: pd.DataFrame, regression: Regression, unit: str) -> pd.DataFrame:
    """Return the predictors of each word or region, with those of the units before it.

    `edge` marks a unit with its sentence's first or last word. `unreadable` marks one whose
    predictors, or those of its spillover, rest on a word that a model does not know.
    """
    passage_key = [*PASSAGE_KEY, "reader"] if "reader" in words else PASSAGE_KEY
    last_position = words.groupby("sentence")["position"].transform("max")
    units = words.assign(
        length=words["word"].str.len(),
        edge=(words["position"] == 1) | (words["position"] == last_position),
    )
    if unit == "region":
        units = _sum_over_regions(units, regression, passage_key)
    units = _add_spillover(units, regression, passage_key)
    units[TEXT_WORD] = units.groupby([*PASSAGE_KEY, unit], sort=False).ngroup() + 1
    descriptions = ["story", "genre", "sentence", "word", TEXT_WORD, "edge", "unreadable"]
    return units[[*passage_key, unit, *descriptions, *regression.predictors]]


def _sum_over_regions(
    words: pd.DataFrame, regression: Regression, passage_key: list[str]
) -> pd.DataFrame:
    aggregations: dict[str, Any] = {
        "story": "first",
        "genre": "first",
        "sentence": "first",
        "position": "first",
        "word": " ".join,
        "length": "sum",
        "edge": "any",
        "unknown_to_any": "any",
    }
    for measure in regression.model_measures:
        aggregations[measure] = "sum"
    if regression.norms:
        aggregations["frequency"] = "mean"
    return words.groupby([*passage_key, "region"], sort=False).agg(aggregations).reset_index()


def _add_spillover(
    units: pd.DataFrame, regression: Regression, passage_key: list[str]
) -> pd.DataFrame:
    """Add the predictors of earlier units, which reach back across sentences within a passage."""
    candidates = ("length", "frequency", *regression.model_measures)
    predictors = [predictor for predictor in candidates if predictor in units]
    by_passage = units.groupby(passage_key, sort=False)[[*predictors, "unknown_to_any"]]
    units = units.assign(unreadable=units["unknown_to_any"])
    for lag in range(1, regression.spillover + 1):
        earlier = by_passage.shift(lag)
        # A passage's first units have no earlier one, and so a missing value here.
        units["unreadable"] |= earlier["unknown_to_any"].eq(True)
        lagged_names = {predictor: LaggedTerm(predictor, lag).column for predictor in predictors}
        units = units.join(earlier[predictors].rename(columns=lagged_names))
    return units


def regression_rows(
    units: pd.DataFrame, inputs: Inputs, materials: Materials
) -> tuple[pd.DataFrame, Dropped]:
    """Join the times to their units' predictors. Return the rows to fit, and what was left out."""
    key = [*PASSAGE_KEY, inputs.unit]
    join_key = [*key, "reader"] if "reader" in units else key
    tables = []
    exclusions = []
    for measure, times in _split_by_measure(inputs.times, materials):
        has_binary_measure = is_binary(times)
        regression = inputs.regression
        if has_binary_measure:
            regression = _for_binary_measure(regression)

        rows = units.merge(times, on=join_key, validate="1:m")
        reasons = reasons_to_leave_out(
            rows,
            regression.trimming,
            unusable=_unusable_times(rows, regression, has_binary_measure),
            others=_unwanted_units(rows, regression),
            longest=_longest_time(materials, measure, inputs.unit),
            within=materials.group_columns,
        )
        noun = f"times of {measure}" if measure else "times"
        exclusions += [Omission(what=count, why=why) for count, why in count_reasons(reasons, noun)]
        rows = rows[reasons == ""].drop(columns=["edge", "unreadable", SKIPPED], errors="ignore")

        if regression.means:
            rows = _average_over_readers(rows, regression, [*key, *materials.split_columns])
        if inputs.regression.log_times:
            rows["log_rt"] = np.nan if has_binary_measure else np.log(rows["rt"])
        tables.append(rows)
    return pd.concat(tables, ignore_index=True), exclusions


def _split_by_measure(times: pd.DataFrame, materials: Materials) -> list[tuple[str, pd.DataFrame]]:
    if materials.measures:
        return list(times.groupby("measure", sort=False))
    return [("", times)]


def _for_binary_measure(regression: Regression) -> Regression:
    """Return the settings without those that make sense only for times, and not for 0s and 1s."""
    trimming = replace(
        regression.trimming, shorter_than=None, longer_than=None, deviations=None, impossible=False
    )
    return replace(regression, log_times=False, trimming=trimming)


def _unusable_times(
    rows: pd.DataFrame, regression: Regression, has_binary_measure: bool
) -> dict[str, pd.Series]:
    """Mark the rows that hold no reading time, by the reason."""
    reasons = {"no time": rows["rt"].isna()}
    if not has_binary_measure and (regression.log_times or not regression.keep_skipped):
        reasons["a time of 0"] = rows["rt"] == 0
    if not regression.keep_skipped:
        reasons["skipped in the first pass"] = rows[SKIPPED]
    return reasons


def _unwanted_units(rows: pd.DataFrame, regression: Regression) -> dict[str, pd.Series]:
    """Mark the rows that are left out whatever their time, by the reason."""
    reasons = {}
    if not regression.keep_edges:
        reasons["first or last in its sentence"] = rows["edge"]
    if not regression.keep_unknown:
        reasons["unknown to a model"] = rows["unreadable"]
    reasons["too early for spillover"] = rows[regression.controls].isna().any(axis=1)
    if regression.rows == "development":
        reasons["not in the development set"] = ~_is_in_development_set(rows)
    elif regression.rows == "test":
        reasons["not in the test set"] = _is_in_development_set(rows)
    return reasons


def _is_in_development_set(rows: pd.DataFrame) -> pd.Series:
    """Mark every third sentence, from a start that moves on by one with each reader."""
    reader_numbers = pd.factorize(rows["reader"], sort=True)[0] if "reader" in rows else 0
    return (reader_numbers + rows["sentence"] - 1) % 3 == 0


def _longest_time(materials: Materials, name: str, unit: str) -> float:
    """Return the milliseconds from which this measure is usually a pause, and no reading."""
    column = dict(materials.measures).get(name, "rt")
    measure = eye_measure(materials.times, name, column)
    if measure == "firstfix":
        return LONGEST_FIXATION
    if unit == "region" or measure in ("gopast", "total"):
        return LONGEST_STRETCH
    return LONGEST_WORD


def _average_over_readers(
    rows: pd.DataFrame, regression: Regression, key: list[str]
) -> pd.DataFrame:
    """Average the times and predictors. Any other column keeps a value where the readers agree."""
    by_unit = rows.drop(columns=["reader", "trial"], errors="ignore").groupby(key, sort=False)
    means = by_unit.first().where(by_unit.nunique() <= 1)
    averaged_columns = ["rt", *regression.predictors]
    means[averaged_columns] = by_unit[averaged_columns].mean()
    return means.reset_index()


def z_score(rows: pd.DataFrame, predictors: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the rows with these predictors z-scored, and each one's mean and standard deviation.

    All measures and groups are scaled together, so that their coefficients can be compared.
    """
    values = rows[predictors]
    scales = pd.DataFrame({"mean": values.mean(), "sd": values.std().replace(0, 1)})
    z_scores = (values - scales["mean"]) / scales["sd"]
    return rows.assign(**z_scores), scales.rename_axis("predictor").reset_index()

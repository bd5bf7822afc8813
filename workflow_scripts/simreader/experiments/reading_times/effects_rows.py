"""The rows of a reading-time regression: which times are kept, and their predictors."""

from dataclasses import replace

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

from .specs import TEXT_WORD, Materials, Regression, adaptive_name
from .times import SKIPPED

WORD, ITEM = ["sentence", "position"], ["item", "condition"]


def is_binary(times: pd.DataFrame) -> bool:
    return set(times["rt"].dropna().unique()) <= {0, 1}


def each_measure(times: pd.DataFrame, materials: Materials) -> list[tuple[str, pd.DataFrame]]:
    return list(times.groupby("measure", sort=False)) if materials.measures else [("", times)]


def scored_words(scores: pd.DataFrame, words: pd.DataFrame, measures: list[str]) -> pd.DataFrame:
    """Each word's plain and adaptive measures. Once for each reader, if in their orders."""
    plain = scores.loc[scores["regime"] == "plain", [*WORD, "unknown", *measures]]
    adaptive = scores.loc[scores["regime"].isin(["story", "reader"]), ["reader", *WORD, *measures]]
    if adaptive.empty:
        return words.merge(plain, on=WORD)
    if adaptive["reader"].isna().all():
        adaptive = adaptive.drop(columns="reader")
    return words.merge(plain, on=WORD).merge(
        adaptive.rename(columns={each: adaptive_name(each) for each in measures}), on=WORD
    )


def units_of(regression: Regression, words: pd.DataFrame, unit: str) -> pd.DataFrame:
    """The predictors of each word or region that has a time."""
    passage = [*ITEM, "reader"] if "reader" in words else ITEM
    last = words.groupby("sentence")["position"].transform("max")
    words = words.assign(
        length=words["word"].str.len(), edge=(words["position"] == 1) | (words["position"] == last)
    )
    if unit == "region":
        ways = dict.fromkeys(["story", "genre", *WORD], "first") | {"word": " ".join}
        ways |= dict.fromkeys(["length", *regression.scored], "sum")
        ways |= dict.fromkeys(["edge", "unknown_to_any"], "any")
        ways |= {"frequency": "mean"} if regression.norms else {}
        words = words.groupby([*passage, unit], sort=False).agg(ways).reset_index()
    lagged = [name for name in ("length", "frequency", *regression.scored) if name in words]
    earlier = words.groupby(passage, sort=False)[[*lagged, "unknown_to_any"]]
    words = words.assign(unreadable=words["unknown_to_any"])
    for lag in range(1, regression.spillover + 1):
        shifted = earlier.shift(lag)
        words["unreadable"] |= shifted["unknown_to_any"].eq(True)
        names = {name: LaggedTerm(name, lag).column for name in lagged}
        words = words.join(shifted[lagged].rename(columns=names))
    words[TEXT_WORD] = words.groupby([*ITEM, unit], sort=False).ngroup() + 1
    kept = [*passage, unit, "story", "genre", "sentence", "word", TEXT_WORD, "edge", "unreadable"]
    return words[[*kept, *regression.predictors]]


def regression_rows(
    materials: Materials,
    regression: Regression,
    times: pd.DataFrame,
    units: pd.DataFrame,
    unit: str,
) -> tuple[pd.DataFrame, Dropped]:
    """The rows to fit, and how many were left out for each reason."""
    key, parts, dropped = [*ITEM, unit, *(["reader"] if "reader" in units else [])], [], []
    for name, own in each_measure(times, materials):
        how = regression
        if binary := is_binary(own):  # such as skipping
            trimming = replace(
                how.trimming, shorter_than=None, longer_than=None, deviations=None, impossible=False
            )
            how = replace(how, log_times=False, trimming=trimming)
        rows = units.merge(own, on=key, validate="1:m")
        longest = _longest_time(materials, name, unit)
        reasons = _reasons(how, rows, materials.groups, binary=binary, longest=longest)
        counts = count_reasons(reasons, f"times of {name}" if name else "times")
        dropped += [Omission(what=count, why=why) for count, why in counts]
        rows = rows[reasons == ""].drop(columns=["edge", "unreadable", SKIPPED], errors="ignore")
        rows = _means(how, rows, [*ITEM, unit, *materials.apart]) if how.means else rows
        if regression.log_times:
            rows["log_rt"] = np.log(rows["rt"]) if how.log_times else np.nan
        parts.append(rows)
    return pd.concat(parts, ignore_index=True), dropped


def _longest_time(materials: Materials, name: str, unit: str) -> float:
    """Return the milliseconds from which this measure is usually a pause, and no reading."""
    measure = eye_measure(materials.times, name, dict(materials.measures).get(name, "rt"))
    if measure == "firstfix":
        return LONGEST_FIXATION
    if unit == "region" or measure in ("gopast", "total"):
        return LONGEST_STRETCH
    return LONGEST_WORD


def _reasons(
    regression: Regression,
    rows: pd.DataFrame,
    groups: tuple[str, ...],
    binary: bool,
    longest: float,
) -> pd.Series:
    reader = pd.factorize(rows["reader"], sort=True)[0] if "reader" in rows else 0
    is_development = (reader + rows["sentence"] - 1) % 3 == 0
    unusable = {"no time": rows["rt"].isna()}
    if not binary and (regression.log_times or not regression.keep_skipped):
        unusable["a time of 0"] = rows["rt"] == 0
    if not regression.keep_skipped:
        unusable["skipped in the first pass"] = rows[SKIPPED]
    others = {
        "first or last in its sentence": rows["edge"] & (not regression.keep_edges),
        "unknown to a model": rows["unreadable"] & (not regression.keep_unknown),
        "too early for spillover": rows[regression.baseline].isna().any(axis=1),
        f"not in the {regression.rows} set": (regression.rows != "all")
        & (is_development != (regression.rows == "development")),
    }
    return reasons_to_leave_out(rows, regression.trimming, unusable, others, longest, groups)


def _means(regression: Regression, rows: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    """Any other column is kept for the words whose readers agree in it."""
    groups = rows.drop(columns=["reader", "trial"], errors="ignore").groupby(key, sort=False)
    means = groups.first().where(groups.nunique() <= 1)
    averaged = ["rt", *regression.predictors]
    means[averaged] = groups[averaged].mean()
    return means.reset_index()


def z_scored(rows: pd.DataFrame, predictors: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """With each predictor's mean and SD, which are the same for all measures and groups."""
    values = rows[predictors]
    scales = pd.DataFrame({"mean": values.mean(), "sd": values.std().replace(0, 1)})
    scaled = (values - scales["mean"]) / scales["sd"]
    return rows.assign(**scaled), scales.rename_axis("predictor").reset_index()

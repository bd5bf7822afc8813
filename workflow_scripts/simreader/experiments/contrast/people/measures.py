"""Turns the rows of people's trials into one value for each measure, trial and region."""

import numpy as np
import pandas as pd

from simreader.core import SimreaderError
from simreader.core.specs import Trimming
from simreader.materials.reading_times.eye_measures import (
    eye_measure,
    measure_column,
    skipped_in_first_pass,
)
from simreader.materials.reading_times.trimming import (
    LONGEST_STRETCH,
    marks_of,
    reasons_to_leave_out,
)
from simreader.stats.formula import LaggedTerm

from .residuals import residual_times
from .specs import ANSWERS, TIMES, TRIAL_COLUMNS, WORD_PREDICTORS, ReaderGroup
from .trials import Trials

REASON = "_reason"  # why a value is left out, or "". No column of a user's can begin like this.
ANSWER_REGION = "answer"

_REGION_COLUMNS = [*TRIAL_COLUMNS, "region"]
_NO_TIME = "no time, or 0"
# Words' values of these measures do not add up to a region's.
_OF_ONE_AREA = ("firstfix", "gopast", "regression", "skip")


def values_of_regions(
    group: ReaderGroup, trials: Trials, measure: str, is_usable: pd.Series
) -> pd.DataFrame:
    """Return the `rt` and `REASON` of each region in the critical trials that `is_usable` marks.

    The limits on times hold for each word. A region is left out if any of its words is.
    """
    places = trials.places
    rows = trials.rows.assign(rt=_read_values(group, trials, measure))
    is_binary = rows["rt"].dropna().isin([0, 1]).all()
    is_in_region = trials.is_critical & (places.region.notna() | (not places.names))
    kind = eye_measure(group.times, measure)
    if group.measures and kind in _OF_ONE_AREA and places.share[is_in_region].lt(1).any():
        raise SimreaderError(
            f"{trials.table.name}: a region has several words, and `{measure}` of a region does "
            "not follow from that of its words. Export a report with each region as one interest "
            "area, or mark single words."
        )

    has_value = rows["rt"].notna() if is_binary else rows["rt"] > 0
    is_unread_word = pd.Series(False, rows.index)
    if kind == "total":
        # A skipped word adds nothing to the total time of a region that was read.
        keys = [rows[column] for column in _REGION_COLUMNS]
        is_unread_word = ~has_value & has_value.groupby(keys).transform("any").eq(True)
    unusable = {
        "outside the analysis": ~is_usable,
        "skipped in the first pass": skipped_in_first_pass(trials.table, group.times, kind)
        & has_value,
        "no value" if is_binary else _NO_TIME: ~has_value,
    }
    # Outliers are judged within each region, and among fillers and other words apart from those.
    rows[REASON] = reasons_to_leave_out(
        rows.assign(is_in_region=is_in_region),
        Trimming() if is_binary else _limits_on_times(group.trimming),
        unusable=unusable,
        others={},
        longest=LONGEST_STRETCH,
        within=["region", "is_in_region"],
    ).astype(str)

    summed = ["rt"]
    if group.residual:
        rows["residual_rt"] = np.nan
        if not is_binary:
            rows["residual_rt"] = residual_times(
                group, trials, rows["rt"].where(rows[REASON] == "")
            )
            is_lacking = rows["residual_rt"].isna() & (rows[REASON] == "")
            rows.loc[is_lacking, REASON] = "no residual, for lack of a predictor or of other times"
        summed.append("residual_rt")
    rows.loc[is_unread_word, REASON] = ""
    rows.loc[is_unread_word, summed] = 0.0
    words = rows[is_usable & is_in_region]
    regions = _sum_over_words(words, places.share, [*summed, *_predictors_of_words(words)])
    is_time = (regions["rt"] > 0) & (not is_binary)
    regions["log_rt"] = np.log(regions["rt"].where(is_time))
    if places.names:
        return regions.sort_values(
            "region", key=lambda names: names.map(places.names.index), kind="stable"
        )
    return regions


def answers_of_trials(trials: Trials, is_usable: pd.Series) -> pd.DataFrame:
    """Return a row for each critical trial that has an answer, with 1 or 0 as its `rt`."""
    rows = trials.rows[is_usable & trials.is_critical]
    marks = marks_of(rows) if ANSWERS in rows else pd.Series(np.nan, rows.index)
    marks = marks.groupby([rows[column] for column in TRIAL_COLUMNS]).transform("min")
    answers = rows.assign(region=ANSWER_REGION, rt=marks, log_rt=np.nan, **{REASON: ""})
    return answers.dropna(subset="rt").drop_duplicates(TRIAL_COLUMNS)


def _read_values(group: ReaderGroup, trials: Trials, measure: str) -> pd.Series:
    table = trials.table
    if measure == TIMES and TIMES not in table.cells:
        raise SimreaderError(
            f"{table.name} has no column `rt`. Map yours with `columns:`, or name its `measures`."
        )
    column = measure_column(table, measure)
    values = table.numbers(column)
    table.refuse(values < 0, f"the time {{{column}}} is negative.")
    if not group.measures and values.dropna().isin([0, 1]).all():
        raise SimreaderError(
            f"{table.name}: `rt` is always 0 or 1. Name such a column in `measures` instead."
        )
    return values


def _limits_on_times(trimming: Trimming) -> Trimming:
    """Return the settings without those that leave out whole readers, items and trials."""
    return Trimming(
        shorter_than=trimming.shorter_than,
        longer_than=trimming.longer_than,
        deviations=trimming.deviations,
        impossible=trimming.impossible,
    )


def _predictors_of_words(words: pd.DataFrame) -> list[str]:
    """Return the user's own `length`, `frequency` and `surprisal`, if they go word by word."""
    by_region = words.groupby(_REGION_COLUMNS, dropna=False)
    return [
        column
        for column in words.select_dtypes("number").columns
        if LaggedTerm.from_column(column).predictor in WORD_PREDICTORS
        and by_region[column].nunique().max() > 1
    ]


def _sum_over_words(words: pd.DataFrame, shares: pd.Series, summed: list[str]) -> pd.DataFrame:
    """Merge the rows of each trial's region into the first of them, under the first reason."""
    regions = words.assign(_share=shares, **{REASON: words[REASON].replace("", None)})
    by_region = regions.groupby(_REGION_COLUMNS, sort=False, dropna=False)
    is_complete = by_region["_share"].transform("sum") > 1 - 1e-9
    reasons = by_region[REASON].transform("first").fillna("").astype(str)
    merged = words.assign(
        **by_region[summed].transform("sum", skipna=False),
        **{REASON: reasons.mask(~is_complete & (reasons == ""), _NO_TIME)},
    )
    return merged.drop_duplicates(_REGION_COLUMNS)

"""People's reading times are coded so that a fit's coefficient is the contrast's effect."""

import numpy as np
import pandas as pd

from simreader.core import SimreaderError, suggestion
from simreader.experiments import Levels
from simreader.experiments.effect_tables import (
    Dropped,
    Omission,
    rename_clashing_columns,
    write_effects,
)
from simreader.materials.datasets import is_available, read_materials
from simreader.materials.reading_times.eye_measures import eye_measure, skipped_in_first_pass
from simreader.materials.reading_times.trimming import (
    LONGEST_STRETCH,
    check_trimming,
    count_reasons,
    reasons_to_leave_out,
)
from simreader.materials.tables.user_table import UserTable

from .regions import SKIPPED, TRIAL_COLUMNS, assign_regions
from .specs import PeopleEffects, ReaderGroup

# For each value of `per`, the columns that tell apart the times of one trial.
_COLUMNS_WITHIN_TRIAL = {"trial": [], "region": ["region"], "word": ["position"]}


def gather(spec: PeopleEffects) -> None:
    """Write the usable times of all groups as one table, and count those that were left out."""
    tables = []
    exclusions: list[Omission] = []
    for group in spec.groups:
        trials, column_warnings = _read_trials(group, dict(spec.weights))
        kept, left_out = _trim(group, trials)
        tables.append(kept.assign(log_rt=np.log(kept["rt"])))
        exclusions += [*column_warnings, *left_out]
    write_effects(spec, {"effects": pd.concat(tables)}, exclusions=exclusions)


def columns(spec: PeopleEffects) -> Levels | None:
    """Check the times, and return the columns that fits can name, or None before a download."""
    tables = [group.times for group in spec.groups]
    tables += [group.stimuli for group in spec.groups if group.stimuli]
    if not all(is_available(table) for table in tables):
        return None
    names = ["log_rt"]
    for group in spec.groups:
        trials, _ = _read_trials(group, dict(spec.weights))
        names += [name for name in trials.columns if name != SKIPPED]
    return dict.fromkeys(names)


def condition_codes(weights: dict[str, float]) -> pd.DataFrame:
    """Return predictors under which the coefficient of `contrast` is the effect.

    There is a row for each condition. With more than two conditions, `other_1` and so on take up
    their remaining differences.
    """
    # Each row of a hypothesis matrix weighs the conditions' means, and its inverse has the codes.
    intercept_and_effect = np.array([np.ones(len(weights)), list(weights.values())])
    # The remaining right singular vectors are orthogonal to both of those rows.
    other_differences = np.linalg.svd(intercept_and_effect).Vh[2:]
    hypotheses = np.vstack([intercept_and_effect, other_differences])
    codes = np.linalg.pinv(hypotheses)[:, 1:].round(12)
    other_names = [f"other_{number}" for number in range(1, len(other_differences) + 1)]
    return pd.DataFrame(codes, index=list(weights), columns=["contrast", *other_names])


def _read_trials(group: ReaderGroup, weights: dict[str, float]) -> tuple[pd.DataFrame, Dropped]:
    """Return a group's times with the user's other columns, and a warning for each renamed one.

    Rows whose condition is no part of the effect have no codes.
    """
    within_trial = _COLUMNS_WITHIN_TRIAL[group.per]
    table = read_materials(group.times, TRIAL_COLUMNS, ["rt", "word", "correct", *within_trial])
    for name in ["rt", *within_trial]:
        if name not in table.cells:
            raise SimreaderError(f"{table.name} has no column `{name}`. Map yours with `columns:`.")
    table.cells["condition"] = _tidy_conditions(table.cells["condition"], list(weights))
    _require_conditions(table, list(weights))
    _refuse_repeated_times(table, list(weights), within_trial)
    times = _read_times(table)

    trials = pd.DataFrame(
        {
            "people": group.label,
            "language": group.language,
            **table.cells[TRIAL_COLUMNS],
            "rt": times,
        }
    )
    trials = trials.join(condition_codes(weights), on="condition")
    measure = eye_measure(group.times, "rt")
    trials[SKIPPED] = skipped_in_first_pass(table, group.times, measure) & (times > 0)
    if group.region:
        trials["region"] = group.region
    if group.stimuli:
        trials = assign_regions(group, table, trials)

    used_columns = [*TRIAL_COLUMNS, "rt", *within_trial]
    if group.times.arrangement.wide:
        used_columns.append("region")
    users_columns, column_warnings = rename_clashing_columns(
        table.extra_columns(used_columns), [*trials.columns, "log_rt"]
    )
    trials = trials.join(users_columns)
    check_trimming(trials, group.trimming, table.name)
    return trials, column_warnings


def _tidy_conditions(given: pd.Series, conditions: list[str]) -> pd.Series:
    """Ignore case. Ignore a final stop and full-width letters too, if only that gives a match."""
    lowered = given.str.casefold()
    tidied = lowered.str.normalize("NFKC").str.rstrip(".")
    needs_tidying = ~lowered.isin(conditions) & tidied.isin(conditions)
    return lowered.mask(needs_tidying, tidied)


def _require_conditions(table: UserTable, conditions: list[str]) -> None:
    present = table.cells["condition"].unique()
    for condition in conditions:
        if condition not in set(present):
            advice = suggestion(condition, present)
            raise SimreaderError(f"{table.name}: no row has the condition '{condition}'. {advice}")


def _refuse_repeated_times(
    table: UserTable, conditions: list[str], within_trial: list[str]
) -> None:
    """Refuse a second time for one reader at one place. The table fills in the message's braces."""
    is_repeated = table.cells.duplicated([*TRIAL_COLUMNS, *within_trial])
    place = "".join(f"{name} {{{name}}} of " for name in within_trial)
    message = "reader {reader} has a second time for " + place + "item {item} as '{condition}'."
    if within_trial:
        # The regions and words of other conditions, such as fillers, are never used.
        is_repeated &= table.cells["condition"].isin(conditions)
    else:
        message += " Keep only the measured region's, or say `per: region` or `per: word`."
    table.refuse(is_repeated, message)


def _read_times(table: UserTable) -> pd.Series:
    times = table.numbers("rt")
    table.refuse(times < 0, "the time {rt} is negative.")
    if times.dropna().isin([0, 1]).all():
        raise SimreaderError(f"{table.name}: `rt` is always 0 or 1, and `people` takes times.")
    return times


def _trim(group: ReaderGroup, trials: pd.DataFrame) -> tuple[pd.DataFrame, Dropped]:
    """Return the times that are fitted, and how many were left out for each reason."""
    is_skipped = trials[SKIPPED]
    trials = trials.drop(columns=SKIPPED)
    has_regions = group.stimuli is not None

    # A time is counted under the first reason that holds for it.
    unusable = {}
    for condition in trials.loc[trials["contrast"].isna(), "condition"].unique():
        reason = f"the condition '{condition}' is not in the effect"
        unusable[reason] = trials["condition"] == condition
    if has_regions:
        unusable["not in one of the contrast's regions"] = trials["region"].isna()
    unusable["skipped in the first pass"] = is_skipped
    unusable["no time, or 0"] = ~(trials["rt"] > 0)
    reasons = reasons_to_leave_out(
        trials,
        group.trimming,
        unusable=unusable,
        others={},
        longest=LONGEST_STRETCH,
        within=["region"] if has_regions else [],
    )

    who = " in ".join(name for name in (group.label, group.language) if name)
    counts = count_reasons(reasons, f"times of {who}" if has_regions else f"trials of {who}")
    return trials[reasons == ""], [Omission(what=count, why=why) for count, why in counts]

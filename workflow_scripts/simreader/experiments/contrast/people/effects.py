"""The job that codes people's reading times so that a fit's coefficient is a contrast's effect."""

import numpy as np
import pandas as pd

from simreader.core import SimreaderError, suggestion
from simreader.experiments import Levels
from simreader.experiments.effect_tables import Dropped, Omission, beside_ours, write_effects
from simreader.materials.datasets import is_available, read_materials
from simreader.materials.reading_times.eye_measures import eye_measure, skipped_in_first_pass
from simreader.materials.reading_times.trimming import (
    LONGEST_STRETCH,
    check_trimming,
    count_reasons,
    reasons_to_leave_out,
)

from .plan import PeopleEffects, Readers
from .regions import SKIPPED, in_regions

_COLUMNS = ["reader", "item", "condition", "rt"]


def gather(spec: PeopleEffects) -> None:
    tables, dropped = [], list[Omission]()
    for group in spec.groups:
        trials, renamed = read_trials(group, dict(spec.weights))
        unusable = {
            f"the condition '{name}' is not in the effect": trials["condition"] == name
            for name in trials.loc[trials["contrast"].isna(), "condition"].unique()
        }
        if group.stimuli:
            unusable["not in one of the contrast's regions"] = trials["region"].isna()
        unusable["skipped in the first pass"] = trials.pop(SKIPPED)
        unusable["no time, or 0"] = ~(trials["rt"] > 0)
        within = ["region"] * bool(group.stimuli)
        reasons = reasons_to_leave_out(
            trials, group.trimming, unusable, {}, LONGEST_STRETCH, within
        )
        kept = trials[reasons == ""]
        tables.append(kept.assign(log_rt=np.log(kept["rt"])))
        who = " in ".join(filter(None, [group.label, group.language]))
        what = "times" if group.stimuli else "trials"
        counts = count_reasons(reasons, f"{what} of {who}")
        dropped += [*renamed, *(Omission(what=count, why=why) for count, why in counts)]
    write_effects(spec, {"effects": pd.concat(tables)}, exclusions=dropped)


def read_trials(group: Readers, weights: dict[str, float]) -> tuple[pd.DataFrame, Dropped]:
    """The trials with the user's other columns, and codes where their condition has a weight."""
    unit = {"trial": [], "region": ["region"], "word": ["position"]}[group.per]
    table = read_materials(group.times, _COLUMNS[:3], ["rt", "word", "correct", *unit])
    cells = table.cells
    for name in (each for each in ["rt", *unit] if each not in cells):
        raise SimreaderError(f"{table.name} has no column `{name}`. Map yours with `columns:`.")
    typed = cells["condition"].str.casefold()
    tidied = typed.str.normalize("NFKC").str.rstrip(".")
    cells["condition"] = typed.where(typed.isin(weights) | ~tidied.isin(weights), tidied)
    for condition in (each for each in weights if each not in set(cells["condition"])):
        advice = suggestion(condition, cells["condition"].unique())
        raise SimreaderError(f"{table.name}: no row has the condition '{condition}'. {advice}")
    place = "".join(f"{name} {{{name}}} of " for name in unit)
    table.refuse(
        cells.duplicated([*_COLUMNS[:3], *unit]) & (cells["condition"].isin(weights) | (not unit)),
        f"reader {{reader}} has a second time for {place}item {{item}} as '{{condition}}'."
        + " Keep only the measured region's, or say `per: region` or `per: word`." * (not unit),
    )
    times = table.numbers("rt")
    table.refuse(times < 0, "the time {rt} is negative.")
    if times.dropna().isin([0, 1]).all():
        raise SimreaderError(f"{table.name}: `rt` is always 0 or 1, and `people` takes times.")
    trials = pd.DataFrame(
        {"people": group.label, "language": group.language, **cells[_COLUMNS[:3]], "rt": times}
    ).join(condition_codes(weights), on="condition")
    measure = eye_measure(group.times, "rt")
    trials[SKIPPED] = skipped_in_first_pass(table, group.times, measure) & (times > 0)
    trials = trials.assign(region=group.region) if group.region else trials
    if group.stimuli:
        trials = in_regions(group, table, trials)
    used = [*_COLUMNS, *unit, *["region"] * bool(group.times.arrangement.wide)]
    own, renamed = beside_ours(table.extra_columns(used), [*trials, "log_rt"])
    check_trimming(trials := trials.join(own), group.trimming, table.name)
    return trials, renamed


def condition_codes(weights: dict[str, float]) -> pd.DataFrame:
    """Predictors under which the coefficient of `contrast` is the weighted sum of condition means.

    With more than two conditions, `other_1` and so on take up their remaining differences.
    """
    wanted = np.array([np.ones(len(weights)), list(weights.values())])
    others = np.linalg.svd(wanted)[2][2:]
    codes = np.linalg.pinv(np.vstack([wanted, others]))[:, 1:].round(12)
    names = ["contrast", *(f"other_{number}" for number in range(1, len(others) + 1))]
    return pd.DataFrame(codes, list(weights), names)


def columns(spec: PeopleEffects) -> Levels | None:
    if not all(is_available(each) for g in spec.groups for each in (g.times, g.stimuli or g.times)):
        return None
    trials = (read_trials(group, dict(spec.weights))[0] for group in spec.groups)
    return dict.fromkeys(["log_rt", *(name for each in trials for name in each if name != SKIPPED)])

"""The job that codes people's reading times so that a fit's coefficient is a contrast's effect."""

import numpy as np
import pandas as pd

from simreader.core import SimreaderError, suggestion
from simreader.experiments import Levels
from simreader.experiments.effect_tables import Dropped, beside_ours, write_effects
from simreader.materials.published import is_at_hand, read_materials

from .plan import PeopleEffects, Readers

_COLUMNS = ["reader", "item", "condition", "rt"]


def gather(spec: PeopleEffects) -> None:
    tables, dropped = [], list[tuple[str, str]]()
    for group in spec.groups:
        trials, renamed = read_trials(group, dict(spec.weights))
        dropped += renamed
        reasons = ("the condition '" + trials["condition"] + "' is not in the effect").where(
            trials["contrast"].isna(), np.where(trials["rt"] > 0, "", "no time, or 0")
        )
        kept = trials[reasons == ""]
        tables.append(kept.assign(log_rt=np.log(kept["rt"])))
        who = " in ".join(filter(None, [group.label, group.language]))
        dropped += [
            (f"{count} of {len(trials)} trials of {who}", reason)
            for reason, count in reasons[reasons != ""].value_counts(sort=False).items()
        ]
    write_effects(spec, {"effects": pd.concat(tables)}, exclusions=dropped)


def read_trials(group: Readers, weights: dict[str, float]) -> tuple[pd.DataFrame, Dropped]:
    """The trials with the user's other columns, and codes where their condition has a weight."""
    table = read_materials(group.times, _COLUMNS[:3], ["rt"])
    cells = table.cells
    if "rt" not in cells:
        raise SimreaderError(f"{table.name} has no column `rt`. Map yours with `columns:`.")
    typed = cells["condition"].str.casefold()
    tidied = typed.str.normalize("NFKC").str.rstrip(".")
    cells["condition"] = typed.where(typed.isin(weights) | ~tidied.isin(weights), tidied)
    for condition in (each for each in weights if each not in set(cells["condition"])):
        advice = suggestion(condition, cells["condition"].unique())
        raise SimreaderError(f"{table.name}: no row has the condition '{condition}'. {advice}")
    table.refuse(
        cells.duplicated(_COLUMNS[:3]),
        "reader {reader} has a second time for item {item} as '{condition}'. Keep only the "
        "measured region's.",
    )
    times = table.numbers("rt")
    table.refuse(times < 0, "the time {rt} is negative.")
    if times.dropna().isin([0, 1]).all():
        raise SimreaderError(f"{table.name}: `rt` is always 0 or 1, and `people` takes times.")
    trials = pd.DataFrame(
        {"people": group.label, "language": group.language, **cells[_COLUMNS[:3]], "rt": times}
    ).join(condition_codes(weights), on="condition")
    trials = trials.assign(region=group.region) if group.region else trials
    own, renamed = beside_ours(table.own_columns(_COLUMNS), [*trials, "log_rt"])
    return trials.join(own), renamed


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
    if not all(is_at_hand(group.times) for group in spec.groups):
        return None
    trials = (read_trials(group, dict(spec.weights))[0] for group in spec.groups)
    return dict.fromkeys(["log_rt", *(name for each in trials for name in each)])

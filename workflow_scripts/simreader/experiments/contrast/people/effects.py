"""The job that gathers people's times into the table that is fitted, and describes them."""

import pandas as pd

from simreader.core import Frozen, SimreaderError
from simreader.experiments import Levels
from simreader.experiments.effect_tables import Dropped, Omission, write_effects
from simreader.materials.datasets import is_available
from simreader.materials.reading_times.trimming import whole_exclusions

from ..factors.means import condition_means
from ..factors.specs import cell_columns
from . import exclusions
from .measures import REASON, answers_of_trials, values_of_regions
from .participants import accuracy_table, describe_readers, participants_table
from .specs import ANSWERS, GROUP_COLUMNS, TIMES, PeopleEffects, ReaderGroup
from .trials import Trials, read_trials

_NOTHING_LEFT = "the other exclusions leave none of the reader's times"


class _Gathered(Frozen):
    """One table of people gives these parts of the job's tables."""

    times: pd.DataFrame  # the values that are fitted, for all measures
    readers: pd.DataFrame
    answers: pd.DataFrame
    counts: pd.DataFrame  # of the items, trials and times that were kept and left out
    remarks: Dropped


def gather(spec: PeopleEffects) -> None:
    """Write the usable times of all groups as one table, and the tables that describe them."""
    parts = [_gather_group(spec, group) for group in spec.groups]
    times = pd.concat([part.times for part in parts], ignore_index=True)
    readers = pd.concat([part.readers for part in parts], ignore_index=True)
    # Two tables of one group, for two regions, can have the same readers.
    is_left_out = readers["left_out"].ne("").sort_values(kind="stable")
    readers = (
        readers.loc[is_left_out.index].drop_duplicates([*GROUP_COLUMNS, "reader"]).sort_index()
    )
    of_readers = exclusions.count_left_out(readers, readers["left_out"], "readers")
    counts = pd.concat([of_readers, *(part.counts for part in parts)])
    remarks = [*exclusions.as_omissions(counts), *(one for part in parts for one in part.remarks)]

    if readers.groupby("reader")["people"].nunique().max() > 1:
        for table in (times, readers):
            table["reader"] = table["people"] + "/" + table["reader"]
        why = "they are taken to be different people, and their names now begin with their group"
        remarks.append(Omission(what="readers with the same name in two groups", why=why))

    answers = pd.concat([part.answers for part in parts])
    tables = {
        "effects": times,
        "participants": participants_table(readers),
        "means": _means(spec, times),
        "accuracy": accuracy_table(answers, cell_columns(spec.factors)),
        "readers": readers,
        "exclusions": counts,
    }
    write_effects(spec, tables, exclusions=remarks)


def columns(spec: PeopleEffects) -> Levels | None:
    """Check the times, and return the columns that fits can name, or None before a download."""
    for group in spec.groups:
        tables = [group.times, group.stimuli, group.readers]
        if not all(is_available(table) for table in tables if table):
            return None
    return dict.fromkeys(name for group in spec.groups for name in _gather_group(spec, group).times)


def _gather_group(spec: PeopleEffects, group: ReaderGroup) -> _Gathered:
    """Leave out readers, items, trials and times in turn, and count each among what is left."""
    trials = read_trials(spec, group)
    rows = trials.rows
    whole = whole_exclusions(rows, group.trimming, trials.is_critical)
    by_reader = exclusions.first_reasons(whole.readers, rows.index)
    by_item = exclusions.first_reasons(whole.items, rows.index)
    by_trial = exclusions.first_reasons(whole.trials, rows.index)
    of_usable_items = (by_reader == "") & (by_item == "")

    values_by_measure = {}
    for measure in group.measures or [TIMES]:
        if measure == ANSWERS:
            values = _required_answers(trials, of_usable_items)
        else:
            values = values_of_regions(group, trials, measure, of_usable_items & (by_trial == ""))
        values_by_measure[measure] = values.assign(measure=measure) if spec.has_measures else values
    times = pd.concat(
        values[values[REASON] == ""].drop(columns=REASON) for values in values_by_measure.values()
    )
    if times.empty:
        raise SimreaderError(f"{trials.table.name}: no time is left after the exclusions.")

    # Someone who has swapped the keys, or has held one down, must not count as analysed.
    analysed = times["reader"].unique()
    of_kept_readers = rows["reader"].isin(analysed)
    by_reader = by_reader.mask((by_reader == "") & ~of_kept_readers, _NOTHING_LEFT)
    of_kept_items = of_kept_readers & (by_item == "")
    critical = trials.is_critical
    # An item is left out for all of a table's groups at once.
    of_all_groups = rows.assign(people=group.label)
    counts = [
        exclusions.count_left_out(of_all_groups[critical & of_kept_readers], by_item, "items"),
        exclusions.count_left_out(rows[critical & of_kept_items], by_trial, "trials"),
    ]
    for measure, values in values_by_measure.items():
        if measure != ANSWERS:
            counted = values[values["reader"].isin(analysed)]
            name = measure if spec.has_measures else None
            counts.append(exclusions.count_left_out(counted, counted[REASON], "times", name))

    design = "the factors' cells" if spec.factors else "the effect"
    remarks = [*exclusions.other_conditions(rows[~critical], design), *trials.warnings]
    if group.trimming.wrong:
        remarks += exclusions.suspect_items(rows[critical & of_kept_items])
    is_named_item = critical & rows["item"].isin(group.trimming.items)
    return _Gathered(
        times=_by_group(times),
        readers=_by_group(describe_readers(trials, by_reader, ~is_named_item)),
        answers=answers_of_trials(trials, of_kept_items),
        counts=pd.concat([_by_group(table) for table in counts]),
        remarks=remarks,
    )


def _required_answers(trials: Trials, is_usable: pd.Series) -> pd.DataFrame:
    answers = answers_of_trials(trials, is_usable)
    if answers.empty:
        raise SimreaderError(f"{trials.table.name} has no answers for the measure `{ANSWERS}`.")
    return answers


def _by_group(table: pd.DataFrame) -> pd.DataFrame:
    """Put the groups in alphabetical order, so that no result depends on the order of files."""
    return table.sort_values("people", kind="stable")


def _means(spec: PeopleEffects, times: pd.DataFrame) -> pd.DataFrame:
    """Return the conditions' means of what is fitted, in milliseconds or as a share of 1s."""
    is_time = times["log_rt"].notna()
    rows = times.assign(
        measure=times["measure"] if spec.has_measures else TIMES,
        unit=is_time.map({True: "ms", False: "share"}),
    )
    if spec.groups[0].residual:
        rows.loc[is_time, "unit"] = "residual ms"
        rows["rt"] = rows["residual_rt"].where(is_time, rows["rt"])
    by = [*GROUP_COLUMNS, "measure", "unit", "region"]
    return condition_means(rows, "rt", unit="reader", by=by, factors=spec.factors)

"""People's effects in milliseconds, and a summary of the predicted ones beside them."""

import pandas as pd

from simreader.core import SimreaderError, suggestion
from simreader.core.tables import read_noted_table
from simreader.experiments import TableSpec
from simreader.experiments.effect_tables import Dropped, Omission
from simreader.materials.datasets import read_materials
from simreader.stats.pooling import over_units

from .plan import MillisecondEffects

PEOPLE = "people"
_VALUES = {"effect": "observed", "ci_low": "observed_low", "ci_high": "observed_high"}
_ITEM = ["item", "region"]


def cell_columns(by: tuple[str, ...], table: pd.DataFrame) -> list[str]:
    return list(dict.fromkeys([*["language"] * ("language" in table), *by, "region"]))


def read_observed(spec: MillisecondEffects, sheet: TableSpec) -> pd.DataFrame:
    table = read_materials(sheet, ["effect"], [*_VALUES, *_ITEM, *spec.by])
    keys = ["item"] if "item" in table.cells else ["language", *spec.by]
    keys = [name for name in [*keys, "region"] if name in table.cells]
    table.require(*() if "item" in keys else spec.by)
    labels = table.cells[keys].apply(lambda column: column.str.removesuffix(".0"))
    table.refuse(
        labels.assign(all="").duplicated(),
        f"there is a second effect{' for this ' * bool(keys)}{' and '.join(keys)}. Are columns "
        "for `item`, `region` or `by` lacking?",
    )
    values = {ours: table.numbers(name) for name, ours in _VALUES.items() if name in table.cells}
    return labels.assign(**values)


def observed_effects(
    spec: MillisecondEffects, predicted: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame | None, Dropped]:
    """Those by item, those that were given for whole cells, and what matches no predicted one."""
    by_item, unmatched = [predicted[_ITEM][:0].assign(observed=0.0)], []
    overall: list[pd.DataFrame] = []
    tables = {each.file.path: read_observed(spec, each) for each in spec.observed}
    tables |= {"people": _from_trials(spec, spec.people)} if spec.people else {}
    for name, table in tables.items() if len(predicted) else ():
        if "region" not in table and predicted["region"].nunique() > 1:
            raise SimreaderError(f"{spec.name}: {name} must say which `region` it is of.")
        table = table.assign(region=table.get("region", predicted["region"].iloc[0]))
        for column in table.columns.difference(list(_VALUES.values())):
            ours = {
                str(each).casefold().removesuffix(".0"): each for each in predicted[column].unique()
            }
            given, table[column] = table[column], table[column].str.casefold().map(ours)
            if table[column].isna().all():
                raise SimreaderError(
                    f"{name}: no `{column}` is one of the items', such as '{given.iloc[0]}'. "
                    f"{suggestion(given.iloc[0], list(ours)[:30])} See `recode` and `item`."
                )
            if lacking := ", ".join(given[table[column].isna()].unique()):
                unmatched.append(
                    Omission(
                        what=f"observed effects for `{column}` {lacking}", why="none is predicted"
                    )
                )
            table = table.dropna(subset=column)
        (by_item if "item" in table else overall).append(table)
    items = pd.concat(by_item)
    if items.duplicated(_ITEM).any() or len(overall) > 1:
        raise SimreaderError(f"{spec.name}: two tables give an effect for the same item or cell.")
    return items, overall[0] if overall else None, unmatched


def _from_trials(spec: MillisecondEffects, path: str) -> pd.DataFrame:
    """Differences between the conditions' mean times, for each item."""
    trials, weights = read_noted_table(path, ["people"])[0], pd.Series(dict(spec.contrast.weights))
    if trials["people"].nunique() > 1:
        raise SimreaderError(f"{spec.name} takes one group of `people`, or else `observed`.")
    if len(spec.contrast.sets) > 1:
        trials["item"] = trials["language"] + "-" + trials["item"]
    keys = [name for name in _ITEM if name in trials]
    means = trials.pivot_table("rt", keys, "condition").reindex(columns=weights.index)
    return (means @ weights).rename("observed").dropna().reset_index()


def summary(
    spec: MillisecondEffects, table: pd.DataFrame, overall: pd.DataFrame | None
) -> pd.DataFrame:
    """For each cell, a row for people and one for each model, over its seeds."""
    cell, rows = cell_columns(spec.by, table), []
    for levels, own in table.groupby(cell, sort=False):
        named = dict(zip(cell, levels, strict=True))
        items = own.groupby("item")["observed"].first().dropna()
        people = over_units(items.to_frame())[:3] if len(items) else None
        if overall is not None:
            shared = [name for name in cell if name in overall]
            given = overall[(overall[shared] == [named[name] for name in shared]).all(axis=1)]
            given = given.reindex(columns=list(_VALUES.values()))
            people = tuple(given.iloc[0]) if len(given) else people
        rows += [(*levels, PEOPLE, *people)] if people else []
        for label, each in own.groupby("label", sort=False):
            effects = each.pivot(index="item", columns="model", values="effect")
            found = over_units(effects)
            share = found.value / people[0] if people and people[0] else None
            pairs = pd.concat([effects.mean(axis=1), items], axis=1).dropna()
            r = pairs.corr(min_periods=3).iloc[0, 1]
            rest = each["without_surprisal"].mean(), *effects.shape, share, r
            rows.append((*levels, label, *found[:3], *rest))
    columns = [*cell, "source", "estimate", "ci_low", "ci_high", "without_surprisal", "items"]
    columns += ["seeds", "ratio_to_observed", "r_by_item"]
    return pd.DataFrame([dict(zip(columns, row, strict=False)) for row in rows], columns=columns)

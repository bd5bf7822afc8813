"""These functions read people's effects in milliseconds, and match them with the predicted ones."""

import pandas as pd

from simreader.core import Frozen, SimreaderError, suggestion
from simreader.core.tables import read_noted_table
from simreader.experiments import TableSpec
from simreader.experiments.effect_tables import Dropped, Omission
from simreader.materials.datasets import read_materials

from .specs import MillisecondEffects

# Each column of numbers in a table of published effects, and its name beside the predictions.
VALUE_COLUMNS = {"effect": "observed", "ci_low": "observed_low", "ci_high": "observed_high"}
_ITEM_COLUMNS = ["item", "region"]
_MOST_SUGGESTED_FROM = 30  # of a column's values


class ObservedEffects(Frozen):
    """People's effects are known for single items, for whole cells of the design, or for both."""

    by_item: pd.DataFrame  # with no rows if there are none
    by_cell: pd.DataFrame | None
    unmatched: Dropped  # those that belong to no predicted effect


def read_observed(spec: MillisecondEffects, published: TableSpec) -> pd.DataFrame:
    """Return a table of published effects, with only the columns that say what each is of."""
    table = read_materials(published, ["effect"], [*VALUE_COLUMNS, *_ITEM_COLUMNS, *spec.by])
    if "item" in table.cells:
        possible_keys = _ITEM_COLUMNS
    else:
        possible_keys = ["language", *spec.by, "region"]
        table.require(*spec.by)
    keys = [name for name in possible_keys if name in table.cells]
    labels = table.cells[keys].apply(lambda column: column.str.removesuffix(".0"))

    which = f" for this {' and '.join(keys)}" if keys else ""
    table.refuse(
        # With the constant column, a table without any keys can have only one row.
        labels.assign(all="").duplicated(),
        f"there is a second effect{which}. Are columns for `item`, `region` or `by` lacking?",
    )
    values = {}
    for given_name, name in VALUE_COLUMNS.items():
        if given_name in table.cells:
            values[name] = table.numbers(given_name)
    return labels.assign(**values)


def observed_effects(spec: MillisecondEffects, predicted: pd.DataFrame) -> ObservedEffects:
    """Return the published effects, or those of people's trials, labelled as the predicted are."""
    tables = {table.file.path: read_observed(spec, table) for table in spec.observed}
    if spec.people:
        tables["people"] = _effects_of_trials(spec, spec.people)
    item_columns = [*_ITEM_COLUMNS, "people"] if "people" in predicted else _ITEM_COLUMNS
    no_items = predicted[item_columns][:0].assign(observed=0.0)
    if predicted.empty:
        return ObservedEffects(by_item=no_items, by_cell=None, unmatched=[])

    item_tables = [no_items]
    cell_tables = []
    unmatched: list[Omission] = []
    for source, table in tables.items():
        if "region" not in table:
            if predicted["region"].nunique() > 1:
                raise SimreaderError(f"{spec.name}: {source} must say which `region` it is of.")
            table = table.assign(region=predicted["region"].iloc[0])
        table, omissions = _match_labels(table, predicted, source)
        unmatched += omissions
        if "item" in table:
            item_tables.append(table)
        else:
            cell_tables.append(table)

    by_item = pd.concat(item_tables)
    if by_item.duplicated(item_columns).any() or len(cell_tables) > 1:
        raise SimreaderError(f"{spec.name}: two tables give an effect for the same item or cell.")
    by_cell = cell_tables[0] if cell_tables else None
    return ObservedEffects(by_item=by_item, by_cell=by_cell, unmatched=unmatched)


def _match_labels(
    table: pd.DataFrame, predicted: pd.DataFrame, source: str
) -> tuple[pd.DataFrame, Dropped]:
    """Spell a table's labels as the predictions do, and leave out the rows that match none."""
    omissions = []
    for column in table.columns.difference(list(VALUE_COLUMNS.values())):
        spellings = {
            str(label).casefold().removesuffix(".0"): label for label in predicted[column].unique()
        }
        given = table[column]
        matched = given.str.casefold().map(spellings)
        if matched.isna().all():
            example = given.iloc[0]
            advice = suggestion(example, list(spellings)[:_MOST_SUGGESTED_FROM])
            raise SimreaderError(
                f"{source}: no `{column}` is one of the items', such as '{example}'. "
                f"{advice} See `recode` and `item`."
            )
        if unmatched_labels := ", ".join(given[matched.isna()].unique()):
            what = f"observed effects for `{column}` {unmatched_labels}"
            omissions.append(Omission(what=what, why="none is predicted"))
        table = table.assign(**{column: matched}).dropna(subset=column)
    return table, omissions


def _effects_of_trials(spec: MillisecondEffects, path: str) -> pd.DataFrame:
    """Return each item's effect in people's mean times, for each group if there are several."""
    trials, _ = read_noted_table(path, ["people"])
    trials = trials.dropna(subset="log_rt").dropna(axis=1, how="all")
    if "measure" in trials:
        trials = trials[trials["measure"] == trials["measure"].iloc[0]]
    if trials["people"].nunique() == 1:
        del trials["people"]
    if len(spec.contrast.sets) > 1:  # Then the models' items are named with their language.
        trials["item"] = trials["language"] + "-" + trials["item"]
    weights = pd.Series(dict(spec.contrast.weights))
    keys = [name for name in (*_ITEM_COLUMNS, "people") if name in trials]
    mean_times = trials.pivot_table(values="rt", index=keys, columns="condition")
    effects = mean_times.reindex(columns=weights.index) @ weights
    return effects.rename("observed").dropna().reset_index()

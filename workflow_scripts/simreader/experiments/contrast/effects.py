"""The job of effects turns a contrast's scores into an effect for each model, item and region."""

from collections import defaultdict

import pandas as pd

from simreader.core import SimreaderError
from simreader.experiments import MODEL_COLUMNS, Levels
from simreader.experiments.base.item_words import unpack_words
from simreader.experiments.effect_tables import (
    Dropped,
    Omission,
    column_warning,
    drop_unknown,
    dropped_item,
    model_rows,
    read_scores,
    rename_clashing_columns,
    write_effects,
)
from simreader.materials.datasets import is_available
from simreader.materials.stimuli import (
    COLUMNS,
    item_columns,
    lacking_conditions,
    read_items,
    require_conditions,
)
from simreader.scoring.measures import surprisal_column

from .factors.cells import levels_of_items
from .factors.item_effects import item_effects
from .factors.means import condition_means
from .specs import (
    SNAPSHOT_COLUMNS,
    ContrastEffects,
    StimulusSet,
    frequency_columns,
    frequency_parts,
)

_MOST_LABELS = 4  # of models whose means are given apart


def gather(spec: ContrastEffects) -> None:
    """Write the table of effects, the tables of the scores behind it, and what was left out."""
    all_models = model_rows(spec)
    parts_by_table: dict[str, list[pd.DataFrame]] = defaultdict(list)
    dropped: list[Omission] = []
    exclusions: list[Omission] = []
    for stimulus_set in spec.sets:
        language = {"language": stimulus_set.language} if stimulus_set.language else {}
        models = pd.DataFrame({**language, **all_models}, index=all_models.index)
        scores = _with_names(spec, stimulus_set, read_scores(stimulus_set.scores))
        items, column_warnings = _describe_items(spec, stimulus_set)
        exclusions += column_warnings

        tables, omissions = _score_tables(spec, stimulus_set, models.merge(scores, on="model"))
        for name, table in tables.items():
            parts_by_table[name].append(table)
        if not spec.weights:
            dropped += omissions
            continue
        for item in omissions:
            exclusions.append(Omission(what=f"the conditions of {item.what}", why=item.why))

        usable_scores, unusable_items = _drop_unusable_items(spec, scores)
        dropped += unusable_items
        effects = models.merge(_weighted_sums(spec, usable_scores), on="model")
        effects = _with_frequency_parts(effects, frequency_columns(spec.counted))
        if spec.snapshots:
            # Seeds that draw their own text have read different amounts at the same snapshot.
            places = effects.groupby("model")["tokens"].rank(method="dense")
            effects["snapshot"] = places.astype(int)
        parts_by_table["effects"].append(effects.merge(items, on="item"))

        for corpus, path in stimulus_set.baselines:
            baseline_scores = _with_names(spec, stimulus_set, read_scores([path]))
            means = _baseline_effects(spec, baseline_scores, set(effects["item"]))
            baselines = pd.DataFrame({**language, "corpus": corpus, **means})
            parts_by_table["baselines"].append(baselines)

    tables = {name: pd.concat(parts) for name, parts in parts_by_table.items()}
    if spec.factors:
        rows = tables.get("conditions", tables["effects"])
        tables["factors"] = item_effects(rows, spec.measure, spec.factors)
    if spec.has_means:
        tables["means"] = _means(spec, tables)
    write_effects(spec, tables, dropped, exclusions)


def columns(spec: ContrastEffects) -> Levels | None:
    """Check the items, and return the columns that fits can name, or None if they are unknown."""
    available_sets = []
    for stimulus_set in spec.sets:
        if is_available(stimulus_set.stimuli):
            available_sets.append(stimulus_set)
        elif stimulus_set.stimuli.file.format == "auto":
            return None  # A table that is still to be downloaded can have any columns.

    levels: Levels = dict.fromkeys(_effect_columns(spec))
    if "language" in levels:
        levels["language"] = {stimulus_set.language for stimulus_set in spec.sets}
    for stimulus_set in available_sets:
        items, _ = _describe_items(spec, stimulus_set)
        levels |= dict.fromkeys(items.columns)
        if spec.by_condition:
            levels = dict.fromkeys(read_items(stimulus_set.stimuli).cells.columns) | levels
    if spec.by_condition:
        levels |= dict.fromkeys(
            ["condition", "words", surprisal_column(spec.measure), spec.measure]
        )
        levels |= dict.fromkeys(spec.labels)
    if not spec.weights:
        del levels["effect"]
    return levels


def _effect_columns(spec: ContrastEffects) -> list[str]:
    """Return the columns of the table of effects, apart from those that the user's items add."""
    names = [*MODEL_COLUMNS, "item", "region"]
    if spec.sets[0].language:
        names.insert(0, "language")
    if spec.snapshots:
        names += SNAPSHOT_COLUMNS
    frequencies = frequency_columns(spec.counted)
    return [*names, "effect", *frequencies, *frequency_parts(*frequencies)]


def _with_names(
    spec: ContrastEffects, stimulus_set: StimulusSet, scores: pd.DataFrame
) -> pd.DataFrame:
    """Return scores whose items and regions are named as the experiment's tables name them."""
    region_names = {str(number): name for number, name in enumerate(spec.regions, 1)}
    return scores.assign(
        item=spec.item_prefix(stimulus_set) + scores["item"],
        region=scores["region"].replace(region_names),
    )


def _describe_items(
    spec: ContrastEffects, stimulus_set: StimulusSet
) -> tuple[pd.DataFrame, Dropped]:
    """Check that the items suit the effect, and return the user's columns with a row per item.

    The second result tells the user which of their columns had to be renamed or split.
    """
    table = read_items(stimulus_set.stimuli)
    conditions = list(dict(spec.weights))
    if conditions:
        require_conditions(table, conditions, in_every_item=False)
    if spec.factors:
        levels_of_items(table, spec.factors)
    region_count = table.cells["sentence"].iloc[0].count("[")
    if spec.regions and len(spec.regions) != region_count:
        raise SimreaderError(
            f"{table.name} marks {region_count} regions, and `regions` names {len(spec.regions)}: "
            f"{', '.join(spec.regions)}."
        )

    items, split_columns = item_columns(table)
    items, renamings = rename_clashing_columns(items, _effect_columns(spec))
    column_warnings = list(renamings)
    # A fit of the measure in each condition takes such a column as it is.
    for name in () if spec.by_condition else split_columns:
        example = f"{name}_{conditions[0]}"
        why = f"it differs between conditions, so it is a column for each, such as `{example}`"
        column_warnings.append(column_warning(name, why))
    items = items.reset_index()
    items["item"] = spec.item_prefix(stimulus_set) + items["item"]
    return items, column_warnings


def _score_tables(
    spec: ContrastEffects, stimulus_set: StimulusSet, scores: pd.DataFrame
) -> tuple[dict[str, pd.DataFrame], Dropped]:
    """Return the tables that keep the conditions apart, and the items that `conditions` lacks."""
    tables = {}
    omissions: Dropped = []
    if not spec.snapshots:
        tables["words"] = _with_users_columns(
            spec, stimulus_set, unpack_words(scores, surprisal_column(spec.measure))
        )
    by_region = scores.drop(columns="each_word", errors="ignore")
    tables["surprisals"] = _with_users_columns(spec, stimulus_set, by_region)
    if spec.by_condition:
        critical = tables["surprisals"].dropna(subset=list(spec.labels))
        readable, omissions = drop_unknown(critical, spec.keep_unknown)
        tables["conditions" if spec.weights else "effects"] = readable.drop(columns="unknown_words")
    return tables, omissions


def _means(spec: ContrastEffects, tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Return the conditions' means for each label of models, or by corpus if those are many."""
    rows = tables.get("conditions", tables["effects"])
    if not spec.factors:
        rows = tables["surprisals"]
        is_in_effect = rows["condition"].isin(dict(spec.weights))
        rows = rows[is_in_effect & rows["item"].isin(tables["effects"]["item"])]
    whom = ["label"] if rows["label"].nunique() <= _MOST_LABELS else ["corpus", "model_type"]
    by = [name for name in ("language", *whom, "region") if name in _effect_columns(spec)]
    return condition_means(rows, spec.measure, unit="item", by=by, factors=spec.factors)


def _with_users_columns(
    spec: ContrastEffects, stimulus_set: StimulusSet, rows: pd.DataFrame
) -> pd.DataFrame:
    """Add the user's further columns to rows that each belong to an item in a condition."""
    table = read_items(stimulus_set.stimuli)
    users_columns = table.extra_columns([*COLUMNS, "context", *spec.labels])
    users_columns, _ = rename_clashing_columns(users_columns, [*rows.columns, "effect"])
    users_columns = users_columns.assign(
        item=spec.item_prefix(stimulus_set) + table.cells["item"],
        condition=table.cells["condition"],
    )
    if spec.factors:
        levels = levels_of_items(table, spec.factors)
        users_columns = users_columns.join(levels.drop(columns="condition", errors="ignore"))
        if "condition" in levels:
            rows = rows[rows["condition"].isin(levels["condition"])]
    return rows.merge(users_columns, how="left", on=["item", "condition"])


def _drop_unusable_items(
    spec: ContrastEffects, scores: pd.DataFrame
) -> tuple[pd.DataFrame, Dropped]:
    """Keep the effect's conditions, of the items that have them all and that can be read."""
    conditions = list(dict(spec.weights))
    scores = scores[scores["condition"].isin(conditions)]
    dropped = []
    incomplete_items = set()
    for item, condition in lacking_conditions(scores, conditions):
        dropped.append(dropped_item(item, f"it lacks the condition '{condition}'"))
        incomplete_items.add(item)
    scores = scores[~scores["item"].isin(incomplete_items)]
    scores, unreadable_items = drop_unknown(scores, spec.keep_unknown)
    return scores, [*dropped, *unreadable_items]


def _weighted_sums(spec: ContrastEffects, scores: pd.DataFrame) -> pd.DataFrame:
    """Sum the measure over conditions by their weights, as `effect`, and frequencies likewise."""
    keys = ["model", "item", "region"]
    if spec.snapshots:
        keys += SNAPSHOT_COLUMNS
    summed_columns = ["effect", *frequency_columns(spec.counted)]
    values = scores.rename(columns={spec.measure: "effect"})[summed_columns]
    weighted = values.mul(scores["condition"].map(dict(spec.weights)), axis=0)
    groups = weighted.groupby([scores[key] for key in keys], sort=False)
    return groups.sum(skipna=False).reset_index()


def _with_frequency_parts(effects: pd.DataFrame, frequencies: list[str]) -> pd.DataFrame:
    """Add each item's mean frequency over a corpus's seeds, and each model's deviation from it.

    Each seed counts its own sample of the text. One slope for both parts would blend that between
    items with that within them, and leave the difference in the intercept.
    """
    for column in frequencies:
        by_item = effects.groupby(["model_type", "corpus", "item", "region"])[column]
        mean = by_item.transform("mean")
        deviation = (effects[column] - mean).round(9)
        mean_column, deviation_column = frequency_parts(column)
        effects = effects.assign(**{mean_column: mean, deviation_column: deviation})
    return effects


def _baseline_effects(spec: ContrastEffects, scores: pd.DataFrame, items: set[str]) -> pd.DataFrame:
    """Return each n-gram model's mean effect on the items that the networks are judged on."""
    weights = dict(spec.weights)
    scores = scores[scores["item"].isin(items) & scores["condition"].isin(weights)]
    weighted = scores[spec.measure] * scores["condition"].map(weights)
    keys = [scores["baseline"], scores["region"], scores["item"]]
    item_effects = weighted.groupby(keys, sort=False).sum()
    by_region = item_effects.groupby(["baseline", "region"], sort=False)
    return by_region.agg(effect="mean", se="sem", items="size").reset_index()

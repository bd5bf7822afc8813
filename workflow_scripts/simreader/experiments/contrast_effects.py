"""The job that turns a contrast's scores into an effect for each item and model."""

import pandas as pd

from simreader.errors import SimreaderError
from simreader.experiments.design import (
    caveats,
    drop_unknown,
    model_table,
    read_scores,
    write_dropped,
)
from simreader.experiments.stimuli import (
    item_columns,
    lacking_conditions,
    read_items,
    require_conditions,
)
from simreader.study.experiment_specs import (
    MODEL_COLUMNS,
    SNAPSHOT_COLUMNS,
    ContrastEffects,
    StimulusSet,
    frequency_columns,
)
from simreader.tables import write_table


def effect_columns(spec: ContrastEffects) -> list[str]:
    """Our own columns. They go before a user's of the same name."""
    return [
        *(["language"] if spec.sets[0].language else []),
        *MODEL_COLUMNS,
        "item",
        "region",
        *SNAPSHOT_COLUMNS * spec.snapshots,
        "effect",
        *frequency_columns(spec.counted),
    ]


def read_set(spec: ContrastEffects, stimuli: StimulusSet) -> pd.DataFrame:
    """Check one table of items against the effect. Returns the user's columns for each item."""
    table = read_items(stimuli.stimuli)
    require_conditions(table, list(dict(spec.weights)), in_every_item=False)
    regions = table.cells["sentence"].iloc[0].count("[")
    if spec.regions and len(spec.regions) != regions:
        raise SimreaderError(
            f"{table.name} marks {regions} regions, and `regions` names {len(spec.regions)}."
        )
    columns = item_columns(table)
    return columns.drop(columns=list({*effect_columns(spec), "data"} - {"item"}), errors="ignore")


def gather_effects(spec: ContrastEffects) -> None:
    models, weights = model_table(spec), dict(spec.weights)
    unit = ["model", "item", "region", *SNAPSHOT_COLUMNS * spec.snapshots]
    measured = ["effect", *frequency_columns(spec.counted)]
    surprisals, effects = [], []
    dropped: list[tuple[str, str]] = []
    for stimuli in spec.sets:
        scores = read_scores(stimuli.scores)
        # Two languages' items 1 are not the same item.
        prefix = f"{stimuli.language}-" if len(spec.sets) > 1 else ""
        items = read_set(spec, stimuli)
        scores["item"], items["item"] = prefix + scores["item"], prefix + items["item"]
        scores["region"] = scores["region"].replace(
            {str(n): name for n, name in enumerate(spec.regions, 1)}
        )
        language = {"language": stimuli.language} if stimuli.language else {}
        described = pd.DataFrame({**language, **models}, index=models.index)
        surprisals.append(described.merge(scores, on="model"))

        scores = scores[scores["condition"].isin(weights)]
        lacking = lacking_conditions(scores, list(weights))
        dropped += [(f"item {item}", f"it lacks the condition '{each}'") for item, each in lacking]
        scores = scores[~scores["item"].isin(dict(lacking))]
        if not spec.keep_unknown:
            scores, unreadable = drop_unknown(scores)
            dropped += unreadable
        measures = scores.rename(columns={"surprisal": "effect"})[measured]
        weighted = measures.mul(scores["condition"].map(weights), axis=0)
        summed = weighted.groupby([scores[name] for name in unit], sort=False).sum(skipna=False)
        effects.append(described.merge(summed.reset_index(), on="model").merge(items, on="item"))

    notes = caveats(spec)
    write_table(spec.table("surprisals"), pd.concat(surprisals), notes)
    write_table(spec.table("effects"), pd.concat(effects), notes)
    write_dropped(spec, dropped)

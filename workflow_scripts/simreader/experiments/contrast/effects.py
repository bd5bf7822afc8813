"""The job that turns a contrast's scores into an effect for each item and model."""

from collections import defaultdict

import pandas as pd

from simreader.core import SimreaderError
from simreader.experiments import MODEL_COLUMNS, Levels
from simreader.experiments.base.item_words import unpack_words
from simreader.experiments.effect_tables import (
    Dropped,
    Omission,
    beside_ours,
    column_warning,
    drop_unknown,
    dropped_item,
    model_rows,
    read_scores,
    write_effects,
)
from simreader.materials import stimuli as item_tables
from simreader.materials.datasets import is_available

from .specs import (
    SNAPSHOT_COLUMNS,
    ContrastEffects,
    StimulusSet,
    frequency_columns,
    frequency_parts,
)


def effect_columns(spec: ContrastEffects) -> list[str]:
    """Our own columns."""
    language = ["language"] if spec.sets[0].language else []
    unit = [*language, *MODEL_COLUMNS, "item", "region", *SNAPSHOT_COLUMNS * spec.snapshots]
    frequencies = frequency_columns(spec.counted)
    return [*unit, "effect", *frequencies, *frequency_parts(*frequencies)]


def with_frequency_parts(effects: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Add each item's mean frequency over a corpus's seeds, and each model's deviation from it.

    Each seed counts its own sample of the text. One slope for both parts would blend that between
    items with that within them, and leave the difference in the intercept.
    """
    for column in columns:
        by_item = effects.groupby(["model_type", "corpus", "item", "region"])[column]
        mean = by_item.transform("mean")
        parts = mean, (effects[column] - mean).round(9)
        effects = effects.assign(**dict(zip(frequency_parts(column), parts, strict=True)))
    return effects


def read_set(spec: ContrastEffects, stimuli: StimulusSet) -> tuple[pd.DataFrame, Dropped]:
    """Check one table of items against the effect. Returns the user's columns for each item."""
    table = item_tables.read_items(stimuli.stimuli)
    item_tables.require_conditions(table, list(dict(spec.weights)), in_every_item=False)
    regions = table.cells["sentence"].iloc[0].count("[")
    if spec.regions and len(spec.regions) != regions:
        raise SimreaderError(
            f"{table.name} marks {regions} regions, and `regions` names {len(spec.regions)}: "
            f"{', '.join(spec.regions)}."
        )
    own, varying = item_tables.item_columns(table)
    own, notes = beside_ours(own, effect_columns(spec))
    why = "it differs between conditions, so it is a column for each, such as `{}_{}`"
    split = [column_warning(name, why.format(name, spec.weights[0][0])) for name in varying]
    return own.reset_index(), [*notes, *split]


def _with_own(rows: pd.DataFrame, stimuli: StimulusSet, prefix: str) -> pd.DataFrame:
    """Rows for items in conditions, with the user's columns for them."""
    table = item_tables.read_items(stimuli.stimuli)
    own = beside_ours(table.extra_columns([*item_tables.COLUMNS, "context"]), [*rows, "effect"])[0]
    places = {"item": prefix + table.cells["item"], "condition": table.cells["condition"]}
    return rows.merge(own.assign(**places), "left", list(places))


def item_prefix(spec: ContrastEffects, stimuli: StimulusSet) -> str:
    """Two languages' items 1 are not the same item."""
    return f"{stimuli.language}-" if len(spec.sets) > 1 else ""


def _named_regions(spec: ContrastEffects, numbers: pd.Series) -> pd.Series:
    return numbers.replace({str(number): name for number, name in enumerate(spec.regions, 1)})


def _baseline_effects(
    spec: ContrastEffects, path: str, prefix: str, items: set[str]
) -> pd.DataFrame:
    """Return each n-gram model's mean effect on the items that the networks are judged on."""
    scores, weights = read_scores([path]), dict(spec.weights)
    scores = scores[(prefix + scores["item"]).isin(items) & scores["condition"].isin(weights)]
    weighted = scores[spec.measure] * scores["condition"].map(weights)
    keys = [scores["baseline"], _named_regions(spec, scores["region"]), scores["item"]]
    by_item = weighted.groupby(keys, sort=False).sum().groupby(["baseline", "region"], sort=False)
    return by_item.agg(effect="mean", se="sem", items="size").reset_index()


def gather(spec: ContrastEffects) -> None:
    models, weights = model_rows(spec), dict(spec.weights)
    unit = ["model", "item", "region", *SNAPSHOT_COLUMNS * spec.snapshots]
    measured = ["effect", *frequency_columns(spec.counted)]
    tables: dict[str, list[pd.DataFrame]] = defaultdict(list)
    dropped: list[Omission] = []
    renamed: list[Omission] = []
    for stimuli in spec.sets:
        scores = read_scores(stimuli.scores)
        prefix = item_prefix(spec, stimuli)
        items, notes = read_set(spec, stimuli)
        renamed += notes
        scores["item"], items["item"] = prefix + scores["item"], prefix + items["item"]
        scores["region"] = _named_regions(spec, scores["region"])
        language = {"language": stimuli.language} if stimuli.language else {}
        described = pd.DataFrame({**language, **models}, index=models.index)
        read = described.merge(scores, on="model")
        if not spec.snapshots:
            tables["words"].append(_with_own(unpack_words(read), stimuli, prefix))
        read = _with_own(read.drop(columns="each_word", errors="ignore"), stimuli, prefix)
        tables["surprisals"].append(read)
        if spec.by_condition:
            read, unreadable = drop_unknown(read, spec.keep_unknown)
            tables["conditions"].append(read.drop(columns="unknown_words"))
            renamed += [
                Omission(what=f"the conditions of {item.what}", why=item.why) for item in unreadable
            ]

        scores = scores[scores["condition"].isin(weights)]
        lacking = item_tables.lacking_conditions(scores, list(weights))
        dropped += [
            dropped_item(item, f"it lacks the condition '{condition}'")
            for item, condition in lacking
        ]
        scores = scores[~scores["item"].isin(dict(lacking))]
        scores, unreadable = drop_unknown(scores, spec.keep_unknown)
        dropped += unreadable
        measures = scores.rename(columns={spec.measure: "effect"})[measured]
        weighted = measures.mul(scores["condition"].map(weights), axis=0)
        summed = weighted.groupby([scores[name] for name in unit], sort=False).sum(skipna=False)
        effects = described.merge(summed.reset_index(), on="model")
        effects = with_frequency_parts(effects, frequency_columns(spec.counted))
        tables["effects"].append(effects.merge(items, on="item"))
        for corpus, path in stimuli.baselines:
            means = _baseline_effects(spec, path, prefix, set(effects["item"]))
            tables["baselines"].append(pd.DataFrame({**language, "corpus": corpus, **means}))

    write_effects(spec, {name: pd.concat(each) for name, each in tables.items()}, dropped, renamed)


def columns(spec: ContrastEffects) -> Levels | None:
    if any(
        each.stimuli.file.format == "auto" and not is_available(each.stimuli) for each in spec.sets
    ):
        return None  # a published table can have any columns
    found: Levels = dict.fromkeys(effect_columns(spec))
    if "language" in found:
        found["language"] = {stimuli.language for stimuli in spec.sets}
    for stimuli in (each for each in spec.sets if is_available(each.stimuli)):
        found |= dict.fromkeys(read_set(spec, stimuli)[0])
        if spec.by_condition:
            found = dict.fromkeys(item_tables.read_items(stimuli.stimuli).cells) | found
    return found | dict.fromkeys(
        ["condition", "words", "surprisal", spec.measure] * spec.by_condition
    )

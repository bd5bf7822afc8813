"""The job that sets each model's separation of two languages beside its effects in contrasts."""

from pathlib import Path

from simreader.core.tables import read_table
from simreader.experiments import MODEL_COLUMNS, Levels
from simreader.experiments.effect_tables import model_rows, read_scores, write_effects

from .plan import DISTANCES, SeparationEffects


def gather(spec: SeparationEffects) -> None:
    """An effect is the mean over items, and the sum over regions."""
    table = model_rows(spec).merge(read_scores(spec.scores), on="model")
    for related in spec.related:
        rows = read_table(Path(related.table))
        rows = rows[rows["language"] == related.language] if related.language else rows
        means = rows.groupby(["model", "region"])["effect"].mean().groupby("model").sum()
        table[related.column] = table["model"].map(means)
    write_effects(spec, {"effects": table})


def columns(spec: SeparationEffects) -> Levels:
    return dict.fromkeys([*MODEL_COLUMNS, *DISTANCES, *(each.column for each in spec.related)])

"""The job that sets each model's separation of two languages beside its effects in contrasts."""

from pathlib import Path

import pandas as pd

from simreader.core.tables import read_table
from simreader.experiments import MODEL_COLUMNS, Levels
from simreader.experiments.effect_tables import model_rows, read_scores, write_effects

from .plan import DISTANCES, RelatedEffect, SeparationEffects


def gather(spec: SeparationEffects) -> None:
    """Write a row for each model, with its distances and its effect in each related contrast."""
    table = model_rows(spec).merge(read_scores(spec.scores), on="model")
    for related in spec.related:
        table[related.column] = table["model"].map(_effect_by_model(related))
    write_effects(spec, {"effects": table})


def columns(spec: SeparationEffects) -> Levels:
    """Return the columns that a fit can name."""
    effect_columns = [related.column for related in spec.related]
    return dict.fromkeys([*MODEL_COLUMNS, *DISTANCES, *effect_columns])


def _effect_by_model(related: RelatedEffect) -> pd.Series:
    """Return each model's effect in a contrast: the mean over items, and the sum over regions."""
    rows = read_table(Path(related.table))
    if related.language:
        rows = rows[rows["language"] == related.language]
    by_region = rows.groupby(["model", "region"])["effect"].mean()
    return by_region.groupby("model").sum()

"""The job that sets each model's separation of two languages beside its effects in contrasts."""

from pathlib import Path

from simreader.experiments.design import caveats, model_table, read_scores, write_dropped
from simreader.study.analysis_specs import SeparationEffects
from simreader.tables import read_table, write_table


def gather_separation(spec: SeparationEffects) -> None:
    """An effect is the mean over items, and the sum over regions."""
    table = model_table(spec).merge(read_scores(spec.scores), on="model")
    for related in spec.related:
        rows = read_table(Path(related.table))
        rows = rows[rows["language"] == related.language] if related.language else rows
        means = rows.groupby(["model", "region"])["effect"].mean().groupby("model").sum()
        table[related.column] = table["model"].map(means)
    write_table(spec.table("effects"), table, caveats(spec))
    write_dropped(spec)

"""Gathers all models' scores into the table that is fitted and drawn."""

from simreader.experiments import MODEL_COLUMNS, Effects, Levels
from simreader.experiments.effect_tables import model_rows, read_scores, write_effects


def gather(spec: Effects) -> None:
    """Write the scores beside the columns that describe each model, such as its corpus."""
    effects = model_rows(spec).merge(read_scores(spec.scores), on="model")
    write_effects(spec, {"effects": effects})


def columns(spec: Effects) -> Levels:
    """Return the columns that a formula can name, so that a mistake is found before training.

    Each could have the set of its values. None says that these are not known ahead.
    """
    return dict.fromkeys([*MODEL_COLUMNS, "item", "length", "surprisal"], None)

"""Writes an experiment's table of competence, and marks its other tables if any model fails."""

import logging
from collections.abc import Callable
from dataclasses import replace

import pandas as pd

from simreader.core.prose import listed
from simreader.core.tables import write_table
from simreader.experiments.base.specs import COMPETENCE, Effects
from simreader.experiments.effect_tables import model_rows, read_scores
from simreader.figures.labels import language_name

_MOST_NAMED = 6

log = logging.getLogger(__name__)


def check_then_gather[E: Effects](gather: Callable[[E], None], spec: E) -> None:
    """Write the table of competence, and then let a kind's `gather` write its own tables.

    If a model fails, those tables get a note, which every fit and figure made from them repeats.
    """
    table = model_rows(spec).merge(read_scores(spec.competence), on="model")
    table["learned"] = table["perplexity"] < table["bigram"]
    write_table(spec.table(COMPETENCE), table, spec.notes)
    if not table["learned"].all():
        note = _note_on_failures(table)
        log.warning("%s: %s. See %s.", spec.name, note, spec.table(COMPETENCE))
        spec = replace(spec, notes=(*spec.notes, note))
    gather(spec)


def _note_on_failures(table: pd.DataFrame) -> str:
    """Name each group of which a seed fails, with the language in which it does."""
    failed = table.loc[~table["learned"], ["label", "language"]].drop_duplicates()
    # Figures and the report put their own names in the place of labels that are quoted.
    names = [f"“{label}” in {language_name(language)}" for label, language in failed.to_numpy()]
    if len(names) > _MOST_NAMED:
        names = [*names[:_MOST_NAMED], f"{len(names) - _MOST_NAMED} more"]
    return f"Models that lose to a bigram, and have not learned the language: {listed(names)}"

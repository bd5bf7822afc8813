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


def with_check[E: Effects](gather: Callable[[E], None], spec: E) -> None:
    """Write the table of competence, and then let a kind's `gather` write its own tables.

    The mark is a note, which every fit and figure that is made from those tables repeats.
    """
    table = model_rows(spec).merge(read_scores(spec.competence), on="model")
    table["learned"] = table["perplexity"] < table["bigram"]
    write_table(spec.table(COMPETENCE), table, spec.notes)
    if failed := failures(table):
        names = [*failed[:_MOST_NAMED]]
        if len(failed) > _MOST_NAMED:
            names.append(f"{len(failed) - _MOST_NAMED} more")
        mark = f"Models that lose to a bigram, and have not learned the language: {listed(names)}"
        log.warning("%s: %s. See %s.", spec.name, mark, spec.table(COMPETENCE))
        spec = replace(spec, notes=(*spec.notes, mark))
    gather(spec)


def failures(table: pd.DataFrame) -> list[str]:
    """Name each group of which a seed fails, with the language in which it does."""
    failed = table.loc[~table["learned"], ["label", "language"]].drop_duplicates()
    return [f"{label} in {language_name(language)}" for label, language in failed.to_numpy()]

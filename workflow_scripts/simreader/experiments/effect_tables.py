"""What a kind's `gather` makes its tables with.

It usually merges `model_rows` with `read_scores` on the column `model`, works out its effects, and
passes them to `write_effects` together with an `Omission` for whatever it has left out.
"""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from enum import StrEnum

import numpy as np
import pandas as pd

from simreader.core import Frozen, SimreaderError
from simreader.core.tables import read_noted_table, write_table
from simreader.experiments.base.specs import MODEL_COLUMNS, Effects
from simreader.figures.labels import model_labels
from simreader.models.record import describe_entry, has_diverged

log = logging.getLogger(__name__)


class Category(StrEnum):
    """A category says what a row of the table `dropped` is about."""

    ITEM = "item"
    MODEL = "model"
    WARNING = "warning"  # about the user's own files, which the run and the report repeat
    OTHER = "other"  # such as a count of excluded times


class Omission(Frozen):
    """An omission is a row of the table `dropped`: what was left out or renamed, and why."""

    what: str
    why: str
    category: Category = Category.OTHER


type Dropped = Sequence[Omission]


def dropped_item(item: object, why: str) -> Omission:
    """Return the row for an item that was left out."""
    return Omission(what=f"item {item}", why=why, category=Category.ITEM)


def dropped_model(name: object, why: str) -> Omission:
    """Return the row for a model that was left out."""
    return Omission(what=f"model {name}", why=why, category=Category.MODEL)


def column_warning(column: object, why: str) -> Omission:
    """Return the row that tells the user what became of one of their columns."""
    return Omission(what=f"your column `{column}`", why=why, category=Category.WARNING)


def model_rows(spec: Effects) -> pd.DataFrame:
    """Return the `MODEL_COLUMNS` of each model that did not diverge, indexed as in `spec.models`.

    `label` tells models apart but for their seeds. `log_size` is log2 of the size, and is centred
    among the models of one type, since an n-gram's size is its order.
    """
    table = pd.DataFrame([describe_entry(model) for model in spec.models])
    log_sizes = np.log2(table["size"]).groupby(table["model_type"])
    table["log_size"] = log_sizes.transform(lambda sizes: sizes - sizes.unique().mean())
    table["label"] = list(model_labels(spec.models).values())
    is_usable = [not has_diverged(model.folder) for model in spec.models]
    return table.loc[is_usable, list(MODEL_COLUMNS)]


def read_scores(paths: Iterable[str], labels: Iterable[str] = ()) -> pd.DataFrame:
    """Read tables of scores into one. `labels` are further columns to read as text."""
    tables = [read_noted_table(path, labels)[0] for path in paths]
    # A diverged model's table is empty, and would make every column's type unknown.
    with_rows = [table for table in tables if len(table)]
    return pd.concat(with_rows or tables, ignore_index=True)


def drop_unknown(scores: pd.DataFrame, keep: bool = False) -> tuple[pd.DataFrame, Dropped]:
    """Drop an item for all models if any of them met an unknown word in it.

    Args:
        scores: A table with the columns `item` and `unknown_words`.
        keep: Whether to keep all items nevertheless.

    Returns:
        The remaining scores, and an omission for each item that was dropped.
    """
    if keep:
        return scores, []
    unknown = scores.dropna(subset="unknown_words").groupby("item", sort=False)["unknown_words"]
    dropped = []
    for item, cells in unknown:
        distinct_words = dict.fromkeys(" ".join(cells).split())
        dropped.append(dropped_item(item, f"unknown words: {' '.join(distinct_words)}"))
    return scores[~scores["item"].isin(unknown.groups)], dropped


def write_effects(
    spec: Effects,
    tables: Mapping[str, pd.DataFrame],
    dropped: Dropped = (),
    exclusions: Dropped = (),
    notes: Iterable[str] = (),
) -> None:
    """Write a job's tables, and list what they lack in the table `dropped`.

    Args:
        spec: The job's spec. Its diverged and repeated models are listed without being asked for.
        tables: Each table by its name in `spec.tables`, except `dropped`.
        dropped: The items and models that were left out, which the log counts.
        exclusions: All other omissions, of which the log repeats the warnings.
        notes: Further notes to put on each of the tables.
    """
    diverged = [model.name for model in spec.models if has_diverged(model.folder)]
    table_notes = list(spec.notes)
    if diverged:
        table_notes.append(f"Diverged models left out: {len(diverged)}")
    table_notes += notes
    for name, table in tables.items():
        write_table(spec.table(name), table, table_notes)

    lost = [dropped_model(name, "diverged in training") for name in diverged]
    for model in spec.repeated:
        why = "the same model takes part under an earlier name"
        lost.append(dropped_model(f"{model.name} of {model.group}", why))
    _write_omissions(spec, lost=[*lost, *dropped], exclusions=list(dict.fromkeys(exclusions)))


def _write_omissions(spec: Effects, lost: Dropped, exclusions: Dropped) -> None:
    for omission in exclusions:
        if omission.category is Category.WARNING:
            log.warning("%s, %s: %s.", spec.name, omission.what, omission.why)
    path = spec.table("dropped")
    rows = [asdict(omission) for omission in [*lost, *exclusions]]
    write_table(path, pd.DataFrame(rows, columns=["what", "why", "category"]), spec.notes)
    if lost:
        log.warning("%s leaves out %d items or models: see %s", spec.name, len(lost), path)


def rename_clashing_columns(
    table: pd.DataFrame, reserved: Iterable[str]
) -> tuple[pd.DataFrame, Dropped]:
    """Put `own_` before each of a user's columns whose name simreader needs for itself.

    Args:
        table: The user's columns.
        reserved: The names that they must not have. `data` is always one of these.

    Returns:
        The renamed table, and a warning for each column that was renamed.
    """
    taken = {*reserved, "data"}
    new_names = {column: f"own_{column}" for column in table if column in taken}
    warnings = []
    for column, new_name in new_names.items():
        if new_name in table:
            raise SimreaderError(
                f"A table has both `{new_name}` and `{column}`, which is ours. Rename one."
            )
        why = (
            f"simreader has a column of that name, so yours is `{new_name}` in tables and formulas"
        )
        warnings.append(column_warning(column, why))
    return table.rename(columns=new_names), warnings

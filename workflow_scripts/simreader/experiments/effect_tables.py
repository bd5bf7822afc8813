"""What the experiments' tables share: the columns that name a model, and what was left out."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from enum import StrEnum

import numpy as np
import pandas as pd

from simreader.core import Frozen, SimreaderError
from simreader.core.tables import read_noted_table, write_table
from simreader.experiments.base.specs import MODEL_COLUMNS, Effects
from simreader.figures.labels import labels_of
from simreader.models.record import describe_entry, has_diverged

log = logging.getLogger(__name__)


class Category(StrEnum):
    """What a row of the table `dropped` is about."""

    ITEM = "item"
    MODEL = "model"
    WARNING = "warning"  # about the user's own files, which the run and the report repeat
    OTHER = "other"  # such as a count of excluded times


class Omission(Frozen):
    """A row of the table `dropped`: something that was left out or renamed, and why."""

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
    """The models that did not diverge, indexed by their place in the study.

    `label` tells models apart but for their seeds, and `log_size` is log2, centred among
    the models of one type, since an n-gram's size is its order.
    """
    table = pd.DataFrame(map(describe_entry, spec.models))
    log_sizes = np.log2(table["size"]).groupby(table["model_type"])
    table["log_size"] = log_sizes.transform(lambda sizes: sizes - sizes.unique().mean())
    table["label"] = list(labels_of(spec.models).values())
    return table.loc[[not has_diverged(entry.folder) for entry in spec.models], list(MODEL_COLUMNS)]


def read_scores(paths: Iterable[str], labels: Iterable[str] = ()) -> pd.DataFrame:
    tables = [read_noted_table(path, labels)[0] for path in paths]
    # A diverged model's table is empty, and would make every column's type unknown.
    return pd.concat([table for table in tables if len(table)] or tables, ignore_index=True)


def drop_unknown(scores: pd.DataFrame, keep: bool = False) -> tuple[pd.DataFrame, Dropped]:
    """Drop an item for all models if any of them met an unknown word in it, or `keep` all."""
    if keep:
        return scores, []
    unknown = scores.dropna(subset="unknown_words").groupby("item", sort=False)["unknown_words"]
    dropped = [
        dropped_item(item, f"unknown words: {' '.join(dict.fromkeys(' '.join(each).split()))}")
        for item, each in unknown
    ]
    return scores[~scores["item"].isin(unknown.groups)], dropped


def write_effects(
    spec: Effects,
    tables: Mapping[str, pd.DataFrame],
    dropped: Dropped = (),
    exclusions: Dropped = (),
    notes: Iterable[str] = (),
) -> None:
    """Write the tables, and list what they lack in the table `dropped`.

    `dropped` are items and models, which the log counts. `exclusions` are all other omissions.
    """
    diverged = [entry.name for entry in spec.models if has_diverged(entry.folder)]
    caveat = [f"Diverged models left out: {len(diverged)}"] * bool(diverged)
    for name, table in tables.items():
        write_table(spec.table(name), table, [*spec.notes, *caveat, *notes])
    lost = [dropped_model(name, "diverged in training") for name in diverged]
    again = "the same model takes part under an earlier name"
    lost += [dropped_model(f"{model.name} of {model.group}", again) for model in spec.repeated]
    lost += dropped
    exclusions = list(dict.fromkeys(exclusions))
    for omission in exclusions:
        if omission.category is Category.WARNING:
            log.warning("%s, %s: %s.", spec.name, omission.what, omission.why)
    path = spec.table("dropped")
    rows = [asdict(omission) for omission in [*lost, *exclusions]]
    write_table(path, pd.DataFrame(rows, columns=["what", "why", "category"]), spec.notes)
    if lost:
        log.warning("%s leaves out %d items or models: see %s", spec.name, len(lost), path)


def beside_ours(theirs: pd.DataFrame, ours: Iterable[str]) -> tuple[pd.DataFrame, Dropped]:
    """A user's columns, renamed where one has the name of one of ours, and a note on each."""
    names = {name: f"own_{name}" for name in theirs if name in {*ours, "data"}}
    for name in (new for new in names.values() if new in theirs):
        raise SimreaderError(
            f"A table has both `{name}` and `{name[4:]}`, which is ours. Rename one."
        )
    why = "simreader has a column of that name, so yours is `{}` in tables and formulas"
    return theirs.rename(columns=names), [
        column_warning(old, why.format(new)) for old, new in names.items()
    ]

"""What the experiments' tables share: the columns that name a model, and what was left out."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from simreader.models.record import describe_entry, has_diverged
from simreader.study.experiment_specs import MODEL_COLUMNS, Effects
from simreader.tables import read_noted_table, write_table

type Dropped = Sequence[tuple[str, str]]  # what, and why

log = logging.getLogger(__name__)


def model_table(spec: Effects) -> pd.DataFrame:
    """The models that did not diverge, indexed by their place in the study.

    `label` tells models apart but for their seeds, and `log_size` is log2, centred.
    """
    table = pd.DataFrame(map(describe_entry, spec.models))
    table["log_size"] = np.log2(table["size"]) - np.log2(table["size"].unique()).mean()
    table["label"] = table["group"]
    for name in ("corpus", "architecture", "size"):
        varies = table.groupby("group")[name].transform("nunique") > 1
        table["label"] += (" " + table[name].astype(str)).where(varies, "")
    return table.loc[[not has_diverged(entry.folder) for entry in spec.models], list(MODEL_COLUMNS)]


def read_scores(paths: Iterable[str]) -> pd.DataFrame:
    tables = [read_noted_table(Path(path))[0] for path in dict.fromkeys(paths)]
    # A diverged model's table is empty, and would make every column's type unknown.
    return pd.concat([table for table in tables if len(table)] or tables, ignore_index=True)


def drop_unknown(scores: pd.DataFrame) -> tuple[pd.DataFrame, Dropped]:
    """Drop an item for all models if any of them met an unknown word in it."""
    unknown = scores.dropna(subset="unknown_words").groupby("item", sort=False)["unknown_words"]
    dropped = [
        (f"item {item}", f"unknown words: {' '.join(dict.fromkeys(' '.join(each).split()))}")
        for item, each in unknown
    ]
    return scores[~scores["item"].isin(unknown.groups)], dropped


def _diverged(spec: Effects) -> list[str]:
    return list(dict.fromkeys(entry.name for entry in spec.models if has_diverged(entry.folder)))


def write_dropped(spec: Effects, items: Dropped = (), exclusions: Dropped = ()) -> None:
    """List what the effects lack. Exclusions that the study asked for need no warning."""
    lost = [*((f"model {name}", "diverged in training") for name in _diverged(spec)), *items]
    path = spec.table("dropped")
    write_table(path, pd.DataFrame([*lost, *exclusions], columns=["what", "why"]), spec.notes)
    if lost:
        log.warning("%s leaves out %d items or models: see %s", spec.name, len(lost), path)


def caveats(spec: Effects) -> tuple[str, ...]:
    """What every table and figure that rests on these effects must say."""
    diverged = len(_diverged(spec))
    return (*spec.notes, f"Diverged models left out: {diverged}") if diverged else spec.notes

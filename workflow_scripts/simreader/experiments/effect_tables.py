"""What the experiments' tables share: the columns that name a model, and what was left out."""

import logging
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from simreader.core import SimreaderError
from simreader.core.tables import read_noted_table, write_table
from simreader.experiments.base.specs import MODEL_COLUMNS, Effects
from simreader.figures.labels import labels_of
from simreader.models.record import describe_entry, has_diverged

type Dropped = Sequence[tuple[str, str]]  # what, and why

log = logging.getLogger(__name__)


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
        (f"item {item}", f"unknown words: {' '.join(dict.fromkeys(' '.join(each).split()))}")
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
    """Write the tables, and list what they lack. Of `exclusions`, only "your ..." get a warning."""
    diverged = [entry.name for entry in spec.models if has_diverged(entry.folder)]
    caveat = [f"Diverged models left out: {len(diverged)}"] * bool(diverged)
    for name, table in tables.items():
        write_table(spec.table(name), table, [*spec.notes, *caveat, *notes])
    lost = [(f"model {name}", "diverged in training") for name in diverged]
    again = "the same model takes part under an earlier name"
    lost += [*((f"model {each.name} of {each.group}", again) for each in spec.repeated), *dropped]
    exclusions = list(dict.fromkeys(exclusions))
    for what, why in (each for each in exclusions if each[0].startswith("your ")):
        log.warning("%s, %s: %s.", spec.name, what, why)
    path = spec.table("dropped")
    write_table(path, pd.DataFrame([*lost, *exclusions], columns=["what", "why"]), spec.notes)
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
        (f"your column `{k}`", why.format(v)) for k, v in names.items()
    ]

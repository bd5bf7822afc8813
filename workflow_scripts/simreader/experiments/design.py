"""The columns that say which model a row comes from, in every experiment's table."""

import logging
from collections.abc import Iterable

import numpy as np
import pandas as pd

from simreader.models.record import has_diverged
from simreader.study.experiment_specs import MODEL_COLUMNS, Effects
from simreader.tables import write_table

log = logging.getLogger(__name__)


def model_table(spec: Effects) -> pd.DataFrame:
    """The models that did not diverge, in the study's order. `log_size` is log2, centred."""
    table = pd.DataFrame([vars(entry) | {"model": entry.name} for entry in spec.models])
    table["log_size"] = np.log2(table["size"]) - np.log2(table["size"].unique()).mean()
    return table.loc[~table["folder"].map(has_diverged), list(MODEL_COLUMNS)]


def write_dropped(spec: Effects, dropped: Iterable[tuple[str, str]] = ()) -> None:
    """List what is missing from the effects, and why: diverged models, and what the caller adds."""
    diverged = dict.fromkeys(entry.name for entry in spec.models if has_diverged(entry.folder))
    rows = [*((f"model {name}", "diverged in training") for name in diverged), *dropped]
    write_table(spec.table("dropped"), pd.DataFrame(rows, columns=["what", "why"]), spec.notes)
    if rows:
        log.warning(
            "%s leaves out %d items or models: see %s", spec.name, len(rows), spec.table("dropped")
        )


def caveats(spec: Effects) -> tuple[str, ...]:
    """What every table and figure that rests on these effects must say."""
    diverged = len({entry.name for entry in spec.models if has_diverged(entry.folder)})
    return (*spec.notes, f"Diverged models left out: {diverged}") if diverged else spec.notes

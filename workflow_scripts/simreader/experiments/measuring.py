"""Runs a kind's `measure` for each model of a job, and offers what that function may need.

`measure(spec, model)` yields a dict for each row of scores, or returns a data frame. It can use:

- `read_materials`, which reads a table of the user's.
- `align`, which splits a sentence's words into the model's tokens.
- `score_words`, which gives the measures of each word of aligned sentences.
- `AdaptiveReader`, which lets the model learn from each sentence that it reads.
- `unknown_tokens`, which lists the tokens that the model does not know.
"""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from simreader.core.tables import write_table
from simreader.experiments.base.lead_in import read_lead_in
from simreader.experiments.base.specs import Scores
from simreader.materials.align import align
from simreader.materials.datasets import read_materials
from simreader.materials.lexicon import unknown_tokens
from simreader.models.device import choose_device
from simreader.models.record import has_diverged
from simreader.models.store import Model, load_model
from simreader.scoring.adaptation import AdaptiveReader
from simreader.scoring.words import score_words

__all__ = [
    "AdaptiveReader",
    "Model",
    "Rows",
    "align",
    "read_materials",
    "score_words",
    "unknown_tokens",
]

type Rows = Iterable[dict[str, Any]]


def store_scores(measure: Callable[[Any, Model], Rows | pd.DataFrame], spec: Scores) -> None:
    """Call `measure` for each of the job's models that did not diverge, and write all the rows."""
    device = choose_device(spec.compute.device)
    columns = list(spec.columns)
    tables = []
    for folder in spec.models:
        if has_diverged(folder):
            continue
        model = load_model(Path(folder), device, spec.language)
        if spec.lead_in:
            read_lead_in(model, spec.lead_in)
        rows = pd.DataFrame(measure(spec, model))
        if len(rows):
            tables.append(rows.assign(model=Path(folder).name)[columns])
    scores = pd.concat(tables) if tables else pd.DataFrame(columns=columns)
    write_table(spec.outputs[0], scores, spec.notes)

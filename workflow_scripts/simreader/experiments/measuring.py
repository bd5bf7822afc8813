"""Runs a kind's `measure` for each model of a job, and offers what that function may need."""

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

__all__ = ["AdaptiveReader", "Model", "align", "read_materials", "score_words", "unknown_tokens"]

type Rows = Iterable[dict[str, Any]]


def store_scores(measure: Callable[[Any, Model], Rows | pd.DataFrame], spec: Scores) -> None:
    device, tables = choose_device(spec.compute.device), []
    for folder in (Path(each) for each in spec.models if not has_diverged(each)):
        model = load_model(folder, device, spec.language)
        if spec.lead_in:
            read_lead_in(model, spec.lead_in)
        rows = pd.DataFrame(measure(spec, model))
        tables += [rows.assign(model=folder.name)[list(spec.columns)]] if len(rows) else []
    table = pd.concat(tables) if tables else pd.DataFrame(columns=list(spec.columns))
    write_table(spec.outputs[0], table, spec.notes)

"""The columns that an experiment's table will have, found by reading and checking its materials."""

from pathlib import Path

from simreader.experiments.contrast_effects import effect_columns, read_set
from simreader.study.experiment_specs import MODEL_COLUMNS, ContrastEffects, Effects, Sheet
from simreader.study.specs import DOWNLOADS

type Levels = dict[str, set[str] | None]  # each column's values, where they are known ahead


def foresee_columns(spec: Effects) -> Levels:
    columns: Levels = dict.fromkeys(MODEL_COLUMNS)
    for name in ("group", "corpus", "architecture", "size", "seed"):
        columns[name] = {str(getattr(entry, name)) for entry in spec.models}
    assert isinstance(spec, ContrastEffects)
    return _contrast(spec) | columns


def _is_at_hand(sheet: Sheet) -> bool:
    path = Path(sheet.file.path)
    return path.exists() or not path.is_relative_to(DOWNLOADS)


def _contrast(spec: ContrastEffects) -> Levels:
    columns: Levels = dict.fromkeys(effect_columns(spec))
    if "language" in columns:
        columns["language"] = {stimuli.language for stimuli in spec.sets}
    for stimuli in spec.sets:
        if _is_at_hand(stimuli.stimuli):
            columns |= dict.fromkeys(read_set(spec, stimuli))
    return columns

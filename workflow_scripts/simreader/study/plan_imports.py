"""Plans the models that a study takes from elsewhere."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from simreader.core import SimreaderError, read_json
from simreader.core.model_specs import MODEL_FILES, CopiedModel, HuggingFace, Import, ModelEntry
from simreader.core.specs import InputFile
from simreader.study import schema
from simreader.study.builder import PlanBuilder, PlannedModel
from simreader.study.cost import IMPORTED_PARAMETERS, JobCost, scoring

_SENTENCES = 500_000  # that a text is taken to have if the study does not say


def plan_import(
    builder: PlanBuilder,
    name: str,
    group: schema.Imported | schema.Stored | schema.Pretrained,
    describe: Callable[[dict[str, Any], str], dict[str, Any]],
) -> PlannedModel:
    """`describe` gives the columns of a model that simreader trained, from its record."""

    def file(key: str, path: str, kind: str) -> InputFile:
        return builder.find_one(("models", name, key), path, kind)[0]

    spec: Import | CopiedModel | HuggingFace
    record: dict[str, Any] = {}
    if isinstance(group, schema.Stored):
        files = tuple(file("folder", f"{group.folder}/{each}", "model") for each in MODEL_FILES)
        record = read_json(Path(files[-1].path))
        builder.notes[files[-1].path] = tuple(record.get("notes", ()))
        spec = CopiedModel(files)
    elif isinstance(group, schema.Imported):
        both = [file(part, getattr(group, part), part) for part in ("weights", "vocabulary")]
        spec = Import(both[0], both[1], group.lowercase, group.nonlinearity, builder.notes_of(both))
        spec = replace(spec, validation=_validation(builder, name, group))
    else:
        source, files = group.huggingface, ()
        if (folder := builder.file.beside(source)).is_dir():
            files = builder.find(("models", name, "huggingface"), source, "model").files
            source = str(folder)
        identity = tuple(each.identity for each in files) or (source,)
        spec = HuggingFace(
            identity, source, group.revision, group.space_correction, files, group.start_token
        )
    size, cost = IMPORTED_PARAMETERS, JobCost()
    if isinstance(group, schema.Imported) and group.validation:
        sentences = builder.study.texts[group.validation].sentences or _SENTENCES
        cost = scoring(size, sentences // 10, adapting=False)
    if isinstance(spec, HuggingFace):
        size = max(4 * size, _parameters(spec))
        cost = JobCost(round(2000 + 8e-6 * size), 4e-6 * size, 1e-7 * size)
    entry = ModelEntry(str(builder.add(spec, cost).folder), name, name, name, None, 0)
    entry = replace(entry, **describe(record, name)) if "schedule" in record else entry
    return PlannedModel(entry, spec, None, size)


def _validation(builder: PlanBuilder, name: str, group: schema.Imported) -> str | None:
    if group.validation is None:
        return None
    key = ("models", name, "validation")
    text = builder.text(key, group.validation)
    if text.tokeniser.lowercase != group.lowercase:
        raise builder.file.error(key, "the model and this text must agree on `lowercase`")
    return str(text.folder)


def _parameters(spec: HuggingFace) -> int:
    """From its record once it is fetched. Until then, from its files or from its name."""
    with suppress(OSError, SimreaderError, KeyError):
        return int(read_json(spec.outputs[0])["huggingface"]["parameters"])
    if spec.files:  # at two bytes each, which is the least that is usual
        return sum(Path(each.path).stat().st_size for each in spec.files) // 2
    name = spec.label.lower()
    if found := re.search(r"(\d+(?:[._b]\d+)?)([mb])(?![a-z\d])|(\d+b\d)", name):
        number = float(re.sub("[_b]", ".", found[1] or found[3]))
        return round(number * (1e6 if found[2] == "m" else 1e9))
    sizes = {"medium": 4e8, "large": 8e8, "xl": 1.6e9}
    return round(max((size for word, size in sizes.items() if word in name), default=0))

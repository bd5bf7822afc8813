"""Plans the models that a study takes from elsewhere."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from simreader.config import model_groups as groups
from simreader.core import SimreaderError, read_json
from simreader.core.files import checksum
from simreader.core.model_archive import unpack
from simreader.core.model_specs import (
    MODEL_FILES,
    PRETRAINED,
    CopiedModel,
    HuggingFace,
    Import,
    Memory,
    ModelEntry,
    RemoteFile,
)
from simreader.core.specs import DOWNLOADS, InputFile
from simreader.planning.builder import PlanBuilder, PlannedModel
from simreader.planning.cost import IMPORTED_PARAMETERS, JobCost, scoring

_SENTENCES = 500_000  # that a text is taken to have if the study does not say


def plan_import(
    builder: PlanBuilder,
    name: str,
    group: groups.Imported | groups.Stored | groups.Archived | groups.Pretrained,
    describe: Callable[[dict[str, Any], str], dict[str, Any]],
) -> PlannedModel:
    """`describe` gives the columns of a model that simreader trained, from its record."""

    def file(key: str, path: str, kind: str) -> InputFile:
        return builder.find_one(("models", name, key), path, kind)[0]

    spec: Import | CopiedModel | HuggingFace
    record: dict[str, Any] = {}
    if isinstance(group, groups.Stored | groups.Archived):
        if isinstance(group, groups.Stored):
            files = tuple(file("folder", f"{group.folder}/{each}", "model") for each in MODEL_FILES)
        else:
            files = _unpacked(builder, name, group)
        record = read_json(Path(files[-1].path))
        builder.notes[files[-1].path] = tuple(record.get("notes", ()))
        spec = CopiedModel(files)
    elif isinstance(group, groups.Imported):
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
    if isinstance(group, groups.Imported) and group.validation:
        sentences = builder.study.texts[group.validation].sentences or _SENTENCES
        cost = scoring(size, sentences // 10, adapting=False)
    if isinstance(spec, HuggingFace):
        size = max(4 * size, _parameters(spec))
        cost = JobCost(round(2000 + 8e-6 * size), 4e-6 * size, 1e-7 * size)
    entry = ModelEntry(str(builder.add(spec, cost).folder), name, name, name, None, 0)
    if isinstance(spec, HuggingFace):
        entry = replace(entry, model_type=PRETRAINED)
    entry = replace(entry, **describe(record, name)) if "corpus" in record else entry
    if "memory" in record:
        entry = with_memory(entry, Memory(**record["memory"]))
    is_network = "memory" not in record and record.get("shape", {}).get("type") != "ngram"
    return PlannedModel(
        entry, spec, None, size, is_network=is_network, is_pretrained=isinstance(spec, HuggingFace)
    )


def with_memory(entry: ModelEntry, memory: Memory) -> ModelEntry:
    """Return the entry of a model with less memory, which is not pooled with the whole model."""
    return replace(
        entry,
        architecture=f"{entry.architecture} ({memory})",
        model_type=f"{entry.model_type} ({memory})",
    )


def _unpacked(builder: PlanBuilder, name: str, group: groups.Archived) -> tuple[InputFile, ...]:
    """This cannot wait for a job, since the plan goes by the model's description."""
    key = ("models", name, "archive")
    if group.is_remote:
        identity, path = str(group.sha256), DOWNLOADS / f"archives/{group.sha256}.zip"
    else:
        found = builder.find_one(key, group.archive, "model")[0]
        identity, path = found.identity, Path(found.path)
    if group.sha256 not in (None, identity):
        raise builder.file.error(key, f"its sha256 is {identity}, and should be {group.sha256}")
    paths = [DOWNLOADS / "archives" / identity[:16] / each for each in MODEL_FILES]
    if not all(map(Path.exists, paths)):
        if group.is_remote:
            from simreader.corpora.download import fetch

            fetch(RemoteFile(str(path.relative_to(DOWNLOADS)), group.archive, identity), identity)
        unpack(path, paths[0].parent)
    return tuple(InputFile(checksum(each), str(each)) for each in paths)


def _validation(builder: PlanBuilder, name: str, group: groups.Imported) -> str | None:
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

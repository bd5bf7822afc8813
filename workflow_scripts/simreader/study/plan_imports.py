"""Plans the models that a study takes from elsewhere."""

from pathlib import Path

from simreader.core import read_json
from simreader.core.model_specs import MODEL_FILES, CopiedModel, HuggingFace, Import, ModelEntry
from simreader.core.specs import InputFile
from simreader.study import schema
from simreader.study.builder import PlanBuilder, PlannedModel
from simreader.study.cost import IMPORTED_PARAMETERS


def plan_import(
    builder: PlanBuilder, name: str, group: schema.Imported | schema.Stored | schema.Pretrained
) -> PlannedModel:
    def file(key: str, path: str, kind: str) -> InputFile:
        return builder.find_one(("models", name, key), path, kind)[0]

    spec: Import | CopiedModel | HuggingFace
    if isinstance(group, schema.Stored):
        files = tuple(file("folder", f"{group.folder}/{each}", "model") for each in MODEL_FILES)
        builder.notes[files[-1].path] = tuple(read_json(Path(files[-1].path)).get("notes", ()))
        spec = CopiedModel(files)
    elif isinstance(group, schema.Imported):
        both = [file(part, getattr(group, part), part) for part in ("weights", "vocabulary")]
        spec = Import(both[0], both[1], group.lowercase, group.nonlinearity, builder.notes_of(both))
    else:
        source, files = group.huggingface, ()
        if (folder := builder.file.beside(source)).is_dir():
            files = builder.find(("models", name, "huggingface"), source, "model").files
            source = str(folder)
        identity = tuple(each.identity for each in files) or (source,)
        spec = HuggingFace(identity, source, group.revision, group.space_correction, files)
    entry = ModelEntry(str(builder.add(spec).folder), name, name, name, None, 0)
    size = IMPORTED_PARAMETERS * (4 if isinstance(spec, HuggingFace) else 1)
    return PlannedModel(entry, spec, None, size)

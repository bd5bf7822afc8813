"""Plans the models that a study takes from elsewhere."""

from pathlib import Path

from simreader.files import read_json
from simreader.study import schema
from simreader.study.draft import Draft, PlannedModel, gather_notes
from simreader.study.specs import MODEL_FILES, Copy, HuggingFace, Import, ModelEntry
from simreader.study.work import IMPORTED_PARAMETERS


def plan_import(
    draft: Draft, name: str, group: schema.Imported | schema.Stored | schema.Pretrained
) -> PlannedModel:
    if not isinstance(group, schema.Pretrained):
        return _converted(draft, name, group)
    source, identity = group.huggingface, [group.huggingface]
    if (folder := draft.file.path.parent / Path(source).expanduser()).is_dir():
        files = draft.find(("models", name, "huggingface"), source, "model").files
        source, identity = str(folder), [file.identity for file in files]
    spec = draft.add(HuggingFace(tuple(identity), source, group.revision, group.space_correction))
    entry = ModelEntry(str(spec.folder), name, name, name, None, 0)
    return PlannedModel(entry, spec, None, (), 4 * IMPORTED_PARAMETERS)


def _converted(draft: Draft, name: str, group: schema.Imported | schema.Stored) -> PlannedModel:
    key = ("models", name)
    spec: Import | Copy
    if isinstance(group, schema.Stored):
        found = [
            draft.find_one((*key, "folder"), f"{group.folder}/{file}", "model")
            for file in MODEL_FILES
        ]
        spec = Copy(tuple(each.files[0] for each in found))
        notes = tuple(read_json(Path(spec.files[-1].path)).get("notes", ()))
    else:
        found = [
            draft.find_one((*key, part), getattr(group, part), part)
            for part in ("weights", "vocabulary")
        ]
        notes = gather_notes(found)
        weights, vocabulary = (each.files[0] for each in found)
        spec = Import(weights, vocabulary, group.lowercase, group.nonlinearity, notes)
    draft.add(spec, [each.download for each in found])
    return PlannedModel(
        ModelEntry(str(spec.folder), name, name, name, None, 0),
        spec,
        None,
        notes,
        IMPORTED_PARAMETERS,
    )

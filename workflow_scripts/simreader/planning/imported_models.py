"""Plans the models that a study takes from elsewhere. Each is a group of its own."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from simreader.config.model_groups import ExportedModel, ImportedModel, PretrainedModel, StoredModel
from simreader.core import SimreaderError
from simreader.core.files import checksum
from simreader.core.model_archive import archived_files, archived_record
from simreader.core.model_specs import (
    MASKED,
    MODEL_FILES,
    PRETRAINED,
    RECORD,
    ArchivedModelSpec,
    CopiedModelSpec,
    HuggingFaceSpec,
    ImportSpec,
    ModelEntry,
    RemoteFile,
    RevisionsSpec,
)
from simreader.core.specs import DOWNLOADS, HashedSpec, InputFile
from simreader.models.record import ModelRecord
from simreader.planning.builder import PlanBuilder, PlannedModel
from simreader.planning.cost import IMPORTED_PARAMETERS, JobCost, download_cost, scoring_cost
from simreader.planning.naming import StoredModelNamer

_ASSUMED_SENTENCES = 500_000  # in a text, if the study does not say
_LEAST_PRETRAINED_PARAMETERS = 4 * IMPORTED_PARAMETERS  # that a job is given room for

# Names on the hub give sizes as in pythia-70m, pythia-1.4b, bloom-1b7 and gpt2-xl.
_SIZE_IN_NAME = re.compile(
    r"(?P<number>\d+(?:[._b]\d+)?)(?P<unit>[mb])(?![a-z\d])|(?P<billions>\d+b\d)"
)
_PARAMETERS_BY_WORD = {"medium": 400_000_000, "large": 800_000_000, "xl": 1_600_000_000}


def plan_stored(
    builder: PlanBuilder, name: str, group: StoredModel, namer: StoredModelNamer
) -> PlannedModel:
    """Plan the copy of a model's folder."""
    key = ("models", name, "folder")
    files = {
        file_name: builder.find_single_file(key, f"{group.folder}/{file_name}", "model")[0]
        for file_name in MODEL_FILES
    }
    record_path = files[RECORD].path
    record = ModelRecord.load(Path(record_path).parent)
    builder.notes[record_path] = record.notes
    spec = builder.add(CopiedModelSpec(files=tuple(files.values())))
    return _model_with_record(spec, name, record, namer)


def plan_archived(
    builder: PlanBuilder, name: str, group: ExportedModel, namer: StoredModelNamer
) -> PlannedModel:
    """Plan the unpacking of an exported model, whose description is read from within the zip."""
    archive = _fetch_archive(group) if group.is_remote else _find_archive(builder, name, group)
    files = archived_files(Path(archive.path))
    record = _record_in_archive(Path(archive.path))
    builder.notes[archive.path] = record.notes
    spec = builder.add(ArchivedModelSpec(files=files, archive=archive))
    return _model_with_record(spec, name, record, namer)


def _record_in_archive(archive: Path) -> ModelRecord:
    content = archived_record(archive)
    try:
        return ModelRecord.from_json(content)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise SimreaderError(
            f"{archive / RECORD} is damaged, or is not a file of simreader's."
        ) from error


def _find_archive(builder: PlanBuilder, name: str, group: ExportedModel) -> InputFile:
    key = ("models", name, "archive")
    archive = builder.find_single_file(key, group.archive, "model")[0]
    if group.sha256 not in (None, archive.identity):
        message = f"its sha256 is {archive.identity}, and should be {group.sha256}"
        raise builder.file.error(key, message)
    return archive


def _fetch_archive(group: ExportedModel) -> InputFile:
    """Download an archive, unless it is there already.

    This is the one download that cannot wait for a job. The model's folder is named by the
    checksums of the files inside the archive, and the design of the study's fits depends on the
    corpus, architecture and seed in its record. A URL tells none of these.
    """
    expected = str(group.sha256)
    remote = RemoteFile(path=f"archives/{expected}.zip", url=group.archive, sha256=expected)
    path = DOWNLOADS / remote.path
    if not path.is_file() or checksum(path) != expected:
        # Most plans need no HTTP library, which is slow to import.
        from simreader.corpora.download import fetch

        fetch(remote, expected)
    return InputFile(identity=expected, path=str(path))


def _model_with_record(
    spec: HashedSpec, name: str, record: ModelRecord, namer: StoredModelNamer
) -> PlannedModel:
    """Describe a model from the record that simreader wrote when it made or imported it."""
    entry = namer.named(_entry_named_after_group(spec, name), record)
    for stage in record.adapted:
        entry = entry.as_version(f"adapted to {stage.sha256[:8]} at {stage.rate:g}")
    if record.memory is not None:
        entry = entry.as_version(str(record.memory))
    return PlannedModel(
        entry=entry,
        spec=spec,
        languages=None,
        parameters=IMPORTED_PARAMETERS,
        is_network=record.memory is None and not record.is_ngram,
    )


def _entry_named_after_group(spec: HashedSpec, name: str) -> ModelEntry:
    return ModelEntry(
        folder=str(spec.folder), group=name, corpus=name, architecture=name, size=None, seed=0
    )


def plan_imported(builder: PlanBuilder, name: str, group: ImportedModel) -> PlannedModel:
    """Plan the conversion of a network that another tool has trained."""
    key = ("models", name)
    weights = builder.find_single_file((*key, "weights"), group.weights, "weights")[0]
    vocabulary = builder.find_single_file((*key, "vocabulary"), group.vocabulary, "vocabulary")[0]
    validation_folder = None
    cost = JobCost()
    if group.validation is not None:
        text = builder.text((*key, "validation"), group.validation)
        if text.tokeniser.lowercase != group.lowercase:
            message = "the model and this text must agree on `lowercase`"
            raise builder.file.error((*key, "validation"), message)
        validation_folder = str(text.folder)
        validation_sentences = (text.sentences or _ASSUMED_SENTENCES) // 10
        cost = scoring_cost(IMPORTED_PARAMETERS, validation_sentences, adapting=False)
    spec = ImportSpec(
        weights=weights,
        vocabulary=vocabulary,
        lowercase=group.lowercase,
        nonlinearity=group.nonlinearity,
        notes=builder.notes_of(weights, vocabulary),
        validation=validation_folder,
    )
    builder.add(spec, cost)
    return PlannedModel(
        entry=_entry_named_after_group(spec, name),
        spec=spec,
        languages=None,
        parameters=IMPORTED_PARAMETERS,
    )


def plan_pretrained(builder: PlanBuilder, name: str, group: PretrainedModel) -> PlannedModel:
    """Plan the jobs that fetch a model's revisions from Hugging Face, or copy it from a folder."""
    folder = builder.file.resolve_path(group.huggingface)
    if folder.is_dir():
        if group.revision != ["main"]:
            message = f"{group.huggingface} is a folder, which has no revisions"
            raise builder.file.error(("models", name, "revision"), message)
        files = builder.find_source(
            ("models", name, "huggingface"), group.huggingface, "model"
        ).files
        source = str(folder)
        identity = tuple(file.identity for file in files)
    else:
        files = ()
        source = group.huggingface
        identity = (source,)
    downloads = [
        HuggingFaceSpec(
            identity=identity,
            source=source,
            revision=revision,
            space_correction=False if group.masked else group.space_correction,
            files=files,
            start_token=group.start_token,
            masked=group.masked,
        )
        for revision in group.revision
    ]
    parameters = max(_LEAST_PRETRAINED_PARAMETERS, _estimate_parameters(downloads[-1]))
    for download in downloads:
        builder.add(download, download_cost(parameters))
    spec: HashedSpec = downloads[-1]
    if len(downloads) > 1:
        revisions = RevisionsSpec(
            revisions=tuple(str(download.folder) for download in downloads),
            tokens=tuple(group.tokens_by_revision),
            model_label=spec.label,
        )
        spec = builder.add(revisions)
    model_type = MASKED if group.masked else PRETRAINED
    return PlannedModel(
        entry=replace(_entry_named_after_group(spec, name), model_type=model_type),
        spec=spec,
        languages=None,
        parameters=parameters,
        is_pretrained=True,
    )


def _estimate_parameters(spec: HuggingFaceSpec) -> int:
    """Read a model's size from its record once it is fetched, and until then make a guess."""
    with suppress(OSError, SimreaderError):
        origin = ModelRecord.load(spec.folder).huggingface
        if origin is not None and origin.parameters is not None:
            return origin.parameters
    if spec.files:
        # A weight seldom takes less than two bytes.
        return sum(Path(file.path).stat().st_size for file in spec.files) // 2
    return _guess_parameters(spec.name_without_owner.lower())


def _guess_parameters(hub_name: str) -> int:
    """Return the size that a model's name on the hub advertises, or 0 if it gives none."""
    if match := _SIZE_IN_NAME.search(hub_name):
        number = float(re.sub("[_b]", ".", match["number"] or match["billions"]))
        return round(number * (1e6 if match["unit"] == "m" else 1e9))
    sizes = [size for word, size in _PARAMETERS_BY_WORD.items() if word in hub_name]
    return max(sizes, default=0)

"""A model's record, `model.json`, which says how the model was made. Reading it needs no torch."""

import shutil
from collections.abc import Callable
from dataclasses import asdict, field, fields, is_dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self

from simreader.core import Frozen, SimreaderError, read_json, sha256, write_json
from simreader.core.files import write_link, writing
from simreader.core.model_specs import (
    MODEL_FILES,
    RECORD,
    WEIGHTS,
    CopiedModelSpec,
    LossyContextSpec,
    MemoryLimit,
    ModelEntry,
    NetworkSpec,
    RevisionsSpec,
    Schedule,
    SpaceCorrection,
    Tokeniser,
)

NGRAM = "ngram"  # the type in an n-gram model's shape
DATA_FILES = tuple(name for name in MODEL_FILES if name != RECORD)
PRETRAINED_FOLDER = "pretrained"  # holds a Hugging Face model's own files

# A network that simreader has trained has these keys, even where they are null or empty.
_KEYS_OF_TRAINING = {"after", "after_sha256", "curve", "valid_perplexity", "evaluation", "step"}
# These were measured of an original model, and do not hold for an adapted or forgetful version.
_KEYS_OF_ORIGINAL = {"curve", "best_epoch", "valid_perplexity", "evaluation", "device", "revisions"}


class BasicShape(Frozen):
    """The shape of a model that is not one of simreader's networks."""

    type: str  # `ngram`, or a Hugging Face model's type
    size: int  # an n-gram model's order, or the width of the hidden layers


class Evaluation(Frozen):
    """How well a model predicts one language in one held-out part of a corpus."""

    part: str  # `valid` or `test`
    language: str
    perplexity: float
    unknown: float  # the share of the tokens that are not in the vocabulary

    @property
    def stream_name(self) -> str:
        """Return the name under which corpora and records store this part, such as `valid.en`."""
        return f"{self.part}.{self.language}"

    @classmethod
    def of_stream(cls, stream_name: str, perplexity: float, unknown: float) -> Self:
        """Return the evaluation of the part that is stored under this name."""
        part, _, language = stream_name.partition(".")
        return cls(part=part, language=language, perplexity=perplexity, unknown=unknown)


class LanguageSize(Frozen):
    """How much of one language the training part of a corpus holds."""

    sentences: int
    tokens: int


class CorpusRecord(Frozen):
    """What a model's record says of the corpus that the model was trained on."""

    # These two are the hashed fields of the corpus's spec and of its texts' specs. They stay as
    # they were stored, since their hash tells whether a study has the same corpus.
    settings: dict[str, Any]
    texts: list[dict[str, Any]]
    languages: dict[str, LanguageSize]

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> Self:
        """Read the `corpus` of a model's record, or the content of a corpus's `corpus.json`."""
        sizes = {language: LanguageSize(**size) for language, size in content["languages"].items()}
        return cls(settings=content["settings"], texts=content["texts"], languages=sizes)

    @property
    def part_languages(self) -> list[str]:
        """Return the language of each text, in the order of the mix."""
        return [part["language"] for part in self.settings["parts"]]

    @property
    def presentation(self) -> str:
        """Return how the texts were presented: shuffled, in_turn, joined or overlapping."""
        return self.settings["presentation"]

    @property
    def draw(self) -> int:
        """Return which sample of the training part the model was given."""
        return self.settings.get("draw", 1)

    @property
    def sources(self) -> list[tuple[str, str]]:
        """Return the language and the identity of each file that the texts were made from."""
        sources = []
        for text in self.texts:
            for source in text["sources"]:
                sources.append((text["language"], source["identity"]))
        return sources


class HuggingFaceOrigin(Frozen):
    """Which model of Hugging Face's was fetched. Early releases recorded less of it."""

    name: str
    commit: str | None = None  # a model from a folder has none
    start_token: str | None = None
    parameters: int | None = None
    window: int | None = None  # how many tokens it reads at once


class ImportOrigin(Frozen):
    """The file of another tool's from which a model was converted."""

    weights: str  # the file's name
    sha256: str


class AdaptedTo(Frozen):
    """A file of sentences to which a model has adapted, and how it did so."""

    sha256: str
    sentences: int
    rate: float
    carry_gradients: bool


class Revision(Frozen):
    """A stage in the training of a Hugging Face model, which serves as a snapshot."""

    tokens: int  # read so far
    commit: str | None

    @property
    def folder_name(self) -> str:
        """Return the name of the link in the model's folder that leads to this revision's files."""
        return f"revision-{self.tokens:015}"


class ModelRecord(Frozen):
    """The content of `model.json`. The fields are its keys.

    A field has its default where it does not apply to the model, or where the release that made
    the model did not record it yet.
    """

    status: Literal["trained", "diverged"]
    shape: NetworkSpec | BasicShape
    vocabulary_size: int
    tokeniser: Tokeniser | None = None  # a Hugging Face model has its own
    notes: tuple[str, ...] = ()  # about the training data, for every output that rests on it

    # Of a model from elsewhere
    huggingface: HuggingFaceOrigin | None = None
    space_correction: SpaceCorrection | None = None
    imported_from: ImportOrigin | None = None

    # Of training. An n-gram model has only a seed, a corpus and perplexities.
    after: str | None = None  # the folder's name of the earlier stage's model
    after_sha256: str | None = None  # of that model's weights
    seed: int | None = None
    schedule: Schedule | None = None
    curve: list[dict[str, float]] | None = None  # the rows of `curve.tsv`, without their times
    best_epoch: int | None = None
    valid_perplexity: float | None = None
    evaluation: tuple[Evaluation, ...] = ()
    corpus: CorpusRecord | None = None
    device: str | None = None
    step: tuple[str, ...] = ()  # the names of the step options, in the order of their use
    mixed_precision: bool | None = None
    threads: int | None = None

    sha256: dict[str, str] = field(default_factory=dict)  # of the folder's other files, by name
    software: dict[str, str] = field(default_factory=dict)  # versions, by package

    # Of a version of another model
    memory: MemoryLimit | None = None
    like: str | None = None  # the folder's name of that other model
    adapted: tuple[AdaptedTo, ...] = ()  # in their order
    revisions: tuple[Revision, ...] = ()  # from the earliest

    @property
    def has_diverged(self) -> bool:
        """Say whether training failed, so that the model must not be used."""
        return self.status == "diverged"

    @property
    def is_ngram(self) -> bool:
        """Say whether this is an n-gram model, whose order is the size of its shape."""
        return self.shape.type == NGRAM

    @property
    def layers(self) -> int | None:
        """Return a network's layers. Records of n-gram and Hugging Face models give none."""
        return self.shape.layers if isinstance(self.shape, NetworkSpec) else None

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Read the record in a model's folder, from this release or an earlier one."""
        content = _read_content(folder)
        try:
            return cls.from_json(content)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise SimreaderError(
                f"{folder / RECORD} is damaged, or is not a file of simreader's."
            ) from error

    def save(self, folder: Path) -> None:
        """Write the record into a model's folder, which marks the folder as whole."""
        write_json(folder / RECORD, self.to_json())

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> Self:
        """Build a record from the content of `model.json`. Keys that are not known are ignored."""
        arguments = {}
        for record_field in fields(cls):
            key = record_field.name
            if key not in content:
                continue
            if key in _READERS:
                arguments[key] = _READERS[key](content[key])
            else:
                arguments[key] = content[key]
        return cls(**arguments)

    def to_json(self) -> dict[str, Any]:
        """Return the content of `model.json`, with only the keys that apply to this model."""
        kept_when_empty = self._keys_kept_when_empty()
        content: dict[str, Any] = {}
        for key in _STORED_ORDER:
            value = getattr(self, key)
            if value in (None, (), {}) and key not in kept_when_empty:
                continue
            if key == "evaluation":
                content[key] = _write_evaluation(value)
            elif key in ("adapted", "revisions"):
                content[key] = [asdict(part) for part in value]
            elif is_dataclass(value) and not isinstance(value, type):
                content[key] = asdict(value)
            else:
                content[key] = value
        return content

    def _keys_kept_when_empty(self) -> set[str]:
        keys = set()
        if self.huggingface is None:
            keys.add("notes")
        if self.schedule is not None:
            keys |= _KEYS_OF_TRAINING
        if self.memory is not None or self.adapted:
            keys.add("sha256")
            keys -= _KEYS_OF_ORIGINAL
        return keys


def _read_shape(content: dict[str, Any]) -> NetworkSpec | BasicShape:
    return NetworkSpec(**content) if "layers" in content else BasicShape(**content)


def _read_schedule(content: dict[str, Any]) -> Schedule:
    options = tuple((name, value) for name, value in content.get("options", ()))
    return replace(Schedule(**content), options=options)


def _read_evaluation(content: dict[str, Any]) -> tuple[Evaluation, ...]:
    return tuple(Evaluation.of_stream(name, **result) for name, result in content.items())


def _write_evaluation(evaluation: tuple[Evaluation, ...]) -> dict[str, Any]:
    return {
        result.stream_name: {"perplexity": result.perplexity, "unknown": result.unknown}
        for result in evaluation
    }


# How the keys that are not plain JSON become their fields
_READERS: dict[str, Callable[[Any], Any]] = {
    "shape": _read_shape,
    "tokeniser": lambda content: Tokeniser(**content),
    "notes": tuple,
    "huggingface": lambda content: HuggingFaceOrigin(**content),
    "imported_from": lambda content: ImportOrigin(**content),
    "schedule": _read_schedule,
    "evaluation": _read_evaluation,
    "corpus": CorpusRecord.from_json,
    "step": tuple,
    "memory": lambda content: MemoryLimit(**content),
    "adapted": lambda content: tuple(AdaptedTo(**stage) for stage in content),
    "revisions": lambda content: tuple(Revision(**revision) for revision in content),
}

# Receipts hold a record's checksum, so the same model must always give the same bytes.
_FIRST_KEYS = "status huggingface space_correction shape tokeniser vocabulary_size imported_from"
_STORED_ORDER = list(
    dict.fromkeys([*_FIRST_KEYS.split(), *(key.name for key in fields(ModelRecord))])
)


def _read_content(folder: Path) -> dict[str, Any]:
    if not (folder / RECORD).is_file():
        raise SimreaderError(f"{folder} is not a model's folder: it has no {RECORD}.")
    return read_json(folder / RECORD)


def stored_settings(folder: Path) -> dict[str, Any]:
    """Return the settings of a model's shape, schedule and tokeniser as they were stored."""
    content = _read_content(folder)
    return content["shape"] | content.get("schedule", {}) | content.get("tokeniser", {})


def has_diverged(folder: Path | str) -> bool:
    """Say whether the model in this folder diverged in training, from its status alone."""
    return bool(_read_content(Path(folder))["status"] == "diverged")


def describe_entry(entry: ModelEntry) -> dict[str, Any]:
    """Return the columns that say which model a row of a table comes from."""
    return {
        "group": entry.group,
        "corpus": entry.corpus,
        "architecture": entry.architecture,
        "size": entry.size or ModelRecord.load(Path(entry.folder)).shape.size,
        "seed": entry.seed,
        "model_type": entry.model_type,
        "model": entry.name,
    }


def snapshot_files(folder: Path) -> list[Path]:
    """Return a model's snapshots from the earliest, without any copies that a user has made."""
    return sorted(folder.glob("snapshot-" + "[0-9]" * 12 + ".safetensors"))


def copy_model(spec: CopiedModelSpec) -> None:
    """Copy a stored model from elsewhere into the results."""
    for name, file in zip(MODEL_FILES, spec.files, strict=True):
        with writing(spec.folder / name) as partial:
            shutil.copyfile(file.path, partial)


def limit_memory(spec: LossyContextSpec) -> None:
    """Make the folder of a model with less memory, from links to the whole model's files."""
    content = link_version(spec.folder, Path(spec.model))
    like = content.pop("like")
    write_json(spec.folder / RECORD, content | {"memory": asdict(spec.memory), "like": like})


def link_revisions(spec: RevisionsSpec) -> None:
    """Make the folder of a model that is its last revision, and has all revisions as snapshots."""
    content = link_version(spec.folder, Path(spec.revisions[-1]))
    content["revisions"] = []
    for folder, tokens in zip(map(Path, spec.revisions), spec.tokens, strict=True):
        origin = ModelRecord.load(folder).huggingface
        assert origin is not None
        revision = Revision(tokens=tokens, commit=origin.commit)
        write_link(spec.folder / revision.folder_name, folder / PRETRAINED_FOLDER)
        content["revisions"].append(asdict(revision))
    write_json(spec.folder / RECORD, content)


def link_version(folder: Path, original: Path, has_new_weights: bool = False) -> dict[str, Any]:
    """Link a version's folder to the original's files, and return the content for its record."""
    for name in (*DATA_FILES, PRETRAINED_FOLDER):
        if (original / name).exists() and not (name == WEIGHTS and has_new_weights):
            write_link(folder / name, original / name)
    # The JSON is copied, so that an earlier release's record gains no keys that it never had.
    content = _read_content(original)
    content = {key: value for key, value in content.items() if key not in _KEYS_OF_ORIGINAL}
    # With these, the record changes when the model does, and so its scores are made again.
    data_files = [folder / name for name in DATA_FILES]
    content["sha256"] = {path.name: sha256(path) for path in data_files if path.exists()}
    content["like"] = original.name
    return content

"""`simreader export`: a model and its card, as one archive."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from simreader.core import SimreaderError, keeping, sha256
from simreader.core.model_archive import pack
from simreader.corpora.registry import RESOURCES, RegisteredSource, registry
from simreader.models.record import DATA_FILES, CorpusRecord, ModelRecord, stored_settings

_UNKNOWN_LICENCE = "not known to simreader: ask the model's maker"
_INTRODUCTION = (
    "This is a language model for simreader. `simreader score ARCHIVE FILE` gives its "
    "surprisals, and a study names it with `archive` and `sha256`. `model.json` has all that "
    "was recorded of it."
)


def export_model(folder: Path, archive: Path, licence: str | None) -> str:
    """Write a model's archive, and return the lines with which a study names it.

    `licence` is that of any training text that the registry of sources does not know.
    """
    record = ModelRecord.load(folder)
    _check_can_be_exported(folder, record)
    keeping.require_new([archive])
    pack(folder, _model_card(folder, record, licence or _UNKNOWN_LICENCE), archive)
    keeping.hand_over(archive)
    return f'archive: {archive}\nsha256: "{sha256(archive)}"'


def _check_can_be_exported(folder: Path, record: ModelRecord) -> None:
    if record.huggingface:
        raise SimreaderError(f"{folder} is from Hugging Face, so others can name it there.")
    if record.has_diverged:
        raise SimreaderError(f"The model {folder} diverged in training, so it cannot be used.")
    for name in DATA_FILES:
        # Early releases recorded no checksums.
        if name in record.sha256 and record.sha256[name] != sha256(folder / name):
            raise SimreaderError(f"{folder / name} is not the file that its record describes.")


def _model_card(folder: Path, record: ModelRecord, licence: str) -> str:
    """Return the archive's README, in Markdown."""
    paragraphs = [f"# {folder.resolve().name}", _INTRODUCTION]
    paragraphs += [f"**{note}**" for note in record.notes]
    paragraphs += _training_text_section(record, licence)
    paragraphs += _settings_section(folder, record)
    if record.evaluation:
        paragraphs += _perplexity_section(record)
    return "\n\n".join(paragraphs) + "\n"


def _training_text_section(record: ModelRecord, licence: str) -> list[str]:
    paragraphs = ["## Training text"]
    if corpus := record.corpus:
        sizes = [
            (language, size.sentences, size.tokens) for language, size in corpus.languages.items()
        ]
        order = ", ".join(corpus.part_languages)
        paragraphs += [
            _markdown_table(["Language", "Sentences", "Tokens"], sizes),
            f"The texts ({order}) were presented as `{corpus.presentation}`.",
            _markdown_table(["Language", "Source", "Credit", "Licence"], _credits(corpus, licence)),
        ]
    else:
        paragraphs.append(f"Another tool trained it. The licence of its text is {licence}.")
    if record.after:
        paragraphs.append(f"It went on from {record.after}, whose texts are not listed here.")
    return paragraphs


def _settings_section(folder: Path, record: ModelRecord) -> list[str]:
    settings = stored_settings(folder)
    settings["vocabulary_size"] = record.vocabulary_size
    settings["seed"] = record.seed
    settings["memory"] = record.memory
    rows = []
    for name, setting in settings.items():
        is_unset = setting is None or setting is False or setting == []
        if not is_unset:
            rows.append((name, setting))
    return ["## Settings", _markdown_table(["Setting", "Value"], rows)]


def _perplexity_section(record: ModelRecord) -> list[str]:
    rows = [
        (result.stream_name, f"{result.perplexity:.2f}", f"{result.unknown:.2%}")
        for result in record.evaluation
    ]
    return [
        "## Perplexity",
        "It is by token, so it compares only between models of one vocabulary.",
        _markdown_table(["Part and language", "Perplexity", "Unknown tokens"], rows),
    ]


def _credits(corpus: CorpusRecord, licence: str) -> list[tuple[str, str, str, str]]:
    """Return the language, name, credit and licence of each source of a corpus, once."""
    # A record knows its files by their content, and so does the registry.
    credit_by_identity = {}
    for name, source in registry().items():
        for identity in _file_identities(name, source):
            credit_by_identity[identity] = (name, source.credit, source.licence)
    unregistered = ("the maker's own files", "", licence)
    rows = [
        (language, *credit_by_identity.get(identity, unregistered))
        for language, identity in corpus.sources
    ]
    return list(dict.fromkeys(rows))


def _file_identities(name: str, source: RegisteredSource) -> list[str]:
    """Return what a record calls each file of a source in the registry."""
    if source.bundled:
        return [sha256(RESOURCES / source.bundled)]
    if source.remotes:
        return [remote.sha256 or remote.url for remote in source.remotes]
    return [f"{name} {source.generator_version}"]


def _markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = []
    for row in [header, ["---" for _ in header], *rows]:
        cells = [str(cell).replace("|", "\\|") for cell in row]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)

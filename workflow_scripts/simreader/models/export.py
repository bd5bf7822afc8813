"""`simreader export`: a model and its card, as one archive."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from simreader.core import SimreaderError, keeping, sha256
from simreader.core.model_archive import pack
from simreader.core.model_specs import MODEL_FILES, Memory
from simreader.corpora.registry import RESOURCES, Entry, registry
from simreader.models.record import read_record

_UNKNOWN = "not known to simreader: ask the model's maker"


def export_model(folder: Path, archive: Path, licence: str | None) -> str:
    """Returns the lines with which a study names the archive."""
    record = read_record(folder)
    if "huggingface" in record:
        raise SimreaderError(f"{folder} is from Hugging Face, so others can name it there.")
    if record["status"] == "diverged":
        raise SimreaderError(f"The model {folder} diverged in training, so it cannot be used.")
    for name in MODEL_FILES[:-1]:
        if record.get("sha256", {}).get(name) not in (None, sha256(folder / name)):
            raise SimreaderError(f"{folder / name} is not the file that its record describes.")
    keeping.require_new([archive])
    pack(folder, "\n".join(_card(folder.resolve().name, record, licence or _UNKNOWN)), archive)
    keeping.hand_over(archive)
    return f'archive: {archive}\nsha256: "{sha256(archive)}"'


def _card(name: str, record: dict[str, Any], licence: str) -> Iterator[str]:
    yield f"# {name}\n"
    yield (
        "This is a language model for simreader. `simreader score ARCHIVE FILE` gives its "
        "surprisals, and a study names it with `archive` and `sha256`. `model.json` has all that "
        "was recorded of it.\n"
    )
    yield from (f"**{note}**\n" for note in record.get("notes", ()))
    yield "## Training text\n"
    if corpus := record.get("corpus"):
        sizes = ((k, v["sentences"], v["tokens"]) for k, v in corpus["languages"].items())
        yield _table("Language, Sentences, Tokens", sizes)
        order = ", ".join(part["language"] for part in corpus["settings"]["parts"])
        yield f"The texts ({order}) were presented as `{corpus['settings']['presentation']}`.\n"
        yield _table("Language, Source, Credit, Licence", dict.fromkeys(_sources(corpus, licence)))
    else:
        yield f"Another tool trained it. The licence of its text is {licence}.\n"
    if record.get("after"):
        yield f"It went on from {record['after']}, whose texts are not listed here.\n"
    settings = record["shape"] | record.get("schedule", {}) | record["tokeniser"]
    settings |= {key: record.get(key) for key in ("vocabulary_size", "seed")}
    settings["memory"] = "memory" in record and Memory(**record["memory"])
    yield "## Settings\n"
    yield _table(
        "Setting, Value",
        ((k, v) for k, v in settings.items() if v is not False and v not in (None, [])),
    )
    if results := record.get("evaluation"):
        yield "## Perplexity\n"
        yield "It is by token, so it compares only between models of one vocabulary.\n"
        rows = ((k, f"{v['perplexity']:.2f}", f"{v['unknown']:.2%}") for k, v in results.items())
        yield _table("Part and language, Perplexity, Unknown tokens", rows)


def _sources(corpus: dict[str, Any], licence: str) -> Iterator[tuple[str, ...]]:
    """A record knows its files by their content, and so does the registry."""
    known = {
        each: (name, entry)
        for name, entry in registry().items()
        for each in _identities(name, entry)
    }
    for text in corpus["texts"]:
        for source in text["sources"]:
            name, entry = known.get(source["identity"], ("the maker's own files", None))
            yield (
                text["language"],
                name,
                *((entry.credit, entry.licence) if entry else ("", licence)),
            )


def _identities(name: str, entry: Entry) -> list[str]:
    if entry.bundled:
        return [sha256(RESOURCES / entry.bundled)]
    return [each.sha256 or each.url for each in entry.remotes] or [
        f"{name} {entry.generator_version}"
    ]


def _table(header: str, rows: Iterable[Iterable[object]]) -> str:
    names = header.split(", ")
    lines = (
        " | ".join(str(c).replace("|", "\\|") for c in row)
        for row in [names, ["---"] * len(names), *rows]
    )
    return "".join(f"| {line} |\n" for line in lines)

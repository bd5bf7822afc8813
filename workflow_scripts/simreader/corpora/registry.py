"""The registry of sources: published files, our own stimuli, and generated data."""

import tomllib
from functools import cache
from pathlib import Path

from simreader.core import Frozen
from simreader.core.model_specs import RemoteFile

RESOURCES = Path(__file__).parent.parent / "resources"


class Entry(Frozen):
    kind: str
    about: str
    licence: str
    credit: str
    format: str = "auto"
    note: str | None = None  # printed on every output that rests on this source
    tokens: float = 0  # roughly
    remotes: tuple[RemoteFile, ...] = ()
    bundled: str | None = None  # a file under resources/
    generator_version: int | None = None


@cache
def registry() -> dict[str, Entry]:
    entries = {}
    for name, fields in tomllib.loads((RESOURCES / "sources.toml").read_text("utf-8")).items():
        url, mirror = fields.pop("url", ""), fields.pop("mirror", "")
        remotes = tuple(
            RemoteFile(f"{mirror}/{Path(file).name}", f"{url}/{file}", checksum or None)
            for file, checksum in fields.pop("files", {}).items()
        )
        entries[name] = Entry(**fields, remotes=remotes)
    return entries

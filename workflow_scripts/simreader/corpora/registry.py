"""Reads the registry of sources: published files, our own stimuli, and generated data."""

import tomllib
from functools import cache
from pathlib import Path

from simreader.core import Frozen
from simreader.core.model_specs import RemoteFile

RESOURCES = Path(__file__).parent.parent / "resources"


class RegisteredSource(Frozen):
    """A source that a study can name. The head of `resources/sources.toml` explains the fields."""

    kind: str
    about: str
    licence: str
    credit: str
    format: str = "auto"
    note: str | None = None
    tokens: float = 0
    # A source has one of these three.
    remotes: tuple[RemoteFile, ...] = ()
    bundled: str | None = None
    generator_version: int | None = None


@cache
def registry() -> dict[str, RegisteredSource]:
    """Return every source of `resources/sources.toml`, by its name."""
    tables = tomllib.loads((RESOURCES / "sources.toml").read_text("utf-8"))
    sources = {}
    for name, fields in tables.items():
        url = fields.pop("url", "")
        mirror = fields.pop("mirror", "")
        checksums = fields.pop("files", {})
        remotes = tuple(
            RemoteFile(
                path=f"{mirror}/{Path(file).name}", url=f"{url}/{file}", sha256=checksum or None
            )
            for file, checksum in checksums.items()
        )
        sources[name] = RegisteredSource(**fields, remotes=remotes)
    return sources

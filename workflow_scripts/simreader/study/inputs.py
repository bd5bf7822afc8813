"""Finds the files that a study names, and knows each by its content."""

import glob
from dataclasses import dataclass, replace
from pathlib import Path

from simreader.errors import SimreaderError, suggestion
from simreader.files import read_json, sha256, write_json
from simreader.study.load import Key, StudyFile
from simreader.study.registry import RESOURCES, registry
from simreader.study.specs import DOWNLOADS, RESULTS, Download, InputFile

_CHECKSUMS = RESULTS / ".checksums.json"
_WORTH_REMEMBERING = 2**24  # bytes


@dataclass(frozen=True)
class Found:
    files: tuple[InputFile, ...]
    download: Download | None = None
    notes: tuple[str, ...] = ()
    tokens: float = 0  # roughly, for estimates of a job's size


class Checksums:
    """Checksums of users' files. Those of large ones are kept between runs, to plan quickly."""

    def __init__(self) -> None:
        try:
            self._earlier = read_json(_CHECKSUMS)
        except (OSError, SimreaderError):
            self._earlier = {}
        self._known: dict[str, str] = {}

    def of(self, path: Path) -> str:
        status = path.stat()
        if status.st_size < _WORTH_REMEMBERING:
            return sha256(path)
        stamp = f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
        if stamp not in self._known:
            self._known[stamp] = self._earlier.get(stamp) or sha256(path)
        return self._known[stamp]

    def save(self) -> None:
        if self._known:
            write_json(_CHECKSUMS, self._earlier | self._known)


def find(
    file: StudyFile, key: Key, name: str, kind: str, checksums: Checksums, format: str = "auto"
) -> Found:
    """Resolve what the study gives at `key`: a registry name of this kind, or a path."""
    if name in registry():
        if (actual := registry()[name].kind) != kind:
            raise file.error(key, f"'{name}' is a source of {actual}, not of {kind}")
        found = _registered(name)
        if format == "auto":
            return found
        return replace(found, files=tuple(replace(each, format=format) for each in found.files))
    place = file.path.parent / Path(name).expanduser()
    if paths := _files_at(place, file.path.parent, name):
        files = tuple(InputFile(checksums.of(path), str(path), format) for path in paths)
        return Found(files, tokens=sum(path.stat().st_size for path in paths) / 5)
    message = f"no file was found at {place}. Paths are relative to the study file."
    if "." not in name and "/" not in name:
        names = [each for each, entry in registry().items() if entry.kind == kind]
        message += f" Nor is '{name}' in the registry. {suggestion(name, names)}"
    raise file.error(key, message)


def _registered(name: str) -> Found:
    entry = registry()[name]
    notes = (entry.note,) if entry.note else ()
    if entry.bundled:
        path = RESOURCES / entry.bundled
        return Found((InputFile(sha256(path), str(path), entry.format),), notes=notes)
    if entry.generator_version:
        identity = f"{name} {entry.generator_version}"
        return Found((InputFile(identity, name, "generated"),), notes=notes, tokens=entry.tokens)
    files = tuple(
        InputFile(remote.sha256 or remote.url, str(DOWNLOADS / remote.path), entry.format)
        for remote in entry.remotes
    )
    return Found(
        files, Download(name, entry.remotes, entry.licence, entry.credit), notes, entry.tokens
    )


def _files_at(place: Path, base: Path, name: str) -> list[Path]:
    """The file at a place, those in a folder, or those that match a pattern, in a fixed order."""
    pattern = str(Path(name).expanduser())
    matches = (
        [place]
        if place.exists()
        else [base / each for each in glob.glob(pattern, root_dir=base, recursive=True)]  # noqa: PTH207
    )
    files = {match for match in matches if match.is_file()}
    for folder in filter(Path.is_dir, matches):
        files.update(
            path
            for path in folder.rglob("*")
            if path.is_file() and not is_clutter(path.relative_to(folder))
        )
    return sorted(files)


def is_clutter(path: Path) -> bool:
    """Whether this is something that file managers and editors leave in folders and archives."""
    return any(
        part.startswith((".", "~$")) or part.lower() in ("__macosx", "thumbs.db", "desktop.ini")
        for part in path.parts
    )

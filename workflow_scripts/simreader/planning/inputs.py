"""Finds the files that a study names, and knows each by its content."""

import glob
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from simreader.config.load import Key, StudyFile
from simreader.core import RESULTS, Frozen, SimreaderError, sha256, suggestion
from simreader.core.files import checksum, is_clutter
from simreader.core.model_specs import Download
from simreader.core.specs import DOWNLOADS, InputFile
from simreader.corpora.registry import RESOURCES, registry
from simreader.planning.plan import PLANS


class SourceFiles(Frozen):
    files: tuple[InputFile, ...]
    download: Download | None = None
    notes: tuple[str, ...] = ()
    tokens: float = 0  # roughly, for estimates of a job's size


def find(file: StudyFile, key: Key, name: str, kind: str, format: str = "auto") -> SourceFiles:
    """Resolve what the study gives at `key`: a registry name of this kind, or a path."""
    if name in registry():
        if (actual := registry()[name].kind) != kind:
            raise file.error(key, f"'{name}' is a source of {actual}, not of {kind}")
        found = _registered(name)
        if format == "auto":
            return found
        return replace(found, files=tuple(replace(each, format=format) for each in found.files))
    place = file.beside(name)
    if paths := _files_at(file.path.parent, name):
        files = tuple(InputFile(checksum(path), str(path), format) for path in paths)
        return SourceFiles(files, tokens=sum(path.stat().st_size for path in paths) / 5)
    message = f"no file was found at {place}. Paths are relative to the study file."
    if "." not in name and "/" not in name:
        names = [each for each, entry in registry().items() if entry.kind == kind]
        message += f" Nor is '{name}' in the registry. {suggestion(name, names)}"
    raise file.error(key, message)


def _registered(name: str) -> SourceFiles:
    entry = registry()[name]
    notes = (entry.note,) if entry.note else ()
    if entry.bundled:
        path = RESOURCES / entry.bundled
        return SourceFiles((InputFile(sha256(path), str(path), entry.format),), notes=notes)
    if entry.generator_version:
        identity = f"{name} {entry.generator_version}"
        return SourceFiles(
            (InputFile(identity, name, "generated"),), notes=notes, tokens=entry.tokens
        )
    files = tuple(
        InputFile(remote.sha256 or remote.url, str(DOWNLOADS / remote.path), entry.format)
        for remote in entry.remotes
    )
    return SourceFiles(
        files, Download(name, entry.remotes, entry.licence, entry.credit), notes, entry.tokens
    )


def _files_at(base: Path, name: str) -> list[Path]:
    """The file at a place, those in a folder, or those that match a pattern, in a fixed order."""
    pattern = Path(name).expanduser()
    if (base / pattern).exists():
        return sorted(_within(base / pattern))
    matches = (base / each for each in glob.glob(str(pattern), root_dir=base, recursive=True))  # noqa: PTH207
    # A wildcard does not lead into results, but a pattern can start inside them.
    start = base.joinpath(*takewhile(lambda part: not glob.has_magic(part), pattern.parts))
    named = {start, *start.parents}
    kept = (m for m in matches if not any(map(_holds_results, {m, *m.parents} - named)))
    if not is_clutter(Path(pattern.name)):
        kept = (
            m for m in kept if not any(is_clutter(Path(p.name)) for p in {m, *m.parents} - named)
        )
    return sorted({path for match in kept for path in _within(match)})


def _within(path: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Links are followed, but not round in a circle."""
    if not path.exists():
        raise SimreaderError(f"{path} is a link to {path.readlink()}, which is not there.")
    if path.is_file():
        yield path
    elif path.is_dir() and path.resolve() not in above:
        for each in path.iterdir():
            if not (is_clutter(Path(each.name)) or _holds_results(each)):
                yield from _within(each, (*above, path.resolve()))


def _holds_results(path: Path) -> bool:
    return path.is_dir() and ((path / PLANS.name).is_dir() or path.resolve() == RESULTS.resolve())

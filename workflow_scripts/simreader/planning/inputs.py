"""Finds the files that a study names, and knows each by its content."""

import glob
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from simreader.config.load import Key, StudyFile
from simreader.core import RESULTS, Frozen, SimreaderError, sha256, suggestion
from simreader.core.files import checksum, is_clutter
from simreader.core.model_specs import DownloadSpec
from simreader.core.specs import DOWNLOADS, InputFile
from simreader.corpora.registry import RESOURCES, registry
from simreader.planning.plan import PLANS

_BYTES_PER_TOKEN = 5


class SourceFiles(Frozen):
    """These are the files that one path or registry name in a study stands for."""

    files: tuple[InputFile, ...]
    download: DownloadSpec | None = None  # the job that fetches them, if they need one
    notes: tuple[str, ...] = ()  # which every result that rests on them repeats
    tokens: float = 0  # roughly, for estimates of a job's size


def find_source(
    file: StudyFile, key: Key, name: str, kind: str, format: str = "auto"
) -> SourceFiles:
    """Resolve what the study gives at `key`: a registry name of this kind, or a path."""
    if name in registry():
        return _find_in_registry(file, key, name, kind, format)
    paths = _files_at(file.path.parent, name)
    if not paths:
        raise file.error(key, _not_found_message(file, name, kind))
    return SourceFiles(
        files=tuple(
            InputFile(identity=checksum(path), path=str(path), format=format) for path in paths
        ),
        tokens=sum(path.stat().st_size for path in paths) / _BYTES_PER_TOKEN,
    )


def _not_found_message(file: StudyFile, name: str, kind: str) -> str:
    message = (
        f"no file was found at {file.resolve_path(name)}. Paths are relative to the study file."
    )
    could_be_registry_name = "." not in name and "/" not in name
    if could_be_registry_name:
        known = [known_name for known_name, source in registry().items() if source.kind == kind]
        message += f" Nor is '{name}' in the registry. {suggestion(name, known)}"
    return message


def _find_in_registry(file: StudyFile, key: Key, name: str, kind: str, format: str) -> SourceFiles:
    registered_kind = registry()[name].kind
    if registered_kind != kind:
        raise file.error(key, f"'{name}' is a source of {registered_kind}, not of {kind}")
    source = _registered_files(name)
    if format == "auto":
        return source
    files = tuple(replace(input_file, format=format) for input_file in source.files)
    return replace(source, files=files)


def _registered_files(name: str) -> SourceFiles:
    """Return the files of a source that is bundled with simreader, generated or downloaded."""
    source = registry()[name]
    notes = (source.note,) if source.note else ()
    if source.bundled:
        path = RESOURCES / source.bundled
        bundled = InputFile(identity=sha256(path), path=str(path), format=source.format)
        return SourceFiles(files=(bundled,), notes=notes)
    if source.generator_version:
        identity = f"{name} {source.generator_version}"
        generated = InputFile(identity=identity, path=name, format="generated")
        return SourceFiles(files=(generated,), notes=notes, tokens=source.tokens)
    files = tuple(
        InputFile(
            identity=remote.sha256 or remote.url,
            path=str(DOWNLOADS / remote.path),
            format=source.format,
        )
        for remote in source.remotes
    )
    download = DownloadSpec(
        source=name, remotes=source.remotes, licence=source.licence, credit=source.credit
    )
    return SourceFiles(files=files, download=download, notes=notes, tokens=source.tokens)


def _files_at(base: Path, name: str) -> list[Path]:
    """Return the file at a path, those in a folder, or those that match a pattern, in order."""
    pattern = Path(name).expanduser()
    if (base / pattern).exists():
        return sorted(_files_within(base / pattern))
    paths: set[Path] = set()
    for match in _matches(base, pattern):
        paths.update(_files_within(match))
    return sorted(paths)


def _matches(base: Path, pattern: Path) -> Iterator[Path]:
    """Yield what a pattern matches, but for results and clutter that only a wildcard leads to."""
    fixed_start = base.joinpath(*takewhile(lambda part: not glob.has_magic(part), pattern.parts))
    spelled_out = {fixed_start, *fixed_start.parents}
    asks_for_clutter = is_clutter(Path(pattern.name))
    # `Path.glob` would refuse an absolute pattern.
    for name in glob.glob(str(pattern), root_dir=base, recursive=True):  # noqa: PTH207
        match = base / name
        reached_by_wildcard = {match, *match.parents} - spelled_out
        is_in_results = any(_holds_results(path) for path in reached_by_wildcard)
        is_in_clutter = any(is_clutter(Path(path.name)) for path in reached_by_wildcard)
        if not is_in_results and (asks_for_clutter or not is_in_clutter):
            yield match


def _files_within(path: Path, folders_above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Yield a file itself, or all files under a folder. Links are followed, but not in a circle."""
    if not path.exists():
        raise SimreaderError(f"{path} is a link to {path.readlink()}, which is not there.")
    if path.is_file():
        yield path
    elif path.is_dir() and path.resolve() not in folders_above:
        for child in path.iterdir():
            if not is_clutter(Path(child.name)) and not _holds_results(child):
                yield from _files_within(child, (*folders_above, path.resolve()))


def _holds_results(path: Path) -> bool:
    """Say whether this is the results folder, or that of a study that was run elsewhere."""
    if not path.is_dir():
        return False
    return (path / PLANS.name).is_dir() or path.resolve() == RESULTS.resolve()

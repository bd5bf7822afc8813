"""The rule by which nothing of the user's is lost.

simreader replaces or removes a file only if it made that file, nobody has changed it since, and
nothing that is kept needs it. Any other file that is in the way goes into a folder `kept` beside
it, with a message.

So each file that is written under results/ leaves a note of its checksum in a folder `.made`
beside it, which travels with it when results are moved or copied. Outside results/, a command only
ever writes new files.
"""

import logging
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from simreader.core import migration
from simreader.core.checksums import fingerprint
from simreader.core.errors import SimreaderError

KEPT = "kept"
NOTES = ".made"

log = logging.getLogger(__name__)


def _note_path(path: Path) -> Path:
    return path.parent / NOTES / f"{path.name}.sha256"


def note_as_made(path: Path, mark: str) -> None:
    """Record that simreader made this file, with the fingerprint `mark`."""
    note = _note_path(path)
    note.parent.mkdir(parents=True, exist_ok=True)
    note.write_text(mark, "utf-8")


def has_note(path: Path) -> bool:
    """Say whether `note_as_made` has recorded this file, whatever it holds by now."""
    return _note_path(path).is_file()


def hand_over(path: Path) -> None:
    """Make a file the user's own, which simreader will never remove."""
    _note_path(path).unlink(missing_ok=True)


def recorded_fingerprint(path: Path) -> str | None:
    """Return the fingerprint with which simreader wrote this file, or None if none is known."""
    if has_note(path):
        return _note_path(path).read_text("utf-8", errors="replace")
    return migration.recorded_fingerprint(path)


def _is_file_or_link(path: Path) -> bool:
    return path.is_symlink() or path.is_file()


def is_as_made(path: Path) -> bool:
    """Say whether simreader made this file or link, and nobody has changed it since."""
    if not _is_file_or_link(path):
        return False
    recorded = recorded_fingerprint(path)
    return recorded is not None and recorded == fingerprint(path)


def set_aside(path: Path, reason: str) -> None:
    """Move a file or folder into `kept` beside it, and tell the user the reason."""
    folder = path.parent / KEPT
    folder.mkdir(exist_ok=True)
    target = folder / path.name
    number = 1
    while os.path.lexists(target):
        number += 1
        target = folder / f"{path.stem}-{number}{path.suffix}"
    path.rename(target)
    hand_over(path)
    log.warning("%s %s, so it is kept as %s.", path, reason, target)


def _set_aside_users_file(path: Path) -> None:
    if recorded_fingerprint(path) is None:
        set_aside(path, "is not known to be as simreader made it")
    else:
        set_aside(path, "has been changed since simreader made it")


def clear(path: Path) -> None:
    """Free a name: remove the file if it is as simreader made it, and otherwise set it aside."""
    if is_as_made(path):
        path.unlink()
        hand_over(path)
    elif os.path.lexists(path):
        _set_aside_users_file(path)


def replace(path: Path, new: Path) -> None:
    """Give the scratch file or link `new` the name `path`, in one step."""
    new_fingerprint = fingerprint(new)
    is_identical = _is_file_or_link(path) and fingerprint(path) == new_fingerprint
    if os.path.lexists(path) and not is_identical and not is_as_made(path):
        _set_aside_users_file(path)
    note_as_made(path, new_fingerprint)
    new.replace(path)


def clear_folder(folder: Path) -> None:
    """Remove simreader's files from a folder. If anything else is left, set the folder aside."""
    if folder.is_symlink() or not folder.is_dir():
        clear(folder)
        return
    for path in sorted(folder.iterdir()):
        if is_as_made(path):
            path.unlink()
    shutil.rmtree(folder / NOTES, ignore_errors=True)
    if remaining := sorted(path.name for path in folder.iterdir()):
        set_aside(folder, f"still holds {', '.join(remaining)}")
    else:
        folder.rmdir()


def require_new(paths: Iterable[Path]) -> None:
    """Refuse to write where the user has asked for a file, if something is there already."""
    for path in paths:
        if os.path.lexists(path):
            raise SimreaderError(f"{path} exists already, and was left as it is.")


def reached_through(path: Path) -> set[Path]:
    """Return every place that opening this path relies on: each link on the way, and the end."""
    places: set[Path] = set()
    place = _in_real_folder(path)
    # Links can go round in a circle.
    while place not in places:
        places.add(place)
        if place.is_symlink():
            place = _in_real_folder(place.parent / place.readlink())
    return places


def _in_real_folder(path: Path) -> Path:
    """Follow the links among a path's folders, but not the path itself if it is a link."""
    return Path(os.path.realpath(path.parent), path.name)

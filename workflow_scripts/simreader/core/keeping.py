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
from itertools import count
from pathlib import Path

from simreader.core import migration
from simreader.core.checksums import fingerprint
from simreader.core.errors import SimreaderError

KEPT, NOTES = "kept", ".made"

log = logging.getLogger(__name__)


def _note_of(path: Path) -> Path:
    return path.parent / NOTES / f"{path.name}.sha256"


def note_as_made(path: Path, mark: str) -> None:
    """Record that simreader made this file, with the fingerprint `mark`."""
    _note_of(path).parent.mkdir(parents=True, exist_ok=True)
    _note_of(path).write_text(mark, "utf-8")


def has_note(path: Path) -> bool:
    return _note_of(path).is_file()


def hand_over(path: Path) -> None:
    """Make a file the user's own, which simreader will never remove."""
    _note_of(path).unlink(missing_ok=True)


def made_as(path: Path) -> str | None:
    """Return the fingerprint with which simreader wrote this file, or None if none is known."""
    if has_note(path):
        return _note_of(path).read_text("utf-8", "replace")
    return migration.recorded_fingerprint(path)


def is_ours(path: Path) -> bool:
    """Say whether simreader made this file or link, and nobody has changed it since."""
    if not (path.is_symlink() or path.is_file()):
        return False
    mark = made_as(path)
    return mark is not None and mark == fingerprint(path)


def set_aside(path: Path, reason: str) -> None:
    """Move a file or folder into `kept` beside it, and say so."""
    folder = path.parent / KEPT
    folder.mkdir(exist_ok=True)
    target, numbers = folder / path.name, count(2)
    while os.path.lexists(target):
        target = folder / f"{path.stem}-{next(numbers)}{path.suffix}"
    path.rename(target)
    hand_over(path)
    log.warning("%s %s, so it is kept as %s.", path, reason, target)


def clear(path: Path) -> None:
    """Free a name: remove the file if it is ours, and set it aside if it is not."""
    if is_ours(path):
        path.unlink()
        hand_over(path)
    elif os.path.lexists(path):
        _set_aside_as_users(path)


def _set_aside_as_users(path: Path) -> None:
    if made_as(path) is None:
        set_aside(path, "is not known to be as simreader made it")
    else:
        set_aside(path, "has been changed since simreader made it")


def replace(path: Path, new: Path) -> None:
    """Give the scratch file or link `new` the name `path`, in one step."""
    mark = fingerprint(new)
    is_same = (path.is_symlink() or path.is_file()) and fingerprint(path) == mark
    if os.path.lexists(path) and not (is_same or is_ours(path)):
        _set_aside_as_users(path)
    note_as_made(path, mark)
    new.replace(path)


def clear_folder(folder: Path) -> None:
    """Remove our files from a folder. If it holds anything else, set it aside with that."""
    if folder.is_symlink() or not folder.is_dir():
        clear(folder)
        return
    for path in filter(is_ours, sorted(folder.iterdir())):
        path.unlink()
    shutil.rmtree(folder / NOTES, ignore_errors=True)
    if others := sorted(path.name for path in folder.iterdir()):
        set_aside(folder, f"still holds {', '.join(others)}")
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
    while (place := Path(os.path.realpath(path.parent), path.name)) not in places:
        places.add(place)
        if place.is_symlink():
            path = place.parent / place.readlink()
    return places

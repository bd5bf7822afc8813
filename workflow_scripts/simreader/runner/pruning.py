"""`simreader prune`: which stored models can go, and their removal."""

import logging
import os
from collections.abc import Iterable
from pathlib import Path

from filelock import FileLock, Timeout

from simreader.core import SimreaderError, keeping, migration
from simreader.core.model_specs import MODEL_FILES, RECORD
from simreader.models.record import snapshot_files
from simreader.runner.plan_study import plan_study
from simreader.runner.stored_models import has_stored_name, shelves, stored_folders

_BOOKKEEPING = (".lock", ".receipt.json", ".done", ".*.partial")

log = logging.getLogger(__name__)


def unused_folders(studies: Iterable[Path]) -> list[Path]:
    """Return the models that none of these studies needs, and that are as simreader made them."""
    needed: set[Path] = set()
    for plan in map(plan_study, studies):
        # A study can also name a stored model, or any file in its folder, by its path.
        paths = {path for job in plan.jobs.values() for path in [*job.outputs, *job.files]}
        needed |= _folders_needed_by(map(Path, paths))
    unused = []
    for folder in stored_folders():
        if has_stored_name(folder) and not folder.is_symlink() and folder.resolve() not in needed:
            if doubt := _doubt_about(folder):
                log.warning("%s stays, since %s. Delete it yourself if it can go.", folder, doubt)
            else:
                unused.append(folder)
    # A model with less memory has links to another's weights, and the user may have made links too.
    links = [path for shelf in shelves() for path in _links_under(shelf)]
    while True:
        going = set(unused)
        staying = (link for link in links if not (link.parent in going and keeping.is_ours(link)))
        needed = _folders_needed_by(staying)
        unused = [folder for folder in unused if folder.resolve() not in needed]
        if len(unused) == len(going):
            return unused


def _folders_needed_by(paths: Iterable[Path]) -> set[Path]:
    places = {place for path in paths for place in keeping.reached_through(path)}
    return places | {folder for place in places for folder in place.parents}


def _links_under(shelf: Path) -> list[Path]:
    """Return the links under a folder, with those in any model that a link there stands for."""
    tops = [shelf, *(path for path in shelf.glob("*/") if path.is_symlink())]
    paths = (
        Path(folder, name)
        for top in tops
        for folder, folders, files in os.walk(top)
        for name in [*folders, *files]
    )
    return [path for path in paths if path.is_symlink()]


def _doubt_about(folder: Path) -> str | None:
    """Say why a model may be the user's work. Its files are of no use apart, so all then stay."""
    for path in [*(folder / name for name in MODEL_FILES), *snapshot_files(folder)]:
        if os.path.lexists(path) and not keeping.is_ours(path):
            if keeping.made_as(path) is not None:
                return f"{path.name} has been changed"
            if path.name != RECORD:  # which is set aside like any other file
                return f"simreader has no checksum of {path.name}"
    return None


def remove_model(folder: Path) -> None:
    """Remove a model's own files. Whatever else its folder holds is set aside."""
    try:
        with FileLock(folder / ".lock", blocking=False):
            migration.restore_spares(folder)
            # All are judged first, since a record can be what vouches for the others.
            ours = [path for path in sorted(folder.iterdir()) if keeping.is_ours(path)]
            for path in [*ours, *(path for name in _BOOKKEEPING for path in folder.glob(name))]:
                path.unlink(missing_ok=True)
    except Timeout as error:
        raise SimreaderError(f"{folder} is being trained, and was not removed.") from error
    keeping.clear_folder(folder)

"""Find the stored models that can go, and remove them, which is what `simreader prune` does."""

import logging
import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from filelock import FileLock, Timeout

from simreader.core import SimreaderError, keeping, migration
from simreader.core.model_specs import MODEL_FILES, RECORD
from simreader.models.record import snapshot_files
from simreader.runner.plan_study import plan_study
from simreader.runner.stored_models import (
    has_stored_name,
    model_stores,
    models_table,
    stored_folders,
)
from simreader.runner.workflow_run import claim_results

_BOOKKEEPING = (".lock", ".receipt.json", ".done", ".*.partial")

log = logging.getLogger(__name__)


def prune_models(studies: Sequence[Path], confirm: Callable[[str], bool] | None) -> None:
    """Show the models that none of these studies uses, and remove them.

    If `confirm` is given, it is asked first.
    """
    unused = unused_folders(studies)
    print(models_table(unused))
    if not unused:
        return
    if confirm and not confirm(f"Remove these {len(unused)} models for good?"):
        return
    with claim_results():
        if confirm:  # A run or the user may have changed things while the question stood.
            unused = [folder for folder in unused_folders(studies) if folder in unused]
        for folder in unused:
            remove_model(folder)
    print(f"Removed {len(unused)} models.")


def unused_folders(studies: Iterable[Path]) -> list[Path]:
    """Return the models that none of these studies needs, and that are as simreader made them."""
    needed: set[Path] = set()
    for study in studies:
        needed |= _places_needed_by(_paths_in_plan(study))

    unused = []
    for folder in stored_folders():
        is_the_users = folder.is_symlink() or not has_stored_name(folder)
        if is_the_users or folder.resolve() in needed:
            continue
        if doubt := _doubt_about(folder):
            log.warning("%s stays, since %s. Delete it yourself if it can go.", folder, doubt)
        else:
            unused.append(folder)
    return _without_linked_models(unused)


def remove_model(folder: Path) -> None:
    """Remove a model's own files. Whatever else its folder holds is set aside."""
    try:
        with FileLock(folder / ".lock", blocking=False):
            migration.restore_spares(folder)
            # All are judged first, since a record can be what vouches for the others.
            removable = [path for path in sorted(folder.iterdir()) if keeping.is_as_made(path)]
            for pattern in _BOOKKEEPING:
                removable += folder.glob(pattern)
            for path in removable:
                path.unlink(missing_ok=True)
    except Timeout as error:
        raise SimreaderError(f"{folder} is being trained, and was not removed.") from error
    keeping.clear_folder(folder)


def _paths_in_plan(study: Path) -> set[Path]:
    """Return all that a study makes or reads. It can name any file of a stored model by path."""
    jobs = plan_study(study).jobs.values()
    return {Path(path) for job in jobs for path in [*job.outputs, *job.files]}


def _places_needed_by(paths: Iterable[Path]) -> set[Path]:
    """Return every file, link and folder on the way to these paths."""
    places: set[Path] = set()
    for path in paths:
        for place in keeping.reached_through(path):
            places.add(place)
            places.update(place.parents)
    return places


def _without_linked_models(unused: list[Path]) -> list[Path]:
    """Spare the models that a link which stays leads to.

    A model with less memory has links to another's weights, and the user may have made links too.
    A spared model's own links then stay as well, so this repeats until nothing changes.
    """
    links = [link for store in model_stores() for link in _links_under(store)]
    while True:
        going = set(unused)
        staying = [
            link for link in links if not (link.parent in going and keeping.is_as_made(link))
        ]
        needed = _places_needed_by(staying)
        unused = [folder for folder in unused if folder.resolve() not in needed]
        if len(unused) == len(going):
            return unused


def _links_under(store: Path) -> list[Path]:
    """Return the links under a folder, with those in any model that a link there stands for."""
    linked_models = [path for path in store.glob("*/") if path.is_symlink()]
    paths = []
    for top in [store, *linked_models]:
        for parent, folders, files in os.walk(top):
            paths += [Path(parent, name) for name in [*folders, *files]]
    return [path for path in paths if path.is_symlink()]


def _doubt_about(folder: Path) -> str | None:
    """Say why a model may be the user's work. Its files are of no use apart, so all then stay."""
    model_files = [folder / name for name in MODEL_FILES]
    for path in [*model_files, *snapshot_files(folder)]:
        if os.path.lexists(path) and not keeping.is_as_made(path):
            if keeping.recorded_fingerprint(path) is not None:
                return f"{path.name} has been changed"
            if path.name != RECORD:  # A record is set aside like any other file.
                return f"simreader has no checksum of {path.name}"
    return None

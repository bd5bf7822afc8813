"""A study's folder of tables and figures belongs to one study file, and holds no leftovers."""

import logging
from collections.abc import Iterable
from pathlib import Path

from simreader.core import RESULTS, SimreaderError, keeping, migration, read_json, write_json
from simreader.core.files import is_whole
from simreader.planning.plan import Plan
from simreader.runner.receipts import read_receipt, receipt_path, receipts_of_study

_NAMES_SHOWN = 8

log = logging.getLogger(__name__)


def claim_folder(plan: Plan, study: Path) -> None:
    """Record which study file the folder's tables and figures come from."""
    write_json(_claim_path(plan), {"study": str(study)})


def require_own_folder(plan: Plan, study: Path) -> None:
    """Refuse a study whose folder holds the results of another file that still has this name."""
    if not is_whole(_claim_path(plan)):
        return
    owner = Path(read_json(_claim_path(plan))["study"])
    if owner.is_file() and not owner.samefile(study) and _still_has_name(owner, plan.study):
        raise SimreaderError(
            f"{RESULTS / plan.study} holds the results of {owner}, and {study} has the same "
            f"`name`. Give one of them another name, or move that folder away."
        )


def _claim_path(plan: Plan) -> Path:
    return RESULTS / plan.study / ".study.json"


def _still_has_name(study: Path, name: str) -> bool:
    from simreader.config.load import load_study  # This is too slow to import in every job.

    try:
        name_in_file = load_study(study, {}).content.get("name")
    except SimreaderError:  # A file that is being edited does not lose its folder for that.
        return True
    return str(name_in_file).lower() == name.lower()


def leftovers(plan: Plan) -> list[Path]:
    """Return the tables and figures of earlier runs that the study no longer makes or reads."""
    planned = {Path(path) for job in plan.jobs.values() for path in job.outputs}
    unplanned = sorted(path for path in _made_earlier(plan) - planned if path.is_file())
    read_by_jobs = [path for job in plan.jobs.values() for path in job.files]
    return _without(unplanned, needed=[*read_by_jobs, *plan.config["custom_targets"]])


def _made_earlier(plan: Plan) -> set[Path]:
    folder = RESULTS / plan.study
    made = migration.unreceipted_products(folder)
    for path in receipts_of_study(plan):
        if receipt := read_receipt(path):
            for output in receipt.outputs:
                # The study's folder may have had another name then.
                _results, _study, *within = Path(output).parts
                made.add(folder.joinpath(*within))
    return made


def _without(paths: list[Path], needed: Iterable[str]) -> list[Path]:
    """Return the paths that none of the needed files is, or leads through by a link."""
    if not paths:
        return []
    places: set[Path] = set()
    for needed_path in set(needed):
        places |= keeping.reached_through(Path(needed_path))
    return [path for path in paths if path.parent.resolve() / path.name not in places]


def remove_leftovers(plan: Plan, needed: Iterable[str] = ()) -> None:
    """Clear what the study no longer makes, but for the `needed` files, which its rules read."""
    folder = RESULTS / plan.study
    removed = []
    for path in _without(leftovers(plan), needed):
        if keeping.is_as_made(path):
            removed.append(path.name)
        keeping.clear(path)
    if removed:
        names = ", ".join(removed[:_NAMES_SHOWN])
        if len(removed) > _NAMES_SHOWN:
            names += f" and {len(removed) - _NAMES_SHOWN} more"
        log.warning("Removed from %s, since the study no longer makes them: %s.", folder, names)

    current_receipts = {receipt_path(plan, job) for job in plan.jobs.values()}
    for receipt in set(receipts_of_study(plan)) - current_receipts:
        receipt.unlink()
    migration.remove_keys(folder)

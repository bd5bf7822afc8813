"""A study's folder of tables and figures: whose it is, and what the study no longer makes."""

import logging
from collections.abc import Iterable
from pathlib import Path

from simreader.core import RESULTS, SimreaderError, keeping, migration, read_json, write_json
from simreader.core.files import is_whole
from simreader.planning.plan import Plan
from simreader.runner.receipts import read_receipt, receipt_path

_NAMES_SHOWN = 8

log = logging.getLogger(__name__)


def _claim_of(plan: Plan) -> Path:
    return RESULTS / plan.study / ".study.json"


def claim_folder(plan: Plan, study: Path) -> None:
    """Record which study file the folder's tables and figures come from."""
    write_json(_claim_of(plan), {"study": str(study)})


def require_own_folder(plan: Plan, study: Path) -> None:
    """Refuse a study whose folder holds the results of another file that still has this name."""
    if not is_whole(_claim_of(plan)):
        return
    owner = Path(read_json(_claim_of(plan))["study"])
    if not owner.is_file() or owner.samefile(study):
        return
    from simreader.config.load import load_study  # which is too slow to import in every job

    try:
        name = load_study(owner, {}).content.get("name")
    except SimreaderError:  # it is being edited, and is not given up for that
        name = plan.study
    if str(name).lower() == plan.study.lower():
        raise SimreaderError(
            f"{RESULTS / plan.study} holds the results of {owner}, and {study} has the same "
            f"`name`. Give one of them another name, or move that folder away."
        )


def leftovers(plan: Plan) -> list[Path]:
    """Return the tables and figures of earlier runs that the study no longer makes."""
    folder = RESULTS / plan.study
    made = migration.unreceipted_products(folder)
    for receipt in filter(None, map(read_receipt, folder.glob(".receipts/*.json"))):
        # The folder may have had another name then.
        made |= {folder.joinpath(*Path(path).parts[2:]) for path in receipt["outputs"]}
    made -= {Path(path) for job in plan.jobs.values() for path in job.outputs}
    read = (path for job in plan.jobs.values() for path in job.files)
    return _without(sorted(filter(Path.is_file, made)), [*read, *plan.config["custom_targets"]])


def _without(paths: list[Path], needed: Iterable[str]) -> list[Path]:
    if not paths:
        return []
    places = {place for path in set(needed) for place in keeping.reached_through(Path(path))}
    return [path for path in paths if path.parent.resolve() / path.name not in places]


def remove_leftovers(plan: Plan, needed: Iterable[str] = ()) -> None:
    """Clear what the study no longer makes, but for the `needed` files, which its rules read."""
    folder, removed = RESULTS / plan.study, []
    for path in _without(leftovers(plan), needed):
        if keeping.is_ours(path):
            removed.append(path.name)
        keeping.clear(path)
    if removed:
        names = ", ".join(removed[:_NAMES_SHOWN])
        if len(removed) > _NAMES_SHOWN:
            names += f" and {len(removed) - _NAMES_SHOWN} more"
        log.warning("Removed from %s, since the study no longer makes them: %s.", folder, names)
    current = {receipt_path(plan, job) for job in plan.jobs.values()}
    for receipt in set(folder.glob(".receipts/*.json")) - current:
        receipt.unlink()
    migration.remove_keys(folder)

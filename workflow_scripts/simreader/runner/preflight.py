"""Find, before any training, what would fail after it.

A run has this done by a fork of the server that holds R, or else starts it as
`python -m simreader.runner.preflight PLAN STEP...`.
"""

import sys
from collections.abc import Collection, Iterable, Mapping
from importlib import import_module
from pathlib import Path

from simreader.core import SimreaderError, suggestion
from simreader.core.errors import explain
from simreader.experiments import load_kinds
from simreader.experiments.base.specs import MODEL_COLUMNS, Effects, Levels
from simreader.figures.specs import Figure
from simreader.planning.plan import Job, Plan, job_id
from simreader.runner.fork_client import STEPS_WITH_R
from simreader.stats.formula import columns_of_formula
from simreader.stats.specs import FitSpec

_STEPS_OF_EXPERIMENTS = {"score", "effects", "fit", "estimates", "figure"}


def preflight(plan: Plan, steps: Collection[str], is_strict: bool = False) -> list[str]:
    """Check what these steps' jobs rely on, and return the experiments that await a download.

    A fit that is bound to fail spoils no other result, so it is an error only if `is_strict`.
    """
    unchecked = []
    if _STEPS_OF_EXPERIMENTS.intersection(steps):
        unchecked = _check_experiments(plan, is_strict)
    if "scorecard" in steps:
        from simreader.scorecard.claims import read_claims

        for job in plan.of_step("scorecard"):
            read_claims(job.spec.claims)
    check_r(steps)
    return unchecked


def check_r(steps: Collection[str]) -> None:
    """Start R with its packages, if any of these steps uses it."""
    if any(step in STEPS_WITH_R for step in steps):
        from simreader.stats.r_session import start_r

        start_r()


def run_preflight(frozen_plan: str, steps: Collection[str]) -> int:
    """Make the checks for a run, print any fault, and return the exit status."""
    try:
        preflight(Plan.thaw(Path(frozen_plan)), steps)
    except (SimreaderError, OSError) as error:
        print(f"simreader: {explain(error)}", file=sys.stderr)
        return 1
    return 0


def _check_experiments(plan: Plan, is_strict: bool) -> list[str]:
    load_kinds(plan.plugins)
    columns_by_job: dict[str, Levels] = {}
    unchecked = []
    for job in plan.of_step("effects"):
        columns = _columns_of_effects(job)
        if columns is None:
            unchecked.append(job.name)
        else:
            columns_by_job[job.id] = columns

    for job in plan.of_step("fit"):
        effects = job.needs[0]
        if effects in columns_by_job:
            _check_job_of_fit(job, columns_by_job[effects], is_strict)
    for job in plan.of_step("figure"):
        if columns := columns_by_job.get(job_id("effects", job.name)):
            figure: Figure = job.spec
            _require_columns(figure.layout.place, figure.layout.columns, columns)
    return unchecked


def _columns_of_effects(job: Job) -> Levels | None:
    """Check an experiment's materials, and return its columns, or None if they await a download."""
    spec: Effects = job.spec
    module_name, _, _ = job.task.partition(":")
    columns: Levels | None = import_module(module_name).columns(spec)
    if columns is not None and spec.models:
        for name in ("group", "corpus", "architecture", "seed"):
            columns[name] = {str(getattr(model, name)) for model in spec.models}
        columns["model"] = {model.name for model in spec.models}
    return columns


def _check_job_of_fit(job: Job, columns: Levels, is_strict: bool) -> None:
    spec = job.spec
    # A job of this step that is no plain fit may list the columns that the study names for it.
    if named := getattr(spec, "named", ()):
        _require_columns(spec.place, named, columns)
    if not job.is_fit:
        return
    for key, names in _columns_named_by(spec, columns).items():
        _require_columns(f"{spec.place}.{key}", names, columns)
    if "group" in spec.by and "own_group" in columns:
        raise SimreaderError(
            f"{spec.place}.by: `group` is a column of yours, and also the models' group. Write "
            "`own_group` for yours. If you mean the models', give yours a new name with `rename`."
        )
    _check_levels(spec, columns)
    for reason in _reasons_to_fail(spec, columns):
        if is_strict:
            raise SimreaderError(reason)
        print(f"simreader: {reason}", file=sys.stderr)


def _require_columns(place: str, names: Iterable[str], columns: Collection[str]) -> None:
    for name in names:
        if name not in columns:
            advice = suggestion(name, columns)
            raise SimreaderError(f"{place}: there is no column '{name}'. {advice}")


def _columns_named_by(fit: FitSpec, columns: Levels) -> dict[str, list[str]]:
    """Return the columns that a fit names, under each of its keys in the study file."""
    return {
        "formula": columns_of_formula(fit.formula_for(columns)),
        "by": list(fit.by),
        "test": [column for term in fit.tests for column in term.split(":")],
        "where": [column for column, _ in fit.where],
        "reference": [column for column, _ in fit.reference],
        "coding": [coding.column for coding in fit.coding],
        "levels": [column for column, _ in fit.levels],
        "contrasts": [
            column for contrasts in fit.contrasts for column in (*contrasts.of, *contrasts.by)
        ],
    }


def _check_levels(fit: FitSpec, columns: Levels) -> None:
    for column, level in fit.reference:
        _require_levels(f"{fit.place}.reference", column, [level], columns)
    for column, levels in fit.where:
        _require_levels(f"{fit.place}.where", column, levels, columns)
    for column, levels in fit.levels:
        _require_levels(f"{fit.place}.levels", column, levels, columns)


def _require_levels(place: str, column: str, levels: Iterable[str], columns: Levels) -> None:
    known = columns[column]
    if known is None:
        return
    known_in_any_case = {level.casefold() for level in known}
    for level in levels:
        if level.casefold() not in known_in_any_case:
            advice = suggestion(level, sorted(known))
            raise SimreaderError(f"{place}: `{column}` is never '{level}'. {advice}")


def _reasons_to_fail(fit: FitSpec, columns: Levels) -> list[str]:
    """Return a message for each column of the formula that will have only one level."""
    why_constant = _constant_columns(fit, columns)
    return [
        f"{fit.place}: `{name}` cannot be in the formula, since {why_constant[name]}."
        for name in columns_of_formula(fit.formula_for(columns))
        if name in why_constant
    ]


def _constant_columns(fit: FitSpec, columns: Levels) -> Mapping[str, str]:
    """Return the columns that have one level within a fit, each with the reason."""
    reasons = {}
    for name, levels in columns.items():
        if levels is not None and len(levels) == 1:
            reasons[name] = "the study has only one"
    for name, kept_levels in fit.where:
        if len(kept_levels) == 1:
            reasons[name] = "`where` keeps only one"
    fixed_by_grouping = list(fit.by)
    if "model" in fit.by:
        fixed_by_grouping += MODEL_COLUMNS
    for name in fixed_by_grouping:
        reasons[name] = f"each fit `by` {' and '.join(fit.by)} has only one"
    return reasons


if __name__ == "__main__":
    sys.exit(run_preflight(sys.argv[1], sys.argv[2:]))

"""Finds what would fail after training: `python -m simreader.runner.preflight PLAN STEP...`."""

import pkgutil
import sys
from collections.abc import Collection, Mapping
from pathlib import Path

from simreader.core import SimreaderError, suggestion
from simreader.core.errors import explain
from simreader.core.formula import formula_columns
from simreader.experiments import load_kinds
from simreader.runner.step import spec_of
from simreader.stats.specs import Fit
from simreader.study.plan import Job, Plan


def preflight(plan: Plan, steps: Collection[str]) -> list[str]:
    """Check what these steps' jobs rely on. Returns the experiments that await a download."""
    unchecked = []
    if {"score", "effects", "fit"} & set(steps):
        load_kinds(plan.plugins)
        columns = {job.id: _columns(job) for job in plan.of_step("effects")}
        unchecked = [plan.jobs[each].name for each, known in columns.items() if known is None]
        for job in plan.of_step("fit"):
            fit = spec_of(job)
            if isinstance(fit, Fit) and (known := columns.get(job.needs[0])) is not None:
                _check_fit(fit, known)
    if "scorecard" in steps:
        from simreader.report.claims import read_claims

        for job in plan.of_step("scorecard"):
            read_claims(spec_of(job).claims)
    if "fit" in steps:
        from simreader.stats.lme4 import start_r

        start_r()
    return unchecked


def _columns(job: Job) -> dict[str, set[str] | None] | None:
    """Read and check an experiment's materials. None if its columns await a download."""
    spec, module = spec_of(job), pkgutil.resolve_name(job.task.partition(":")[0] + ":")
    if (columns := module.columns(spec)) is not None and spec.models:
        for name in ("group", "corpus", "architecture", "seed"):
            columns[name] = {str(getattr(entry, name)) for entry in spec.models}
    return columns


def _check_fit(fit: Fit, columns: Mapping[str, set[str] | None]) -> None:
    formula = fit.formula_for(columns)
    named = {"formula": formula_columns(formula) if formula else [], "by": list(fit.by)}
    named["test"] = [column for term in fit.tests for column in term.split(":")]
    named |= {"where": list(dict(fit.where)), "reference": list(dict(fit.reference))}
    for key, names in named.items():
        for name in names:
            if name not in columns:
                advice = suggestion(name, columns)
                raise SimreaderError(f"{fit.place}.{key}: there is no column '{name}'. {advice}")
    values = [("reference", column, value) for column, value in fit.reference]
    values += [("where", column, value) for column, several in fit.where for value in several]
    for key, column, value in values:
        levels = columns[column]
        if levels is not None and value.casefold() not in {level.casefold() for level in levels}:
            advice = suggestion(value, sorted(levels))
            raise SimreaderError(f"{fit.place}.{key}: `{column}` is never '{value}'. {advice}")


if __name__ == "__main__":
    try:
        preflight(Plan.thaw(Path(sys.argv[1])), sys.argv[2:])
    except (SimreaderError, OSError) as error:
        sys.exit(f"simreader: {explain(error)}")

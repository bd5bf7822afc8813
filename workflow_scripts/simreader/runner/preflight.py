"""Finds what would fail after training: `python -m simreader.runner.preflight PLAN STEP...`."""

import pkgutil
import sys
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from simreader.core import SimreaderError, suggestion
from simreader.core.errors import explain
from simreader.core.formula import formula_columns
from simreader.experiments import load_kinds
from simreader.experiments.base.specs import MODEL_COLUMNS
from simreader.planning.plan import Job, Plan
from simreader.runner.step import spec_of
from simreader.stats.specs import Fit


def preflight(plan: Plan, steps: Collection[str], is_strict: bool = False) -> list[str]:
    """Check what these steps' jobs rely on. Returns the experiments that await a download.

    A fit that is bound to fail spoils no other result, so it is an error only if `is_strict`.
    """
    unchecked = []
    if {"score", "effects", "fit", "figure"} & set(steps):
        load_kinds(plan.plugins)
        columns = {job.id: _columns(job) for job in plan.of_step("effects")}
        unchecked = [plan.jobs[each].name for each, known in columns.items() if known is None]
        for job in plan.of_step("fit"):
            fit = spec_of(job)
            if (known := columns.get(job.needs[0])) is None:
                continue
            for name in (each for each in getattr(fit, "named", ()) if each not in known):
                raise SimreaderError(
                    f"{fit.place}: there is no column '{name}'. {suggestion(name, known)}"
                )
            if isinstance(fit, Fit):
                _check_fit(fit, known)
                for reason in _bound_to_fail(fit, known):
                    if is_strict:
                        raise SimreaderError(reason)
                    print(f"simreader: {reason}", file=sys.stderr)
        for job in plan.of_step("figure"):
            layout, known = spec_of(job).layout, columns.get(f"effects {job.name}")
            for name in (each for each in layout.columns if known and each not in known):
                advice = suggestion(name, known or ())
                raise SimreaderError(f"{layout.place}: there is no column '{name}'. {advice}")
    if "scorecard" in steps:
        from simreader.scorecard.claims import read_claims

        for job in plan.of_step("scorecard"):
            read_claims(spec_of(job).claims)
    if {"fit", "figure"} & set(steps):
        from simreader.stats.lme4 import start_r

        start_r()
    return unchecked


def _columns(job: Job) -> dict[str, set[str] | None] | None:
    """Read and check an experiment's materials. None if its columns await a download."""
    spec, module = spec_of(job), pkgutil.resolve_name(job.task.partition(":")[0] + ":")
    if (columns := module.columns(spec)) is not None and spec.models:
        for name in ("group", "corpus", "architecture", "seed"):
            columns[name] = {str(getattr(entry, name)) for entry in spec.models}
        columns["model"] = {entry.name for entry in spec.models}
    return columns


def _check_fit(fit: Fit, columns: Mapping[str, set[str] | None]) -> None:
    formula = fit.formula_for(columns)
    named = {"formula": formula_columns(formula) if formula else [], "by": list(fit.by)}
    named["test"] = [column for term in fit.tests for column in term.split(":")]
    named |= {"where": list(dict(fit.where)), "reference": list(dict(fit.reference))}
    named |= {"coding": [each.column for each in fit.coding], "levels": list(dict(fit.levels))}
    named["contrasts"] = [name for each in fit.contrasts for name in (*each.of, *each.by)]
    for key, names in named.items():
        for name in names:
            if name not in columns:
                advice = suggestion(name, columns)
                raise SimreaderError(f"{fit.place}.{key}: there is no column '{name}'. {advice}")
    values = [("reference", column, value) for column, value in fit.reference]
    values += [("where", column, value) for column, several in fit.where for value in several]
    values += [("levels", column, value) for column, several in fit.levels for value in several]
    for key, column, value in values:
        levels = columns[column]
        if levels is not None and value.casefold() not in {level.casefold() for level in levels}:
            advice = suggestion(value, sorted(levels))
            raise SimreaderError(f"{fit.place}.{key}: `{column}` is never '{value}'. {advice}")


def _bound_to_fail(fit: Fit, columns: Mapping[str, set[str] | None]) -> Iterator[str]:
    single = {
        name: "the study has only one" for name, each in columns.items() if len(each or ()) == 1
    }
    single |= {name: "`where` keeps only one" for name, values in fit.where if len(values) == 1}
    by = [*fit.by, *(MODEL_COLUMNS if "model" in fit.by else ())]
    single |= dict.fromkeys(by, f"each fit `by` {' and '.join(fit.by)} has only one")
    for name in formula_columns(fit.formula_for(columns) or "1 ~ 1"):
        if name in single:
            yield f"{fit.place}: `{name}` cannot be in the formula, since {single[name]}."


if __name__ == "__main__":
    try:
        preflight(Plan.thaw(Path(sys.argv[1])), sys.argv[2:])
    except (SimreaderError, OSError) as error:
        sys.exit(f"simreader: {explain(error)}")

"""Finds early what would fail after training: `python -m simreader.preflight PLAN RULE...`."""

import sys
from collections.abc import Collection, Mapping
from pathlib import Path

from simreader.errors import SimreaderError, explain, suggestion
from simreader.jobs import spec_of
from simreader.study.experiment_specs import Fit
from simreader.study.formula import formula_columns
from simreader.study.plan import Plan


def preflight(plan: Plan, rules: Collection[str]) -> list[str]:
    """Check what these rules' jobs rely on. Returns the experiments that await a download."""
    unchecked = []
    if {"score", "effects", "fit"} & set(rules):
        from simreader.experiments.columns import foresee_columns

        columns = {job.marker: foresee_columns(spec_of(job)) for job in plan.of_rule("effects")}
        unchecked = [plan.jobs[marker].name for marker, known in columns.items() if known is None]
        for job in plan.of_rule("fit"):
            fit = spec_of(job)
            if isinstance(fit, Fit) and (known := columns[fit.source]) is not None:
                _check_fit(fit, known)
    if "scorecard" in rules:
        from simreader.report.claims import read_claims

        for job in plan.of_rule("scorecard"):
            read_claims(spec_of(job).claims)
    if "fit" in rules:
        from simreader.stats.lme4 import start_r

        start_r()
    return unchecked


def _check_fit(fit: Fit, columns: Mapping[str, set[str] | None]) -> None:
    formula = fit.formula_for(columns)
    named = {
        "formula": formula_columns(formula) if formula else [],
        "test": [column for term in fit.tests for column in term.split(":")],
        "by": fit.by,
        "where": [column for column, _ in fit.where],
        "reference": [column for column, _ in fit.reference],
    }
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

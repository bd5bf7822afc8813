"""The job that writes an experiment's table of estimates, and the R script that gives it again."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import pandas as pd

from simreader.core import write_bytes, write_json
from simreader.core.model_specs import ModelEntry
from simreader.core.prose import listed
from simreader.core.tables import write_table
from simreader.experiments.base.estimates.columns import (
    COLUMNS,
    ESTIMATES,
    Role,
    Verdict,
    columns_of_whom,
)
from simreader.experiments.base.estimates.plan import Estimates
from simreader.experiments.base.estimates.planted import is_recovered, planted_for
from simreader.experiments.base.estimates.terms import term_findings
from simreader.experiments.base.estimates.verdicts import judge_together
from simreader.experiments.base.findings import Finding, Results
from simreader.experiments.base.kind import load_kind
from simreader.experiments.base.specs import COMPETENCE
from simreader.figures.labels import capitalised
from simreader.stats.recipes import Recipe, ScriptRow, columns_read, estimates_script

type Find = Callable[[Results], Iterable[Finding]]

_PLURALS = {
    "architecture": "architectures",
    "size": "sizes",
    "log_size": "sizes",
    "corpus": "training texts",
    "language": "languages",
    "region": "regions",
    "condition": "conditions",
    "people": "groups of readers",
    "label": "groups of models",
    "item": "items",
    "sentence": "sentences",
    "text": "texts",
}
_REVERSED_SCALE = "This fit's scale falls as its response rises, so the sign is reversed."


def write_estimates(find: Find, spec: Estimates) -> None:
    """Ask the kind's `find` for its findings, judge them, and write the table and the script."""
    results = results_of(spec)
    findings = judged_findings(find, results)
    failed = _failed_models(results)

    rows = []
    script_rows = []
    for finding in findings:
        for _, estimate in finding.rows.iterrows():
            rows.append(_row(finding, estimate, results, failed))
            recipe = estimate.get("recipe")
            script_rows.append(
                ScriptRow(
                    question=finding.title,
                    recipe=recipe if isinstance(recipe, Recipe) else None,
                    family=estimate["test_family"],
                )
            )
    whom = dict.fromkeys(name for row in rows for name in row if name not in COLUMNS)
    columns = dict.fromkeys(["question", *whom, *COLUMNS])
    path = spec.table(ESTIMATES)
    # The effects' own notes say which models have failed the competence check.
    notes = results.noted_table("fit")[1] if results.has_table("fit") else []
    notes = list(dict.fromkeys([*notes, *spec.notes]))
    write_table(path, pd.DataFrame(rows, columns=list(columns)), notes)
    write_bytes(spec.script, estimates_script(path, script_rows, notes).encode())
    write_json(spec.sources, {"columns": columns_read(script_rows)})


def results_of(spec: Estimates) -> Results:
    """Return what the experiment's `find` is given."""
    kind = load_kind(spec.package)
    return Results(
        name=spec.name,
        folder=spec.table().parent,
        experiment=kind.schema.model_validate(spec.settings),
        look=spec.look,
        labels=spec.labels,
        models=spec.models,
        fits=spec.fits,
        responses=kind.responses,
    )


def judged_findings(find: Find, results: Results) -> list[Finding]:
    """Return the kind's findings and then those of the study's further fits, with verdicts."""
    findings = list(find(results))
    answered = {name for finding in findings for name in finding.rows.get("fit", ())}
    for name in results.experiment.fits:
        if f"{results.name}.fit-{name}" not in answered:
            findings += term_findings(results, f"fit-{name}", Role.FURTHER)
    return judge_together([finding for finding in findings if len(finding.rows)], results)


def _failed_models(results: Results) -> pd.DataFrame | None:
    """Return the rows of the competence check that fail, or None if there was no check."""
    if not results.has_table(COMPETENCE):
        return None
    table = results.table(COMPETENCE)
    return table[table["learned"].ne(True)]


def _row(
    finding: Finding, estimate: pd.Series, results: Results, failed: pd.DataFrame | None
) -> dict[str, Any]:
    """Return one row of the table."""
    row: dict[str, Any] = {"question": finding.title}
    for column in columns_of_whom(estimate.index):
        row[f"by_{column}" if column in ("question", *COLUMNS) else column] = estimate[column]
    about = estimate.loc["term":]
    row |= {column: about.get(column) for column in COLUMNS}

    models = [] if finding.of_people else results.models_behind(estimate)
    seeds = {model.seed for model in models if model.is_trained_network}
    row |= {
        "unit": finding.unit,
        "averaged_over": _describe_averaging(estimate, len(seeds)),
        "null": about.get("null", 0),
        "reversed": _is_reversed(estimate),
        "statement": _statement(finding, estimate),
        "role": finding.role,
        "models": len(models) or None,
        "seeds": len(seeds) or None,
        "learned": _have_learned(models, estimate.get("language"), failed),
        "note": " ".join(_notes(finding, estimate)),
    }
    if finding.role in (Role.FINDING, Role.CONTROL):
        truth = planted_for(row, results.experiment.planted or [], finding.compares_groups)
        if truth:
            row |= {"planted": truth.value, "recovered": is_recovered(truth, row)}
    return row


def _statement(finding: Finding, estimate: pd.Series) -> str:
    above = finding.above
    below = finding.below
    if _is_reversed(estimate):
        above, below = below, above
    statements = {
        Verdict.ABOVE: above,
        Verdict.BELOW: below,
        Verdict.CLEAR: finding.above,
        Verdict.UNCLEAR: finding.unclear,
        Verdict.UNSOUND: "the fit gave no sound interval",
        Verdict.NOT_TESTABLE: finding.premise.lacking if finding.premise else "",
    }
    return statements[estimate["verdict"]]


def _is_reversed(estimate: pd.Series) -> bool:
    return bool(estimate.get("is_reversed", False))


def _describe_averaging(estimate: pd.Series, seed_count: int) -> str:
    """Return words such as `architectures and seeds, at the mean of frequency`."""
    over = [_PLURALS.get(name, f"`{name}`") for name in estimate.get("averaged_over", ())]
    if seed_count > 1:
        over.append("seeds")
    parts = [listed(dict.fromkeys(over))]
    if numbers := estimate.get("held_at_mean", ()):
        parts.append(f"at the mean of {listed(f'`{name}`' for name in numbers)}")
    return ", ".join(part for part in parts if part)


def _have_learned(
    models: list[ModelEntry], language: object, failed: pd.DataFrame | None
) -> bool | None:
    """Say whether all these models pass the check in a row's language, or None if none has one."""
    if failed is None or not any(model.is_trained_network for model in models):
        return None
    if isinstance(language, str):
        failed = failed[failed["language"] == language]
    return not {model.name for model in models} & set(failed["model"])


def _notes(finding: Finding, estimate: pd.Series) -> Iterator[str]:
    """Yield the sentences that a reader of this estimate must know."""
    if estimate["verdict"] == Verdict.UNSOUND and isinstance(estimate.get("message"), str):
        yield f"{capitalised(estimate['message'].rstrip('.'))}."
    if isinstance(estimate.get("warning"), str) and estimate["warning"]:
        yield f"{capitalised(estimate['warning'])}."
    if _is_reversed(estimate):
        yield _REVERSED_SCALE
    yield from finding.caveats

"""Sums up an experiment's estimates in the sentences, small figures and caveats that open a report.

A kind of experiment says which estimates are its findings. `family.py` judges them, `clauses.py`
puts them into words, `forest.py` lays out their figures, and `caveats.py` qualifies them.
"""

import pkgutil
from collections.abc import Sequence
from importlib.util import find_spec

import pandas as pd

from simreader.core import Frozen
from simreader.experiments.base.findings import Finding, Results, coefficient_findings
from simreader.experiments.base.kind import Kind
from simreader.experiments.base.schema import Planted
from simreader.figures.labels import Look, as_text, capitalised
from simreader.report import caveats
from simreader.report.clauses import clauses_of
from simreader.report.competence import competence_warnings, failed_models
from simreader.report.family import judge_together
from simreader.report.forest import Forest, forest_of

_SENTENCES = 4  # the most findings of one experiment that are put into words


class FindingsSummary(Frozen):
    """A summary is what the top of the page says of one experiment."""

    sentences: list[str]
    forests: list[Forest]
    caveats: list[str]


def judged_findings(results: Results, kind: Kind) -> list[Finding]:
    """Return what a kind of experiment finds in its tables, with each row's verdict."""
    module = f"{kind.package}.findings"
    find = pkgutil.resolve_name(f"{module}:find") if find_spec(module) else coefficient_findings
    return judge_together([finding for finding in find(results) if len(finding.rows)], results)


def findings_of(results: Results, kind: Kind) -> FindingsSummary:
    """Return the summary of one experiment's findings."""
    if not results.has_table("fit"):
        sentence = "This experiment has no fit. Its figures and tables follow below."
        return FindingsSummary(sentences=[sentence], forests=[], caveats=[])
    findings = judged_findings(results, kind)
    planted = results.experiment.planted or []
    failed = failed_models(results)

    stated: list[Finding] = []
    unstated = []
    forests = []
    matched: list[Planted] = []
    for finding in findings:
        is_stated = not finding.is_control and len(stated) < _SENTENCES
        if is_stated:
            stated.append(finding)
        elif not finding.is_control:
            unstated.append(finding)
        truths = [_planted_for(row, planted) for _, row in finding.rows.iterrows()]
        matched += [truth for truth in truths if truth is not None]
        if is_stated or any(truths):
            forests.append(forest_of(finding, results, truths=truths, failed=failed))

    remarks = list(caveats.about_fits(stated, results))
    for finding in stated:
        remarks += finding.caveats
    remarks += caveats.about_unstated(unstated)
    remarks += caveats.about_adjustment(findings, results)
    remarks += caveats.about_planted(planted, matched)
    return FindingsSummary(
        sentences=[*competence_warnings(results, failed), *_sentences(stated, results.look)],
        forests=forests,
        caveats=list(dict.fromkeys(remarks)),
    )


def _sentences(findings: Sequence[Finding], look: Look) -> list[str]:
    """Return a sentence for each finding. An only finding's last clause gets one of its own."""
    if not findings:
        return ["Nothing could be estimated."]
    sentences = [clauses_of(finding, look) for finding in findings]
    if len(sentences) == 1 and len(sentences[0]) > 1:
        *first_clauses, last_clause = sentences[0]
        sentences = [first_clauses, [last_clause]]
    return [f"{capitalised('; '.join(clauses))}." for clauses in sentences]


def _planted_for(row: pd.Series, planted: Sequence[Planted]) -> Planted | None:
    """Return the known answer for one estimate, which is the last in the study that fits it."""
    for truth in reversed(planted):
        if all(
            as_text(row.get(column)).casefold() == level.casefold()
            for column, level in truth.where.items()
        ):
            return truth
    return None

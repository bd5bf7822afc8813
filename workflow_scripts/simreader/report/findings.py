"""Sums up an experiment's table of estimates in the sentences and caveats that open a report.

`clauses.py` puts the estimates into words, and `caveats.py` qualifies them.
"""

from collections.abc import Sequence

from simreader.core import Frozen
from simreader.experiments.base.estimates.columns import ESTIMATES, Role
from simreader.experiments.base.estimates.reading import Answer, answers_in
from simreader.experiments.base.findings import Results
from simreader.figures.labels import Look, capitalised
from simreader.report import caveats
from simreader.report.clauses import clauses_of
from simreader.report.competence import competence_warnings, failed_models

_SENTENCES = 4  # the most findings of one experiment that are put into words


class FindingsSummary(Frozen):
    """A summary is what the top of the page says of one experiment."""

    sentences: list[str]
    caveats: list[str]


def findings_of(results: Results) -> FindingsSummary:
    """Return the summary of one experiment's findings."""
    estimates = results.table(ESTIMATES)
    if estimates.empty and not results.fits:
        sentence = "This experiment has no fit. Its figures and tables follow below."
        return FindingsSummary(sentences=[sentence], caveats=[])
    answers = [answer for answer in answers_in(estimates) if answer.role is Role.FINDING]
    stated = answers[:_SENTENCES]

    remarks = list(caveats.about_fits(stated, results))
    remarks += caveats.about_unstated(answers[_SENTENCES:])
    remarks += caveats.about_adjustment(estimates, results)
    remarks += caveats.about_planted(results.experiment.planted or [], estimates)
    warnings = competence_warnings(results, failed_models(results))
    return FindingsSummary(
        sentences=[*warnings, *_sentences(stated, results.look)],
        caveats=list(dict.fromkeys(remarks)),
    )


def _sentences(answers: Sequence[Answer], look: Look) -> list[str]:
    """Return a sentence for each answer. An only answer's last clause gets one of its own."""
    if not answers:
        return ["Nothing could be estimated."]
    sentences = [clauses_of(answer, look) for answer in answers]
    if len(sentences) == 1 and len(sentences[0]) > 1:
        *first_clauses, last_clause = sentences[0]
        sentences = [first_clauses, [last_clause]]
    return [f"{capitalised('; '.join(clauses))}." for clauses in sentences]

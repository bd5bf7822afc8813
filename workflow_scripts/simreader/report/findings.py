"""Sums up an experiment's table of estimates in the sentences and caveats that open a report.

`clauses.py` puts the estimates into words, and `caveats.py` qualifies them.
"""

from collections.abc import Sequence

from simreader.core import Frozen
from simreader.experiments.base.estimates.columns import ESTIMATES, Role
from simreader.experiments.base.estimates.reading import Answer, answers_in
from simreader.experiments.base.findings import Results
from simreader.report import caveats
from simreader.report.clauses import in_words
from simreader.report.competence import competence_warnings, failed_models

# Of one experiment's findings, those with a clear effect are the first to be put into words.
_MOST_FINDINGS = 8
_FEWEST_FINDINGS = 4  # Up to so many, the others are stated too.


class FindingsSummary(Frozen):
    """A summary is what the top of the page says of one experiment.

    Attributes:
        warnings: What must be read before the findings, or in their place.
        questions: Those of the table of estimates that are answered here.
        sentences: For each of them, its one or two sentences.
        caveats: What qualifies them.
    """

    warnings: list[str]
    questions: list[str]
    sentences: list[str]
    caveats: list[str]


def findings_of(results: Results) -> FindingsSummary:
    """Return the summary of one experiment's findings."""
    estimates = results.table(ESTIMATES)
    answers = [answer for answer in answers_in(estimates) if answer.role is Role.FINDING]
    places = _places_to_state(answers)
    stated = [answers[place] for place in places]
    unstated = [answer for place, answer in enumerate(answers) if place not in places]

    warnings = list(competence_warnings(results, failed_models(results)))
    if not stated:
        warnings.append(
            "Nothing could be estimated." if results.fits else "This experiment has no fit."
        )
    remarks = list(caveats.about_fits(stated, results))
    remarks += caveats.about_unstated(unstated)
    remarks += caveats.about_planted(results.experiment.planted or [], estimates)
    return FindingsSummary(
        warnings=warnings,
        questions=[answer.question for answer in stated],
        sentences=[in_words(answer, results.look) for answer in stated],
        caveats=[results.look.with_names(remark) for remark in dict.fromkeys(remarks)],
    )


def _places_to_state(answers: Sequence[Answer]) -> list[int]:
    """Return which findings to state. The first is the main question, whatever its answer."""
    places = range(len(answers))
    wanted = [place for place in places if place == 0 or caveats.has_clear_row(answers[place])]
    others = [place for place in places if place not in wanted]
    return sorted(wanted[:_MOST_FINDINGS] + others[: max(0, _FEWEST_FINDINGS - len(wanted))])

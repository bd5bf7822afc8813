"""Asks a factorial fit for its main effects and interactions, and follows up what it finds."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from simreader.core import Frozen
from simreader.core.prose import listed
from simreader.experiments.base.estimates.columns import Role
from simreader.experiments.base.estimates.verdicts import ALPHA
from simreader.experiments.base.findings import Finding, Results
from simreader.figures.labels import Look, capitalised
from simreader.stats.estimands import Comparison, Estimand
from simreader.stats.saved_fits import SavedFits

from ..wording import Response, at_place, by_response, with_baselines_apart
from .specs import Factor

GROUPS = "people"  # the factor of readers' groups

type _Term = tuple[Factor, ...]  # one factor for a main effect, and several for an interaction


class _Question(Frozen):
    """A question is about one term, either overall or at each level of another factor."""

    term: _Term
    at_each: Factor | None = None
    jointly: bool = False

    @property
    def estimand(self) -> Estimand:
        """Return what the fit is asked."""
        return Estimand(
            comparisons=tuple(comparison_of(factor) for factor in self.term),
            by=(self.at_each.name,) if self.at_each else (),
            jointly=self.jointly,
        )


def comparison_of(factor: Factor) -> Comparison:
    """Return the first of two levels less the second, or else the pairs of more levels."""
    if len(factor.levels) == 2:
        return Comparison(factor.name, weights=tuple(zip(factor.levels, (1, -1), strict=True)))
    return Comparison(factor.name, order=factor.levels)


def factorial_findings(
    results: Results, fit: str, factors: Sequence[Factor], *, of_people: bool
) -> Iterator[Finding]:
    """Yield each main effect and interaction, and then the simple effects behind them.

    A term with a factor of more than two levels gets one F test. A mean over seeds cannot have one,
    and compares the levels in pairs.
    """
    saved = results.saved_fits(fit)
    questions = []
    for term in _all_terms(factors):
        has_many_levels = any(len(factor.levels) > 2 for factor in term)
        questions.append(_Question(term=term, jointly=has_many_levels and not saved.spec.is_pooled))
    tables = saved.estimate([question.estimand for question in questions], where={})
    answers = dict(zip(questions, tables, strict=True))

    for question, rows in answers.items():
        for response in by_response(results, rows, of_people=of_people):
            finding = _finding(results.look, question, response)
            # That one group reads more slowly than another is no effect of the design.
            if [factor.name for factor in question.term] == [GROUPS]:
                finding = replace(finding, role=Role.CONTROL)
            yield from with_baselines_apart(results, finding)
    yield from _follow_up(results, saved, answers, of_people=of_people)


def _all_terms(factors: Sequence[Factor]) -> list[_Term]:
    """Return the main effects and interactions, with those of readers' groups last."""
    terms = [
        term
        for order in range(1, len(factors) + 1)
        for term in itertools.combinations(factors, order)
    ]
    return sorted(terms, key=lambda term: term[-1].name == GROUPS)


def _follow_up(
    results: Results, saved: SavedFits, answers: dict[_Question, pd.DataFrame], *, of_people: bool
) -> Iterator[Finding]:
    """Yield the simple effects of each interaction whose p, before any adjustment, is under .05."""
    columns = [column for column in saved.spec.by if column != "model" or not saved.spec.is_pooled]
    questions_by_fit: dict[tuple[str, ...], dict[_Question, None]] = defaultdict(dict)
    for question, rows in answers.items():
        for _, row in rows[rows["p"].lt(ALPHA) & rows["converged"].eq(True)].iterrows():
            if row.get("region") not in results.experiment.baseline_regions:
                levels = tuple(str(row[column]) for column in columns)
                questions_by_fit[levels] |= dict.fromkeys(_next_questions(question))

    places = [name for name in ("language", "region") if name in columns]
    places = [name for name in places if saved.data[name].nunique() > 1]
    for levels, questions in questions_by_fit.items():
        where = dict(zip(columns, levels, strict=True))
        place = results.look.phrases({name: where[name] for name in places})
        estimands = [question.estimand for question in questions]
        tables = saved.estimate(estimands, {name: [level] for name, level in where.items()})
        for question, rows in zip(questions, tables, strict=True):
            for response in by_response(results, rows, of_people=of_people):
                finding = replace(_finding(results.look, question, response), role=Role.FURTHER)
                yield at_place(finding, place)


def _next_questions(question: _Question) -> list[_Question]:
    """Return the questions that say where a term's effect comes from."""
    term = question.term
    if len(term) == 1:
        return [_Question(term=term)] if question.jointly else []
    held_factors = term[-1:] if term[-1].name == GROUPS else term
    return [
        _Question(term=tuple(factor for factor in term if factor != held), at_each=held)
        for held in held_factors
    ]


def _finding(look: Look, question: _Question, response: Response) -> Finding:
    title = " × ".join(_name(look, factor) for factor in question.term)
    if len(question.term) == 1 and len(question.term[0].levels) == 2:
        title += f" ({' − '.join(_level_names(look, question.term[0]))})"
    if question.at_each:
        title += f" in each {_name(look, question.at_each)}"
    above, below, unclear = _clauses(look, question, response.name)
    return Finding(
        title=f"{capitalised(title)}, in {response.where}",
        unit=response.unit,
        rows=response.rows,
        above=above,
        below=below,
        unclear=unclear,
        of_people=response.of_people,
    )


def _clauses(look: Look, question: _Question, measure: str) -> tuple[str, str, str]:
    """Return the clauses for an estimate above 0, below 0, and neither."""
    term = question.term
    names = listed(_name(look, factor) for factor in term)
    has_two_levels = all(len(factor.levels) == 2 for factor in term)
    if len(term) == 1 and has_two_levels:
        first, second = _level_names(look, term[0])
        return (
            f"{measure} was higher with {first} than with {second}",
            f"{measure} was lower with {first} than with {second}",
            f"{measure} did not clearly differ between {first} and {second}",
        )
    if len(term) == 1:
        unclear = f"{measure} did not clearly differ by {names}"
        if question.jointly:
            return f"{measure} differed by {names}", "", unclear
        return f"{measure} was higher", f"{measure} was lower", unclear

    unclear = f"{names} did not clearly interact in {measure}"
    if question.jointly:
        return f"{names} interacted in {measure}", "", unclear
    if len(term) == 2 and has_two_levels:
        difference = " − ".join(_level_names(look, term[0]))
        first, second = _level_names(look, term[1])
        subject = f"{names} interacted: the difference {difference} in {measure}"
        return (
            f"{subject} was more positive with {first} than with {second}",
            f"{subject} was more negative with {first} than with {second}",
            unclear,
        )
    subject = f"the interaction of {names} in {measure}"
    return f"{subject} was positive", f"{subject} was negative", unclear


def _name(look: Look, factor: Factor) -> str:
    if factor.name == GROUPS:
        return "group"
    return look.study_label(factor.name) or factor.name.replace("_", " ")


def _level_names(look: Look, factor: Factor) -> list[str]:
    return [look.phrase(level, factor.name) for level in factor.levels]

"""Puts the answer to a question about factors into words."""

from simreader.core.prose import listed
from simreader.experiments.base.findings import Finding
from simreader.figures.labels import Look, capitalised

from ..wording import Response
from .questions import GROUPS, Question
from .specs import Factor


def factor_finding(look: Look, question: Question, response: Response) -> Finding:
    """Return the estimates of one question with their title and their clauses."""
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


def _clauses(look: Look, question: Question, measure: str) -> tuple[str, str, str]:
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

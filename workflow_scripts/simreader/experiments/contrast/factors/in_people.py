"""Asks people's fit for the factors' main effects and interactions, and follows those up."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from simreader.experiments.base.estimates.columns import Role
from simreader.experiments.base.estimates.verdicts import ALPHA
from simreader.experiments.base.findings import Finding, Results
from simreader.stats.groups import split_into_groups
from simreader.stats.saved_fits import SavedFits

from ..wording import at_place, by_response, with_baselines_apart
from .questions import GROUPS, Question, main_questions
from .specs import Factor
from .wording import factor_finding


def factors_in_people(
    results: Results, saved: SavedFits, factors: Sequence[Factor]
) -> Iterator[Finding]:
    """Yield each main effect and interaction, and then the simple effects behind them.

    A term with a factor of more than two levels gets one F test.
    """
    questions = [
        replace(question, jointly=any(len(factor.levels) > 2 for factor in question.term))
        for question in main_questions(factors)
    ]
    tables = saved.estimate([question.estimand for question in questions])
    answers = dict(zip(questions, tables, strict=True))
    lone_levels = _lone_levels(saved, factors)
    for question, rows in answers.items():
        for response in by_response(results, _with_levels(rows, lone_levels, saved.spec.by)):
            finding = factor_finding(results.look, question, response)
            # That one group reads more slowly than another is no effect of the design.
            if question.estimand.term == GROUPS:
                finding = replace(finding, role=Role.CONTROL)
            yield from with_baselines_apart(results, finding)
    yield from _follow_up(results, saved, answers, lone_levels)


def _lone_levels(saved: SavedFits, factors: Sequence[Factor]) -> list[dict[str, object]]:
    """Return each fit that has only one level of some factors, as its own levels and those.

    The last words of the longer conditions are such regions, and their effects are no main effects.
    """
    fits = []
    for group in split_into_groups(saved.spec, saved.data):
        lone = {
            factor.name: group.rows[factor.name].iloc[0]
            for factor in factors
            if factor.name not in (*group.levels, *dict(saved.spec.where))
            and group.rows[factor.name].nunique() == 1
        }
        if lone:
            fits.append(group.levels | lone)
    return fits


def _with_levels(
    rows: pd.DataFrame, lone_levels: list[dict[str, object]], by: Sequence[str]
) -> pd.DataFrame:
    """Say in their columns which levels the estimates of such fits are of."""
    rows = rows.copy()
    for levels in lone_levels if len(rows) else []:
        is_of_fit = pd.Series(True, rows.index)
        for column in by:
            is_of_fit &= rows[column].map(str) == str(levels[column])
        for column in [name for name in levels if name not in by]:
            if column not in rows:
                rows.insert(list(rows).index("term"), column, None)
            rows.loc[is_of_fit, column] = str(levels[column])
    return rows


def _follow_up(
    results: Results,
    saved: SavedFits,
    answers: dict[Question, pd.DataFrame],
    lone_levels: list[dict[str, object]],
) -> Iterator[Finding]:
    """Yield the simple effects of each interaction whose p, before any adjustment, is under .05."""
    columns = saved.spec.by
    questions_by_fit: dict[tuple[str, ...], dict[Question, None]] = defaultdict(dict)
    for question, rows in answers.items():
        for _, row in rows[rows["p"].lt(ALPHA) & rows["converged"].eq(True)].iterrows():
            if row.get("region") not in results.experiment.baseline_regions:
                levels = tuple(str(row[column]) for column in columns)
                questions_by_fit[levels] |= dict.fromkeys(question.follow_ups())

    places = [name for name in ("language", "region") if saved.data[name].nunique() > 1]
    for levels, questions in questions_by_fit.items():
        where = dict(zip(columns, levels, strict=True))
        place = results.look.phrases({name: where.get(name, "") for name in places})
        estimands = [question.estimand for question in questions]
        tables = saved.estimate(estimands, {name: [level] for name, level in where.items()})
        for question, rows in zip(questions, tables, strict=True):
            for response in by_response(results, _with_levels(rows, lone_levels, columns)):
                finding = factor_finding(results.look, question, response)
                yield at_place(replace(finding, role=Role.FURTHER), place)

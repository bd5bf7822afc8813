"""The remarks under an experiment's findings, which say what a reader must not take them for."""

import re
from collections.abc import Iterator, Sequence

import pandas as pd

from simreader.core.prose import counted, listed
from simreader.experiments.base.estimates.columns import CLEAR_VERDICTS
from simreader.experiments.base.estimates.planted import applies_to
from simreader.experiments.base.estimates.reading import Answer
from simreader.experiments.base.findings import Results
from simreader.experiments.base.schema import Planted
from simreader.figures.labels import capitalised
from simreader.stats.formula import Formula

_MOST_NOTES = 8  # sentences
_BETWEEN_SENTENCES = re.compile(r"(?<=\.) (?=[A-Z])")
_MOST_QUESTIONS = 6


def about_fits(stated: Sequence[Answer], results: Results) -> Iterator[str]:
    """Yield what went wrong in the main fit, and in the fits behind the stated findings."""
    fit = results.table("fit") if results.has_table("fit") else pd.DataFrame({"term": []})
    failed = fit[fit["term"].isna()]
    if len(failed):
        yield f"{counted(len(failed), 'fit')} could not be made: {failed['message'].iloc[0]}."
    if stated:
        rows = pd.concat([answer.rows for answer in stated])
        if not rows["converged"].all():
            yield "Not every fit converged."
        # Two rows' notes can share some of their sentences.
        notes = rows["note"].dropna().unique()
        sentences = [sentence for note in notes for sentence in _BETWEEN_SENTENCES.split(note)]
        yield from list(dict.fromkeys(sentences))[:_MOST_NOTES]
        if _pools_seeds_without_a_term(fit, results):
            yield (
                "The study's formula has no term for `model`, so it takes chance differences "
                "between seeds for effects. Add `(1 | model)`, or leave the formula to the default."
            )
    if where := results.experiment.fit.where:
        conditions = [
            f"`{column}` is {listed((results.look.name(level, column) for level in levels), 'or')}"
            for column, levels in where.items()
        ]
        yield f"Only the rows where {listed(conditions)} were fitted."


def _pools_seeds_without_a_term(fit: pd.DataFrame, results: Results) -> bool:
    """Say whether a formula is fitted to several seeds at once, with no term for them."""
    if "seeds" in fit or not results.models or results.has_row_for_each_model:
        return False
    for _, row in fit.dropna(subset="term").iterrows():
        if {"model", "seed"} & set(Formula(row["formula"]).columns):
            continue
        seeds = {model.seed for model in results.models_behind(row) if model.is_trained_network}
        if len(seeds) > 1:
            return True
    return False


def has_clear_row(answer: Answer) -> bool:
    """Say whether any estimate of an answer is a clear effect."""
    return bool(answer.rows["verdict"].isin(CLEAR_VERDICTS).any())


def about_unstated(unstated: Sequence[Answer]) -> Iterator[str]:
    """Yield remarks that name the findings for which the summary had no room, if any."""
    if clear := [answer for answer in unstated if has_clear_row(answer)]:
        yield f"This summary leaves out {_questions_of(clear)}. The table of estimates has all."
    if unclear := [answer for answer in unstated if not has_clear_row(answer)]:
        yield f"No clear effect was found for {_questions_of(unclear)}."


def _questions_of(answers: Sequence[Answer]) -> str:
    titles = list(dict.fromkeys(f"“{capitalised(answer.question)}”" for answer in answers))
    if len(titles) > _MOST_QUESTIONS:
        titles = [*titles[:_MOST_QUESTIONS], f"{len(titles) - _MOST_QUESTIONS} more"]
    return listed(titles)


def about_planted(planted: Sequence[Planted], estimates: pd.DataFrame) -> Iterator[str]:
    """Yield how many known answers were recovered, their notes, and those that fit no estimate."""
    rows = estimates.dropna(subset="planted")
    recovered = int(rows["recovered"].sum())
    if len(rows) == 1:
        yield f"The planted effect was {'recovered' if recovered else 'not recovered'}."
    elif len(rows):
        verb = "was" if recovered == 1 else "were"
        yield f"{recovered} of {len(rows)} planted effects {verb} recovered."
    for truth in planted:
        if not any(applies_to(truth, row) for row in rows.to_dict("records")):
            conditions = [f"`{column}` is {level}" for column, level in truth.where.items()]
            where = f" where {listed(conditions)}" if conditions else ""
            yield f"No estimate fits the planted effect{where}."
        elif truth.note:
            yield truth.note

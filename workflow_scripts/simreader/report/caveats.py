"""The remarks under an experiment's findings, which say what a reader must not take them for."""

from collections.abc import Iterator, Sequence

import pandas as pd

from simreader.core.prose import counted, listed
from simreader.experiments.base.estimates.planted import applies_to
from simreader.experiments.base.estimates.reading import Answer
from simreader.experiments.base.findings import Results
from simreader.experiments.base.schema import Planted
from simreader.stats.formula import Formula

_MOST_NOTES = 4


def about_fits(stated: Sequence[Answer], results: Results) -> Iterator[str]:
    """Yield what went wrong in the main fit, and in the fits behind the stated findings."""
    if not results.has_table("fit"):
        return
    fit = results.table("fit")
    failed = fit[fit["term"].isna()]
    if len(failed):
        yield f"{counted(len(failed), 'fit')} could not be made: {failed['message'].iloc[0]}."
    if stated:
        rows = pd.concat([answer.rows for answer in stated])
        if not rows["converged"].all():
            yield "Not every fit converged."
        yield from rows["note"].dropna().unique()[:_MOST_NOTES]
        if _pools_seeds_without_a_term(fit, results):
            yield (
                "The study's formula has no term for `model`, so it takes chance differences "
                "between seeds for effects. Add `(1 | model)`, or leave the formula to the default."
            )
    if where := results.experiment.fit.where:
        conditions = [f"`{column}` is {listed(levels, 'or')}" for column, levels in where.items()]
        yield f"Only the rows where {listed(conditions)} were fitted."


def _pools_seeds_without_a_term(fit: pd.DataFrame, results: Results) -> bool:
    """Say whether a formula is fitted to several seeds at once, with no term for them."""
    if "seeds" in fit or results.has_row_for_each_model:
        return False
    for _, row in fit.dropna(subset="term").iterrows():
        if {"model", "seed"} & set(Formula(row["formula"]).columns):
            continue
        seeds = {model.seed for model in results.models_behind(row) if model.is_trained_network}
        if len(seeds) > 1:
            return True
    return False


def about_unstated(unstated: Sequence[Answer]) -> Iterator[str]:
    """Yield a remark that names the findings for which the summary had no room, if any."""
    if titles := dict.fromkeys(f"“{answer.question}”" for answer in unstated):
        yield f"This summary leaves out {listed(titles)}. The tables below have all."


def about_adjustment(estimates: pd.DataFrame, results: Results) -> Iterator[str]:
    """Yield a remark on how the tests were adjusted, if they were."""
    if estimates["p_adjusted"].isna().all():
        return
    has_baselines = len({model.model_type for model in results.models}) > 1
    families = "one family for each type of model" if has_baselines else "one family"
    yield (
        f"These tests are {families}, adjusted by Holm's method, and an effect is called clear if "
        "its adjusted p is under .05. The intervals are not adjusted."
    )


def about_planted(planted: Sequence[Planted], estimates: pd.DataFrame) -> Iterator[str]:
    """Yield how many known answers were recovered, their notes, and those that fit no estimate."""
    rows = estimates.dropna(subset="planted")
    if len(rows):
        yield (
            f"{int(rows['recovered'].sum())} of {counted(len(rows), 'planted effect')} were "
            "recovered."
        )
    for truth in planted:
        if not any(applies_to(truth, row) for row in rows.to_dict("records")):
            yield f"No estimate fits the planted {truth.where}."
        elif truth.note:
            yield truth.note

"""The remarks under an experiment's findings, which say what a reader must not take them for."""

from collections.abc import Iterator, Sequence

import pandas as pd

from simreader.core.prose import counted, listed
from simreader.experiments.base.findings import Finding, Results
from simreader.experiments.base.schema import Planted
from simreader.figures.labels import capitalised
from simreader.stats.formula import Formula

_MOST_WARNINGS = 3


def about_fits(stated: Sequence[Finding], results: Results) -> Iterator[str]:
    """Yield what went wrong in the main fit, and in the fits behind the stated findings."""
    fit = results.table("fit")
    failed = fit[fit["term"].isna()]
    if len(failed):
        yield f"{counted(len(failed), 'fit')} could not be made: {failed['message'].iloc[0]}."
    if stated:
        rows = pd.concat([finding.rows for finding in stated])
        if not rows["converged"].all():
            yield "Not every fit converged."
        for warning in rows["warning"].dropna().unique()[:_MOST_WARNINGS]:
            yield f"{capitalised(warning)}."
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


def about_unstated(unstated: Sequence[Finding]) -> Iterator[str]:
    """Yield a remark that names the findings for which the summary had no room, if any."""
    if titles := dict.fromkeys(f"“{finding.title}”" for finding in unstated):
        yield f"This summary leaves out {listed(titles)}. The tables below have all."


def about_adjustment(findings: Sequence[Finding], results: Results) -> Iterator[str]:
    """Yield a remark on how the tests were adjusted, if they were."""
    if not any(finding.rows["p_adjusted"].notna().any() for finding in findings):
        return
    has_baselines = len({model.model_type for model in results.models}) > 1
    families = "one family for each type of model" if has_baselines else "one family"
    yield (
        f"These tests are {families}, adjusted by Holm's method, and an effect is called clear if "
        "its adjusted p is under .05. The intervals are not adjusted."
    )


def about_planted(planted: Sequence[Planted], matched: Sequence[Planted]) -> Iterator[str]:
    """Yield the notes on the known answers that fit an estimate, and name those that fit none."""
    for truth in planted:
        if truth in matched and truth.note:
            yield truth.note
    for truth in planted:
        if truth not in matched:
            yield f"No estimate fits the planted {truth.where}."

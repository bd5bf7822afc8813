"""Judges all of an experiment's findings together, as one family of tests."""

import math
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from simreader.core.model_specs import NETWORK, ModelEntry
from simreader.experiments.base.findings import Finding, Premise, Results
from simreader.stats.pooling import holm_adjust

ALPHA = 0.05


def judge_together(findings: Sequence[Finding], results: Results) -> list[Finding]:
    """Return the findings with five more columns in their rows.

    - `is_sound` says that a row has an interval from a fit that converged.
    - `p_adjusted` is its p-value by Holm's method, if its family has several tests.
    - `side` is 1 for a clear effect above the value of no effect, −1 for one below, and else 0.
    - `only_seed` is the seed of a row that rests on just one, and is otherwise empty.
    - `is_testable` says that the finding's premise holds for the row.
    """
    if not findings:
        return []
    tests = pd.concat(
        {position: _unadjusted_tests(finding, results) for position, finding in enumerate(findings)}
    )
    tests["p_adjusted"] = math.nan
    for _, p_values in tests.dropna(subset="p").groupby("family")["p"]:
        if len(p_values) > 1:
            tests.loc[p_values.index, "p_adjusted"] = holm_adjust(p_values)
    tests["side"] = tests["side"].mask(tests["p_adjusted"] >= ALPHA, 0)

    new_columns = tests[["is_sound", "p_adjusted", "side", "only_seed", "is_testable"]]
    judged = []
    for position, finding in enumerate(findings):
        rows = finding.rows.reset_index(drop=True).assign(**new_columns.loc[position])
        judged.append(replace(finding, rows=rows))
    return judged


def _unadjusted_tests(finding: Finding, results: Results) -> pd.DataFrame:
    """Return what each row's own interval says, and the family that its test belongs to."""
    rows = finding.rows.reset_index(drop=True)
    is_sound = rows["converged"].eq(True) & rows["ci_low"].notna()
    tests = pd.DataFrame({"is_sound": is_sound, "p": math.nan})
    tests["is_testable"] = [_premise_holds(finding.premise, row) for _, row in rows.iterrows()]
    is_tested = is_sound & tests["is_testable"]

    no_effect = rows.get("null", 0)
    is_above = rows["ci_low"] > no_effect
    is_below = rows["ci_high"] < no_effect
    tests["side"] = (is_above.astype(int) - is_below.astype(int)).where(is_tested, 0)
    if "p" in rows and not finding.is_control:
        tests["p"] = rows["p"].astype(float).where(is_tested)

    models_by_row = [
        [] if finding.of_people else results.models_behind(row) for _, row in rows.iterrows()
    ]
    tests["family"] = [_family(models) for models in models_by_row]
    tests["only_seed"] = [_only_seed(models) for models in models_by_row]
    return tests


def _premise_holds(premise: Premise | None, row: pd.Series) -> bool:
    if premise is None:
        return True
    estimates = premise.rows
    for column in premise.by:
        if pd.notna(row[column]):
            estimates = estimates[estimates[column] == row[column]]
    return bool((estimates["ci_low"] > 0).any())


def _family(models: list[ModelEntry]) -> str:
    """Return a test's family. Baselines have their own, so that adding one changes no other."""
    model_types = {model.model_type for model in models}
    return model_types.pop() if len(model_types) == 1 else NETWORK


def _only_seed(models: list[ModelEntry]) -> str:
    seeds = {model.seed for model in models}
    if len(seeds) == 1 and all(model.is_trained_network for model in models):
        return str(seeds.pop())
    return ""

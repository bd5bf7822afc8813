"""Judges all of an experiment's findings together, as one family of tests."""

import math
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from simreader.core.model_specs import NETWORK, ModelEntry
from simreader.experiments.base.estimates.columns import CLEAR_VERDICTS, Role, Verdict
from simreader.experiments.base.findings import Finding, Premise, Results
from simreader.stats.pooling import holm_adjust

ALPHA = 0.05
# People's tests are a family of their own, so that adding a model changes nothing said of them.
_PEOPLE = "people"


def judge_together(findings: Sequence[Finding], results: Results) -> list[Finding]:
    """Return the findings with four more columns in their rows.

    They are the `verdict`, the `test_family` that a row is adjusted with if any, its
    `p_adjusted` by Holm's method, and the `adjustment` in words.
    """
    if not findings:
        return []
    tests = pd.concat(
        {position: _unadjusted_tests(finding, results) for position, finding in enumerate(findings)}
    )
    tests["p_adjusted"] = math.nan
    tests["adjustment"] = "none"
    tests.loc[tests["p"].isna(), "test_family"] = ""
    for _, p_values in tests.dropna(subset="p").groupby("test_family")["p"]:
        if len(p_values) > 1:
            tests.loc[p_values.index, "p_adjusted"] = holm_adjust(p_values)
            tests.loc[p_values.index, "adjustment"] = f"Holm, {len(p_values)} tests"
        else:
            tests.loc[p_values.index, "test_family"] = ""
    is_lost = tests["verdict"].isin(CLEAR_VERDICTS) & (tests["p_adjusted"] >= ALPHA)
    tests.loc[is_lost, "verdict"] = Verdict.UNCLEAR

    new_columns = tests.drop(columns="p")
    judged = []
    for position, finding in enumerate(findings):
        rows = finding.rows.reset_index(drop=True).assign(**new_columns.loc[position])
        judged.append(replace(finding, rows=rows))
    return judged


def _unadjusted_tests(finding: Finding, results: Results) -> pd.DataFrame:
    """Return what each row's own interval says, and the p-value and family of a tested one."""
    tests = []
    for _, row in finding.rows.iterrows():
        verdict = _verdict(row, finding.premise)
        is_tested = verdict in (*CLEAR_VERDICTS, Verdict.UNCLEAR) and finding.role is Role.FINDING
        family = _PEOPLE if finding.of_people else _family(results.models_behind(row))
        p = float(row.get("p", math.nan)) if is_tested else math.nan
        tests.append({"verdict": verdict, "p": p, "test_family": family})
    return pd.DataFrame(tests)


def _verdict(row: pd.Series, premise: Premise | None) -> Verdict:
    is_joint_test = pd.notna(row.get("f"))
    if not _premise_holds(premise, row):
        return Verdict.NOT_TESTABLE
    if not row["converged"] or (pd.isna(row["ci_low"]) and not is_joint_test):
        return Verdict.UNSOUND
    if is_joint_test:
        return Verdict.CLEAR if row["p"] < ALPHA else Verdict.UNCLEAR
    no_effect = row.get("null", 0)
    if row["ci_low"] > no_effect:
        return Verdict.ABOVE
    if row["ci_high"] < no_effect:
        return Verdict.BELOW
    return Verdict.UNCLEAR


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

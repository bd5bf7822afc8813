"""Sets the effects that were built into generated data beside their estimates."""

from collections.abc import Mapping, Sequence
from typing import Any

from simreader.core.prose import as_text
from simreader.experiments.base.estimates.columns import Verdict
from simreader.experiments.base.schema import Planted


def planted_for(
    row: Mapping[str, Any], planted: Sequence[Planted], compares_groups: bool = False
) -> Planted | None:
    """Return the known answer for one estimate, which is the last in the study that fits it."""
    for truth in reversed(planted):
        if compares_groups and not {"term", "question"} & set(truth.where):
            continue
        if applies_to(truth, row):
            return truth
    return None


def applies_to(truth: Planted, row: Mapping[str, Any]) -> bool:
    """Say whether a row has all the values that a planted effect names."""
    return all(
        as_text(row.get(column)).casefold() == level.casefold()
        for column, level in truth.where.items()
    )


def is_recovered(truth: Planted, row: Mapping[str, Any]) -> bool:
    """Say whether the verdict has the planted sign, and the interval holds any planted size."""
    if isinstance(truth.value, str):
        sign = 1 if truth.value == "positive" else -1
    elif not row["ci_low"] - truth.within <= truth.value <= row["ci_high"] + truth.within:
        return False
    else:
        sign = (truth.value > row["null"]) - (truth.value < row["null"])
    verdict_of_sign = {1: Verdict.ABOVE, 0: Verdict.UNCLEAR, -1: Verdict.BELOW}
    return bool(row["verdict"] == verdict_of_sign[sign])

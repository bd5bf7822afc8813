"""Verify the training update on this card and project the study's hours, for `check --gpu`."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from simreader.core import Frozen, SimreaderError
from simreader.core.specs import ComputeSpec
from simreader.models.device import choose_device, device_name
from simreader.planning.cost import flop_per_token
from simreader.planning.plan import Job, Plan
from simreader.runner.freshness import has_model
from simreader.runner.plan_study import plan_study
from simreader.training import step_options
from simreader.training.select_step import rank_step_options, step_case, verify_in_subprocess
from simreader.training.step_options import StepCase, StepOptions
from simreader.training.verify_step import Verification

_DEFAULTS = ComputeSpec()
_IN_FLOAT32 = ComputeSpec(mixed_precision=False)


class _Family(Frozen):
    """A family holds the jobs whose models differ only in their sizes and vocabularies."""

    jobs: list[Job]
    extremes: list[StepCase]  # the smallest and the largest, which may be one


def check_gpu(path: Path) -> Iterator[str]:
    """Yield the findings a paragraph at a time.

    Each architecture is verified at its smallest and its largest size in the study.
    """
    plan = plan_study(path)
    device = choose_device("cpu" if plan.compute.device == "cpu" else "cuda")
    torch.set_num_threads(plan.threads or 1)
    families = _families_of(plan)
    if not families:
        raise SimreaderError(f"{path} trains no model, so there is no step to check.")
    yield f"Proving the training step on {device_name(device)}, with PyTorch {torch.__version__}."

    cases = [case for family in families for case in family.extremes]
    results = _verify(cases, plan.compute, device)
    taken: dict[StepCase, StepOptions] = {}
    for case in cases:
        allowed = step_options.allowed_step_options(case, plan.compute, device)
        if passed := rank_step_options({options: results[case, options] for options in allowed}):
            taken[case] = passed[0]
    rows = [
        _row(case, options, result, is_taken=options == taken.get(case))
        for (case, options), result in results.items()
    ]
    yield pd.DataFrame(rows).fillna("").to_string(index=False)

    if failed := [_name_of(case) for case in cases if case not in taken]:
        raise SimreaderError(f"No form that the study allows passed for: {', '.join(failed)}.")
    seconds = {case: results[case, options].seconds for case, options in taken.items()}
    yield _describe_hours(families, seconds)


def _families_of(plan: Plan) -> list[_Family]:
    jobs_by_family: dict[StepCase, list[Job]] = defaultdict(list)
    for job in plan.of_step("train", "trial"):
        case = _case_of_job(job)
        without_size = replace(case, shape=replace(case.shape, size=0), words=0)
        jobs_by_family[without_size].append(job)

    families = []
    for jobs in jobs_by_family.values():
        cases = [_case_of_job(job) for job in jobs]
        smallest = min(cases, key=_flop_of)
        largest = max(cases, key=_flop_of)
        extremes = [smallest] if smallest == largest else [smallest, largest]
        families.append(_Family(jobs=jobs, extremes=extremes))
    return families


def _verify(
    cases: list[StepCase], compute: ComputeSpec, device: torch.device
) -> dict[tuple[StepCase, StepOptions], Verification]:
    """Try each case with all the options that the card allows, and any that the study asks for."""
    attempts: list[tuple[StepCase, StepOptions]] = []
    for case in cases:
        for settings in (_IN_FLOAT32, _DEFAULTS, compute):
            allowed = step_options.allowed_step_options(case, settings, device)
            attempts += [(case, options) for options in allowed if (case, options) not in attempts]
    return dict(zip(attempts, verify_in_subprocess(attempts, device), strict=True))


def _describe_hours(families: list[_Family], seconds_an_update: Mapping[StepCase, float]) -> str:
    hours = 0.0
    models = 0
    for family in families:
        measured_flop = [_flop_of(case) for case in family.extremes]
        measured_seconds = [seconds_an_update[case] for case in family.extremes]
        for job in family.jobs:
            if not has_model(job):
                seconds = np.interp(_flop_of(_case_of_job(job)), measured_flop, measured_seconds)
                hours += job.cost.steps * seconds / 3600
                models += 1
    return (
        f"The models that are still to train ({models}) would take about {hours:.3g} hours here, "
        "one at a time. Sizes between those above are interpolated."
    )


def _row(
    case: StepCase, options: StepOptions, result: Verification, is_taken: bool
) -> dict[str, str]:
    row = {"model": _name_of(case), "form": options.name}
    if result.fault:
        blanks = {"off by": "", "repeats": "", "ms a step": ""}
        return row | blanks | {"verdict": f"rejected: {result.fault}"}
    return row | {
        "off by": f"{result.error:.0e}",
        "repeats": "yes" if result.repeats else "no",
        "ms a step": f"{1000 * result.seconds:.3g}",
        "verdict": "taken" if is_taken else "passed",
    }


def _case_of_job(job: Job) -> StepCase:
    return step_case(job.spec, job.cost.words)


def _flop_of(case: StepCase) -> int:
    return flop_per_token(case.shape, case.words)


def _name_of(case: StepCase) -> str:
    return f"{case.shape.type} {case.shape.layers} x {case.shape.size}"

"""`simreader check --gpu`: proves the step on this card, and projects the study's hours."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from simreader.core import SimreaderError
from simreader.core.specs import Compute
from simreader.models.device import choose_device, device_name
from simreader.planning.cost import flop_a_token
from simreader.planning.plan import Job
from simreader.runner.freshness import has_model
from simreader.runner.plan_study import plan_study
from simreader.runner.step import spec_of
from simreader.training import step_options as forms
from simreader.training.select_step import case_of, prove_apart, ranked
from simreader.training.step_options import Form
from simreader.training.verify_step import Case, Proof

_EVERY_FORM = Compute()


def check_gpu(path: Path) -> Iterator[str]:
    """Each architecture is proved at its smallest and its largest size in the study."""
    plan = plan_study(path)
    device = choose_device("cpu" if plan.compute.device == "cpu" else "cuda")
    torch.set_num_threads(plan.threads or 1)
    families = defaultdict[Case, list[tuple[Case, Job]]](list)
    for job in plan.of_step("train", "trial"):
        case = case_of(spec_of(job), job.cost["words"])
        families[replace(case, shape=replace(case.shape, size=0), words=0)].append((case, job))
    if not families:
        raise SimreaderError(f"{path} trains no model, so there is no step to check.")
    yield f"Proving the training step on {device_name(device)}, with PyTorch {torch.__version__}."

    def allowed(case: Case, compute: Compute) -> list[Form]:
        return forms.allowed_forms(device, case.shape, case.schedule, compute)

    ends = {
        family: list(dict.fromkeys(end((c for c, _ in jobs), key=_flop) for end in (min, max)))
        for family, jobs in families.items()
    }
    tasks = [
        (case, form)
        for cases in ends.values()
        for case in cases
        for form in dict.fromkeys([*allowed(case, _EVERY_FORM), *allowed(case, plan.compute)])
    ]
    proofs = dict(zip(tasks, prove_apart(tasks, device), strict=True))
    taken = {
        case: next(iter(ranked({f: proofs[case, f] for f in allowed(case, plan.compute)})), None)
        for case, _ in tasks
    }
    rows = [_row(case, form, proof, form == taken[case]) for (case, form), proof in proofs.items()]
    yield pd.DataFrame(rows).fillna("").to_string(index=False)
    seconds = {case: proofs[case, form].seconds for case, form in taken.items() if form}
    if lost := [_name(case) for case in taken if case not in seconds]:
        raise SimreaderError(f"No form that the study allows passed for: {', '.join(lost)}.")
    hours, due = 0.0, 0
    for family, jobs in families.items():
        known = [_flop(case) for case in ends[family]], [seconds[case] for case in ends[family]]
        for case, job in (each for each in jobs if not has_model(each[1])):
            hours, due = hours + job.cost["steps"] * np.interp(_flop(case), *known) / 3600, due + 1
    yield (
        f"The models that are still to train ({due}) would take about {hours:.3g} hours here, "
        "one at a time. Sizes between those above are interpolated."
    )


def _flop(case: Case) -> int:
    return flop_a_token(case.shape, case.words)


def _name(case: Case) -> str:
    return f"{case.shape.type} {case.shape.layers} x {case.shape.size}"


def _row(case: Case, form: Form, proof: Proof, is_taken: bool) -> dict[str, str]:
    measured = {
        "off by": f"{proof.error:.0e}",
        "repeats": "yes" if proof.repeats else "no",
        "ms a step": f"{1000 * proof.seconds:.3g}",
    }
    verdict = f"rejected: {proof.fault}" if proof.fault else "taken" if is_taken else "passed"
    shown = dict.fromkeys(measured, "") if proof.fault else measured
    return {"model": _name(case), "form": form.name, **shown, "verdict": verdict}

"""Chooses the form of the step for a card and a shape, by proving each one there."""

import logging
import multiprocessing
from collections.abc import Iterator, Sequence
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path

import torch

from simreader.core import RESULTS, SimreaderError, read_json, write_json
from simreader.core.files import is_whole
from simreader.core.hashing import digest, slug
from simreader.core.model_specs import Training
from simreader.core.specs import Compute, code_files
from simreader.models.device import choose_device, device_name
from simreader.training import step_options as forms
from simreader.training.step_options import Form
from simreader.training.verify_step import Case, Proof, prove

ANSWERS = RESULTS / ".forms"
SECONDS_A_PROOF = 600.0

log = logging.getLogger(__name__)


def case_of(spec: Training, words: int) -> Case:
    same = replace(spec.schedule, learning_rate=None, epochs=1, patience=1, decay=1, keep="best")
    return Case(spec.shape, same, words)


def usable_forms(case: Case, compute: Compute, device: torch.device) -> list[Form]:
    """The best first. This comes before the job takes its card, which may admit one process."""
    allowed = forms.allowed_forms(device, case.shape, case.schedule, compute)
    if device.type == "cpu" and len(allowed) == 1:
        return allowed
    path, proofs = _kept_proofs(case, allowed, device)
    for form, proof in proofs.items():
        if proof.fault:
            message = "The step in %s fails on %s: %s. To try it again, delete %s."
            log.warning(message, form.name, device_name(device), proof.fault, path)
    if usable := ranked(proofs):
        if not proofs[usable[0]].repeats:
            log.warning(
                "On %s, two runs of one model differ in their last bits.", device_name(device)
            )
        return usable
    if (compute.mixed_precision, compute.fused_loss, compute.cuda_graphs) == (None, None, None):
        raise SimreaderError(
            f"No form of the training step passed its check on {device_name(device)}. In "
            f"{allowed[0].name}, {proofs[allowed[0]].fault}. To train all the same, set "
            "`mixed_precision: false` under `compute`."
        )
    log.warning("Training takes %s all the same, since the study asks for it.", allowed[0].name)
    return allowed[:1]


def ranked(proofs: dict[Form, Proof]) -> list[Form]:
    """Those that passed. One that repeats exactly comes before a faster one that does not."""
    passed = (form for form, proof in proofs.items() if not proof.fault)
    return sorted(passed, key=lambda form: (not proofs[form].repeats, proofs[form].seconds))


def _kept_proofs(
    case: Case, allowed: list[Form], device: torch.device
) -> tuple[Path, dict[Form, Proof]]:
    package, card = Path(__file__).parents[1], device_name(device)
    code = code_files(*sorted([*package.glob("models/**/*.py"), *package.glob("training/**/*.py")]))
    key = digest([card, str(torch.__version__), code, case, [form.name for form in allowed]])
    path = ANSWERS / f"{slug(card, case.shape.type, case.shape.size)}-{key}.json"
    if not is_whole(path):
        proofs = list(prove_apart([(case, form) for form in allowed], device))
        if all(proof.fault for proof in proofs):  # the card may only be full, so nothing is kept
            return path, dict(zip(allowed, proofs, strict=True))
        if not is_whole(path):  # or another job was quicker, and all are to take the same
            write_json(path, {f.name: vars(p) for f, p in zip(allowed, proofs, strict=True)})
    kept = read_json(path)
    return path, {form: Proof(**kept[form.name]) for form in allowed}


def prove_apart(tasks: Sequence[tuple[Case, Form]], device: torch.device) -> Iterator[Proof]:
    """In another process, which is replaced after a fault, since one of CUDA's is lasting."""
    context, done = multiprocessing.get_context("spawn"), 0
    while done < len(tasks):
        ours, theirs = context.Pipe(duplex=False)
        arguments = tasks[done:], device.type, torch.get_num_threads(), theirs
        worker = context.Process(target=_prove_all, args=arguments)
        worker.start()
        theirs.close()
        try:
            proof = Proof()
            while done < len(tasks) and not proof.fault:
                try:
                    proof = ours.recv() if ours.poll(SECONDS_A_PROOF) else Proof("it hung")
                except EOFError:
                    worker.join()
                    proof = Proof(f"it crashed with status {worker.exitcode}")
                done += 1
                yield proof
        finally:
            worker.kill()
            worker.join()
            ours.close()


def _prove_all(
    tasks: Sequence[tuple[Case, Form]], device: str, threads: int, answers: Connection
) -> None:
    torch.set_num_threads(threads)
    for case, form in tasks:
        try:
            proof = prove(case, form, choose_device(device))
        except Exception as error:
            proof = Proof(f"{type(error).__name__}: {' '.join(str(error).split())[:300]}")
        answers.send(proof)
        if proof.fault:
            return

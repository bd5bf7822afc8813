"""Chooses the step options for a card and a shape, by verifying each set of them there."""

import logging
import multiprocessing
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path

import torch

from simreader.core import RESULTS, SimreaderError, read_json, write_json
from simreader.core.files import is_whole
from simreader.core.hashing import digest, slug
from simreader.core.model_specs import TrainingSpec
from simreader.core.specs import ComputeSpec, code_files
from simreader.models.device import choose_device, device_name
from simreader.training import step_options
from simreader.training.step_options import StepCase, StepOptions
from simreader.training.verify_step import Verification, verify_step

CACHE_FOLDER = RESULTS / ".forms"
TIMEOUT_SECONDS = 600.0  # for the verification of one set of options

log = logging.getLogger(__name__)


def step_case(spec: TrainingSpec, vocabulary_size: int) -> StepCase:
    """Return what of a model's settings bears on its step, so that like models share a choice."""
    schedule = replace(
        spec.schedule, learning_rate=None, epochs=1, patience=1, decay=1, keep="best"
    )
    return StepCase(shape=spec.shape, schedule=schedule, words=vocabulary_size)


def usable_step_options(
    case: StepCase, compute: ComputeSpec, device: torch.device
) -> list[StepOptions]:
    """Return the options with which the step is right on this device, with the best first.

    Call this before the job takes its card, which may admit only one process.
    """
    allowed = step_options.allowed_step_options(case, compute, device)
    if device.type == "cpu" and len(allowed) == 1:
        if compute.mixed_precision is None and allowed[0].mixed_precision:
            return [*allowed, StepOptions()]  # so that a model begun in float32 goes on in it
        return allowed
    results = _verify_or_recall(case, allowed, device)
    card = device_name(device)
    for options, result in results.items():
        if result.fault:
            advice = "The next job will try it again."
            if result.is_conclusive:
                advice = f"To try it again, delete {_cache_path(case, options, device)}."
            log.warning(
                "The step in %s fails on %s: %s. %s", options.name, card, result.fault, advice
            )
    if usable := rank_step_options(results):
        if not results[usable[0]].repeats:
            log.warning("On %s, two runs of one model differ in their last bits.", card)
        return usable

    simplest = allowed[0]
    if compute.mixed_precision is None:
        raise SimreaderError(
            f"No form of the training step passed its check on {card}. In "
            f"{simplest.name}, {results[simplest].fault}. To train all the same, set "
            "`mixed_precision: false` under `compute`."
        )
    log.warning("Training takes %s all the same, since the study asks for it.", simplest.name)
    return [simplest]


def rank_step_options(results: dict[StepOptions, Verification]) -> list[StepOptions]:
    """Return the options that passed, with the best first. Their speed has no say.

    Those that repeat exactly come first, and otherwise the later in `allowed_step_options`.
    """
    passed = [options for options in reversed(results) if not results[options].fault]
    return sorted(passed, key=lambda options: not results[options].repeats)


def _cache_path(case: StepCase, options: StepOptions, device: torch.device) -> Path:
    """Return the file for one result, whose name changes with the card, torch and our code."""
    package = Path(__file__).parents[1]
    sources = sorted([*package.glob("models/**/*.py"), *package.glob("training/**/*.py")])
    card = device_name(device)
    key = digest([card, str(torch.__version__), code_files(*sources), case, options.name])
    return CACHE_FOLDER / f"{slug(card, case.shape.type, case.shape.size)}-{key}.json"


def _verify_or_recall(
    case: StepCase, allowed: list[StepOptions], device: torch.device
) -> dict[StepOptions, Verification]:
    """Verify the options that have no stored result, and store the results that are conclusive."""
    paths = {options: _cache_path(case, options, device) for options in allowed}
    tasks = [(case, options) for options in allowed if not is_whole(paths[options])]
    new_results = {}
    if tasks:
        for (_, options), result in zip(tasks, verify_in_subprocess(tasks, device), strict=True):
            new_results[options] = result
            # Another job may have been quicker, and then all are to take its result.
            if result.is_conclusive and not is_whole(paths[options]):
                write_json(paths[options], {"result": asdict(result)})
    results = {}
    for options, path in paths.items():
        if is_whole(path):
            results[options] = Verification(**read_json(path)["result"])
        else:
            results[options] = new_results[options]
    return results


def verify_in_subprocess(
    tasks: Sequence[tuple[StepCase, StepOptions]], device: torch.device
) -> Iterator[Verification]:
    """Verify each task in another process, and yield the results in order.

    The process is replaced after a fault, since one of CUDA's lasts as long as its process.
    """
    context = multiprocessing.get_context("spawn")
    done = 0
    while done < len(tasks):
        receiver, sender = context.Pipe(duplex=False)
        worker = context.Process(
            target=_verify_until_fault,
            args=(tasks[done:], device.type, torch.get_num_threads(), sender),
        )
        worker.start()
        sender.close()  # so that the pipe ends when the worker does
        try:
            while done < len(tasks):
                result = _receive_result(receiver, worker)
                done += 1
                yield result
                if result.fault:
                    break
        finally:
            worker.kill()
            worker.join()
            receiver.close()


def _receive_result(receiver: Connection, worker: BaseProcess) -> Verification:
    try:
        if not receiver.poll(TIMEOUT_SECONDS):
            return _inconclusive("it hung")
        return receiver.recv()
    except EOFError:
        worker.join()
        return _inconclusive(f"it crashed with status {worker.exitcode}")


def _inconclusive(fault: str) -> Verification:
    """Return the result of a check that did not end, as for lack of memory or of a compiler."""
    return Verification(fault=fault, is_conclusive=False)


def _verify_until_fault(
    tasks: Sequence[tuple[StepCase, StepOptions]],
    device_type: str,
    threads: int,
    sender: Connection,
) -> None:
    """Do the worker's part: verify the tasks and send each result."""
    torch.set_num_threads(threads)
    for case, options in tasks:
        try:
            result = verify_step(case, options, choose_device(device_type))
        except Exception as error:
            on_one_line = " ".join(str(error).split())
            result = _inconclusive(f"{type(error).__name__}: {on_one_line[:300]}")
        sender.send(result)
        if result.fault:
            return

"""Signs of life: a small file that each job and each run keeps renewing, and removes as it ends.

A lock would say the same, but only to one who tries to take it, and so could turn a run away.
"""

import json
import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

import psutil

from simreader.core import RESULTS, Frozen
from simreader.core.hashing import digest
from simreader.planning.plan import Job
from simreader.runner.job_log import is_watched
from simreader.training.status import Reading, reading

PULSES = RESULTS / ".pulses"
SILENCE = 60  # seconds, after which a process counts as dead


class Pulse(Frozen):
    subject: str
    host: str
    process: int
    time: float  # not the file's date, which copying renews
    training: Reading | None

    def is_alive(self) -> bool:
        if abs(time.time() - self.time) > SILENCE:
            return False
        if self.host != socket.gethostname():
            return True
        try:
            return bool(psutil.Process(self.process).status() != psutil.STATUS_ZOMBIE)
        except psutil.NoSuchProcess:
            return False


def subject_of(job: Job) -> str:
    """Unlike its id, this tells two studies' tables apart."""
    return job.outputs[0]


def run_of(study: str) -> str:
    return f"run {study}"


def read_pulses() -> dict[str, Pulse]:
    """By subject. Those of killed processes stay until their subject is started again."""
    pulses = {}
    for path in PULSES.glob("*.json"):
        with suppress(OSError, ValueError):  # its job has just ended, or lost power as it wrote
            fields = json.loads(path.read_bytes())
            fields["training"] = fields["training"] and Reading(**fields["training"])
            pulses[fields["subject"]] = Pulse(**fields)
    return pulses


@contextmanager
def beating(subject: str) -> Iterator[None]:
    path, has_ended = PULSES / f"{digest(subject, 16)}.json", threading.Event()
    pause = 0.5 if is_watched() else 5  # a cluster's shared disk is spared

    def beat() -> None:
        _write(path, subject)
        while not has_ended.wait(pause):
            _write(path, subject)

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        has_ended.set()
        thread.join()
        path.unlink(missing_ok=True)


def _write(path: Path, subject: str) -> None:
    pulse = Pulse(subject, socket.gethostname(), os.getpid(), time.time(), reading())
    with suppress(OSError):  # a full disk is for the job itself to report
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".next").write_text(json.dumps(asdict(pulse)))
        path.with_suffix(".next").replace(path)

"""Each job and each run keeps renewing a small file, its heartbeat, and removes it as it ends.

A lock would say the same, but only to one who tries to take it, and so could turn a run away.
"""

import json
import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

import psutil

from simreader.core import RESULTS, Frozen
from simreader.core.hashing import digest
from simreader.planning.plan import Job
from simreader.runner.job_log import is_watched
from simreader.training.status import TrainingStatus, current_status

_FOLDER = RESULTS / ".pulses"
_SECONDS_UNTIL_DEAD = 60
_SECONDS_BETWEEN_WATCHED_BEATS = 0.5
_SECONDS_BETWEEN_BEATS = 5  # This spares a cluster's shared disk.


class Heartbeat(Frozen):
    """A heartbeat says which process is at work on a job or a run, and how far it has come."""

    subject: str  # from `subject_of_job` or `subject_of_run`
    host: str
    process: int
    time: float  # not the file's date, which copying renews
    training: TrainingStatus | None
    is_run: bool = False

    def is_alive(self) -> bool:
        """Say whether the beat is recent, and its process exists as far as we can see."""
        if abs(time.time() - self.time) > _SECONDS_UNTIL_DEAD:
            return False
        if self.host != socket.gethostname():
            return True
        try:
            return bool(psutil.Process(self.process).status() != psutil.STATUS_ZOMBIE)
        except psutil.NoSuchProcess:
            return False


def subject_of_job(job: Job) -> str:
    """Return the name of a job's heartbeat. Unlike its id, this tells two studies' tables apart."""
    return job.outputs[0]


def subject_of_run(study: str) -> str:
    """Return the name of the heartbeat of a whole run of this study."""
    return f"run {study}"


def job_heartbeat(job: Job) -> AbstractContextManager[None]:
    """Return a context in which this process shows that it is at work on a job."""
    return _heartbeat(subject_of_job(job), is_run=False)


def run_heartbeat(study: str) -> AbstractContextManager[None]:
    """Return a context in which this process shows that it is running a study."""
    return _heartbeat(subject_of_run(study), is_run=True)


def read_heartbeats() -> dict[str, Heartbeat]:
    """Return the heartbeats by subject. A killed process's stays until its subject starts again."""
    heartbeats = {}
    for path in _FOLDER.glob("*.json"):
        # The job may have just ended, or have lost power as it wrote.
        with suppress(OSError, ValueError):
            fields = json.loads(path.read_bytes())
            if fields["training"]:
                fields["training"] = TrainingStatus(**fields["training"])
            heartbeats[fields["subject"]] = Heartbeat(**fields)
    return heartbeats


@contextmanager
def _heartbeat(subject: str, is_run: bool) -> Iterator[None]:
    path = _FOLDER / f"{digest(subject, 16)}.json"
    pause = _SECONDS_BETWEEN_WATCHED_BEATS if is_watched() else _SECONDS_BETWEEN_BEATS
    has_ended = threading.Event()

    def keep_beating() -> None:
        _write_heartbeat(path, subject, is_run)
        while not has_ended.wait(pause):
            _write_heartbeat(path, subject, is_run)

    thread = threading.Thread(target=keep_beating, daemon=True)
    thread.start()
    try:
        yield
    finally:
        has_ended.set()
        thread.join()
        path.unlink(missing_ok=True)


def _write_heartbeat(path: Path, subject: str, is_run: bool) -> None:
    heartbeat = Heartbeat(
        subject=subject,
        host=socket.gethostname(),
        process=os.getpid(),
        time=time.time(),
        training=current_status(),
        is_run=is_run,
    )
    scratch = path.with_suffix(".next")
    with suppress(OSError):  # A full disk is for the job itself to report.
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch.write_text(json.dumps(asdict(heartbeat)))
        scratch.replace(path)

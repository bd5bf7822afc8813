"""Ask Slurm about this user's jobs, and put what it says of them into words."""

import subprocess
from pathlib import Path

from simreader.core import Frozen

_SECONDS_FOR_AN_ANSWER = 60
_ENDINGS = {
    "COMPLETED": "has ended",
    "CANCELLED": "was cancelled, and so is not tried again",
    "TIMEOUT": "ran out of time",
    "OUT_OF_MEMORY": "ran out of memory",
    "PREEMPTED": "was pre-empted",
    "NODE_FAIL": "was lost with its node",
    "BOOT_FAIL": "could not start its node",
    "DEADLINE": "missed its deadline",
    "FAILED": "failed",
}


class SlurmJob(Frozen):
    """Slurm knows this much of a job that is waiting or running, or has only just ended."""

    id: str
    state: str
    folder: Path
    comment: str  # which names the rule or the group, and the wildcards

    @property
    def has_ended(self) -> bool:
        """Say whether the job has left the queue for good."""
        return self.state in _ENDINGS


def read_queue() -> dict[str, SlurmJob] | None:
    """Return this user's jobs by their ids, or None if Slurm does not answer."""
    columns = "--format=%i\t%T\t%Z\t%k"
    command = ["squeue", "--me", "--all", "--states=all", "--noheader", columns]
    try:
        answer = subprocess.run(
            command, capture_output=True, timeout=_SECONDS_FOR_AN_ANSWER, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return None
    jobs = {}
    for line in answer.stdout.decode(errors="replace").splitlines():
        # Another job of the user's can have anything in its comment, even a line break.
        match line.split("\t", 3):
            case [job_id, state, folder, comment]:
                jobs[job_id] = SlurmJob(
                    id=job_id, state=state, folder=Path(folder), comment=comment
                )
    return jobs


def describe_ending(job_id: str, state: str) -> str:
    """Return a sentence that says how a job of Slurm's has ended."""
    return f"Slurm's job {job_id} {_ENDINGS.get(state, f'ended as {state}')}."

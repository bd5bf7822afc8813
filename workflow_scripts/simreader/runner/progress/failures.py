"""Why a job failed, in few enough lines to stay on the screen."""

import re
import signal
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from simreader.core import Frozen
from simreader.runner.job_log import end_of, entries
from simreader.runner.progress.screen import plain

_LINES = 3  # of one cause
_ROOM = 7  # for all of them, which with a run's last lines makes ten


class Failure(Frozen):
    job: str
    cause: tuple[str, ...]
    log: Path | None

    @property
    def headline(self) -> str:
        return plain(f"{self.job} failed: {' '.join(each.strip() for each in self.cause)}")


def logged_error(log: Path) -> tuple[str, ...]:
    """What a step of ours gave as its cause. Of a traceback, the exception alone."""
    text = "".join(entries(log, "ERROR")[-1:])
    text = re.sub(r"(?s)Traceback \(most recent.*\n  File [^\n]*\n(?: [^\n]*\n)*", "", text)
    return tuple(text.splitlines()[:_LINES])


def last_lines(lines: Iterable[str]) -> list[str]:
    return [line for line in lines if line.strip()][-_LINES:]


def last_logged(logs: Sequence[Path]) -> list[str]:
    return next(filter(None, (last_lines(end_of(log).splitlines()) for log in logs)), [])


def ending_of(status: int) -> str:
    """An exit status in words. A shell reports a signal as 128 more than its number."""
    number = -status if status < 0 else status - 128
    if number == signal.SIGKILL:
        return "It was killed. Is memory short?"
    if number in set(signal.Signals):
        return f"It was ended by {signal.Signals(number).name}."
    return f"Its command ended with status {status}."


def described(failures: Iterable[Failure], room: int | None = _ROOM) -> list[str]:
    """Each cause once, however many jobs it has stopped."""
    by_cause = defaultdict(list)
    for failure in failures:
        by_cause[failure.cause].append(failure)
    blocks = []
    for (cause, *more), (first, *others) in by_cause.items():
        jobs = first.job + f" and {len(others)} more" * bool(others)
        lines = [f"simreader: {jobs} failed: {cause}", *(f"  {each}" for each in more)]
        blocks.append(lines + [f"  Its log: {first.log}"] * bool(first.log))
    if room is None or sum(map(len, blocks)) <= room:
        return [line for block in blocks for line in block]
    return [f"simreader: {same[0].headline}{_others(same)}" for same in by_cause.values()]


def _others(same: list[Failure]) -> str:
    return f" (So did {len(same) - 1} more.)" * (len(same) > 1)

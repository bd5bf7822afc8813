"""Say why a job failed, in few enough lines to stay on the screen."""

import re
import signal
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from simreader.core import Frozen
from simreader.runner.job_log import logged_messages, read_end_of_log

_LINES_OF_A_CAUSE = 3
_LINES_OF_ALL_CAUSES = 7  # which with a run's last lines makes ten
_TRACEBACK = re.compile(r"Traceback \(most recent.*\n  File [^\n]*\n(?: [^\n]*\n)*", re.DOTALL)
_CONTROL_CODES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f]")


class Failure(Frozen):
    """A failure names a job, the lines of its cause, and the log that says more."""

    job: str
    cause: tuple[str, ...]
    log: Path | None

    @property
    def headline(self) -> str:
        """Return the job and the whole cause on one line."""
        cause = " ".join(line.strip() for line in self.cause)
        return without_control_codes(f"{self.job} failed: {cause}")


def without_control_codes(text: str) -> str:
    """Remove the codes by which a program colours its output or moves the cursor."""
    return _CONTROL_CODES.sub("", text)


def logged_error(log: Path) -> tuple[str, ...]:
    """Return the cause that one of our jobs logged. Of a traceback, only the exception is kept."""
    errors = logged_messages(log, "ERROR")
    if not errors:
        return ()
    lines = _TRACEBACK.sub("", errors[-1]).splitlines()
    return tuple(lines[:_LINES_OF_A_CAUSE])


def last_lines(lines: Iterable[str]) -> list[str]:
    """Return as many of the last lines that are not blank as a cause may have."""
    return [line for line in lines if line.strip()][-_LINES_OF_A_CAUSE:]


def last_lines_of_logs(logs: Iterable[Path]) -> list[str]:
    """Return the last lines of the first of a custom rule's logs that has any."""
    for log in logs:
        if lines := last_lines(read_end_of_log(log).splitlines()):
            return lines
    return []


def describe_exit_status(status: int) -> str:
    """Put an exit status into words."""
    # Python reports a signal as minus its number, and a shell as 128 more than its number.
    number = -status if status < 0 else status - 128
    if number == signal.SIGKILL:
        return "It was killed. Is memory short?"
    if number in set(signal.Signals):
        return f"It was ended by {signal.Signals(number).name}."
    return f"Its command ended with status {status}."


def describe_failures(
    failures: Iterable[Failure], room: int | None = _LINES_OF_ALL_CAUSES
) -> list[str]:
    """Return lines that give each cause once, however many jobs it has stopped.

    If they would be more than `room`, each cause gets a single line.
    """
    by_cause: dict[tuple[str, ...], list[Failure]] = defaultdict(list)
    for failure in failures:
        by_cause[failure.cause].append(failure)
    lines = [line for alike in by_cause.values() for line in _describe_in_full(alike)]
    if room is None or len(lines) <= room:
        return lines
    return [_describe_in_one_line(alike) for alike in by_cause.values()]


def _describe_in_full(alike: list[Failure]) -> list[str]:
    first, *others = alike
    jobs = f"{first.job} and {len(others)} more" if others else first.job
    lines = [f"simreader: {jobs} failed: {first.cause[0]}"]
    lines += [f"  {line}" for line in first.cause[1:]]
    if first.log:
        lines.append(f"  Its log: {first.log}")
    return lines


def _describe_in_one_line(alike: list[Failure]) -> str:
    first, *others = alike
    line = f"simreader: {first.headline}"
    if others:
        line += f" (So did {len(others)} more.)"
    return line

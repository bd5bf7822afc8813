"""Have a fork server do a job, and stand in for the fork.

The two share their output, their signals and their end. Every job of a run on one machine starts
here, so this file imports nothing of weight, and nothing else of simreader's.

The client sends its standard output and error, and then one line of JSON. The fork answers with one
line that holds its process id, and at its end with one that holds its exit status.
"""

import json
import os
import signal
import socket
import sys
from collections.abc import Callable, Sequence

# This variable is set for the jobs of a run, to the folder that holds the servers' sockets.
SOCKETS = "SIMREADER_FORKSERVERS"
OUTPUTS = [1, 2]  # the descriptors of standard output and standard error

# R changes its process's signals and locale, so the steps that use it have their own server.
R_SERVER = "r"
PLAIN_SERVER = "plain"
STEPS_WITH_R = ("fit", "estimates")

# A job of a run follows the frozen plan, and so needs only `--log` of these.
_OPTIONS_OF_RULES = {"--study", "--config", "--reads", "--writes", "--log"}
KILLED = 128 + signal.SIGKILL


def server_of(step: str) -> str:
    """Return the name of the server that forks the jobs of a step."""
    return R_SERVER if step in STEPS_WITH_R else PLAIN_SERVER


def run_step_in_fork(arguments: Sequence[str]) -> int | None:
    """Run a job, given what follows `simreader step`, and return its exit status.

    Return None if no server takes the job, or if the arguments are not as a rule writes them.
    """
    if os.environ.get("OMP_NUM_THREADS") != "1" or len(arguments) < 2 or len(arguments) % 2:
        return None
    step, name, *rest = arguments
    options = dict(zip(rest[::2], rest[1::2], strict=True))
    if step.startswith("-") or not options.keys() <= _OPTIONS_OF_RULES:
        return None
    request = {"step": step, "name": name, "log": options.get("--log")}
    status = ask_server(server_of(step), {"job": request}, on_start=_pass_signals_on)
    if status == KILLED:
        from simreader.runner.job_log import is_watched

        if not is_watched():  # The view says so itself.
            print(f"simreader: `{step} {name}` was killed. Is memory short?", file=sys.stderr)
    return status


def ask_server(
    name: str, work: dict[str, object], on_start: Callable[[int], None] | None = None
) -> int | None:
    """Have a fork do some work, and return its exit status, or None if the server does not fork.

    `on_start` is called with the fork's process id.
    """
    if SOCKETS not in os.environ:
        return None
    message = work | {"environment": dict(os.environ), "folder": os.getcwd()}  # noqa: PTH109
    with socket.socket(socket.AF_UNIX) as server:
        try:
            server.connect(f"{os.environ[SOCKETS]}/{name}")
            socket.send_fds(server, [b"."], OUTPUTS)
            server.sendall(f"{json.dumps(message)}\n".encode())
            answers = server.makefile()
            fork_id = int(answers.readline())
        except (OSError, ValueError):
            return None
        with answers:
            if on_start:
                on_start(fork_id)
            return int(answers.readline() or KILLED)


def _pass_signals_on(fork_id: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the fork itself.
    signal.signal(signal.SIGTERM, lambda number, _: os.kill(fork_id, number))

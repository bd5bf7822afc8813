"""Start a run's jobs from a process that has already loaded torch or R.

Loading those is most of a small job's cost. So on one machine, `simreader step` asks a server to
fork, and stands in for the fork: they share their output, their signals and their end. This file
imports nothing of weight, and nothing but speed depends on it.

The client sends its standard output and error, and then one line of JSON. The fork answers with one
line that holds its process id, and at its end with one that holds its exit status.
"""

import json
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import traceback
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from simreader.core.errors import explain
from simreader.runner.job_log import is_watched
from simreader.runner.step_request import StepRequest

# This variable is set for the jobs of a run, to the folder that holds the servers' sockets.
SOCKETS = "SIMREADER_FORKSERVERS"

# R changes its process's signals and locale, so the steps that use it have their own server.
_STEPS_WITH_R = ("fit", "estimates", "figure", "scorecard", "report")
_R_SERVER = "r"
_PLAIN_SERVER = "plain"

_SERVER_ENVIRONMENT = {
    # Libraries read these as they load, so a server suits only the jobs that have one thread.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "GOTO_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "NUMEXPR_NUM_THREADS": "1",
    # A fork is safe only without threads in the background, such as Arrow's and that of R's `cli`.
    "JE_ARROW_MALLOC_CONF": "background_thread:false",
    "CLI_NO_THREAD": "1",
}
_OUTPUTS = [1, 2]  # the descriptors of standard output and standard error
_LONGEST_MESSAGE = 2**22


def start_forkservers() -> list[subprocess.Popen[bytes]]:
    """Start the servers, which end when their input closes, and so at the latest when we do."""
    if sys.platform != "linux":  # Elsewhere, system libraries do not survive a fork.
        return []
    folder = tempfile.mkdtemp(prefix="simreader-")
    servers: list[subprocess.Popen[bytes]] = []
    for name in (_PLAIN_SERVER, _R_SERVER):
        with socket.socket(socket.AF_UNIX) as listener:
            try:
                listener.bind(f"{folder}/{name}")
            except OSError:  # The path can be too long for a socket.
                return servers
            listener.listen()
            server = subprocess.Popen(
                [sys.executable, "-m", __name__, str(listener.fileno())],
                stdin=subprocess.PIPE,
                env=os.environ | _SERVER_ENVIRONMENT,
                pass_fds=[listener.fileno()],
            )
            servers.append(server)
    os.environ[SOCKETS] = folder
    return servers


def run_in_fork_or_here(request: StepRequest) -> int:
    """Run a job in a fork if a server takes it, and otherwise here. Return its exit status."""
    if SOCKETS in os.environ and os.environ.get("OMP_NUM_THREADS") == "1":
        status = _run_in_fork(request)
        if status is not None:
            return status
    from simreader.runner.step import run_step

    return run_step(request)


def _run_in_fork(request: StepRequest) -> int | None:
    """Return the job's exit status, or None if no server takes it."""
    server_name = _R_SERVER if request.step in _STEPS_WITH_R else _PLAIN_SERVER
    message = {"request": vars(request), "environment": dict(os.environ), "folder": str(Path.cwd())}
    with socket.socket(socket.AF_UNIX) as server:
        try:
            server.connect(f"{os.environ[SOCKETS]}/{server_name}")
            socket.send_fds(server, [b"."], _OUTPUTS)
            server.sendall(f"{json.dumps(message)}\n".encode())
            answers = server.makefile()
            fork_id = int(answers.readline())
        except (OSError, ValueError):
            return None
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the fork itself.
        signal.signal(signal.SIGTERM, lambda number, _: os.kill(fork_id, number))
        if status := answers.readline():
            return int(status)
    if not is_watched():  # The view says so itself.
        job = f"{request.step} {request.name}"
        print(f"simreader: `{job}` was killed. Is memory short?", file=sys.stderr)
    return 128 + signal.SIGKILL


def _serve(listener: socket.socket) -> None:
    """Fork for each client, until standard input closes."""
    while True:
        ready, _, _ = select.select([listener, sys.stdin], [], [])
        if sys.stdin in ready:
            return
        client, _ = listener.accept()
        with client, suppress(OSError, ValueError):
            _fork_for(client, listener)
        _reap_finished_forks()


def _fork_for(client: socket.socket, listener: socket.socket) -> None:
    from simreader.runner.step import preload

    _, outputs, _, _ = socket.recv_fds(client, 1, len(_OUTPUTS))
    message = json.loads(client.makefile().readline(_LONGEST_MESSAGE))
    request = StepRequest(**message["request"])
    with suppress(Exception):  # The fork will meet the same fault, and report it.
        preload(request)
    if os.fork() == 0:
        listener.close()
        os.chdir(message["folder"])
        os.environ.update(message["environment"])
        _work_as_fork(client, outputs, request)
    for descriptor in outputs:
        os.close(descriptor)


def _reap_finished_forks() -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _work_as_fork(client: socket.socket, outputs: list[int], request: StepRequest) -> NoReturn:
    from simreader.runner.step import run_step

    def end_with_client() -> None:
        with suppress(OSError):
            client.recv(1)
        os.kill(os.getpid(), signal.SIGKILL)

    status = 1
    try:
        for received, standard in zip(outputs, _OUTPUTS, strict=True):
            os.dup2(received, standard)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Thread(target=end_with_client, daemon=True).start()
        client.sendall(f"{os.getpid()}\n".encode())
        status = run_step(request)
    except (OSError, KeyboardInterrupt) as error:  # The job's log was not open yet.
        print(f"simreader: {explain(error)}", file=sys.stderr)
    except BaseException:
        traceback.print_exc()
    finally:
        with suppress(OSError):
            sys.stdout.flush()
            client.sendall(f"{status}\n".encode())
        os._exit(0)  # The server's own clearing up, R's above all, is not for a fork to do.


def _main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with socket.socket(fileno=int(sys.argv[1])) as listener:
        address = Path(listener.getsockname())
        _serve(listener)
    address.unlink()
    with suppress(OSError):  # The folder stays until the other server has gone too.
        address.parent.rmdir()


if __name__ == "__main__":
    _main()

"""Start a run's jobs from a process that has already loaded torch or R.

Loading those is most of a small job's cost. So on one machine, `simreader step` asks a server to
fork, through `fork_client.py`. Nothing but speed depends on it.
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
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from simreader.core.errors import explain
from simreader.planning.plan import Job
from simreader.runner.fork_client import OUTPUTS, PLAIN_SERVER, R_SERVER, SOCKETS, server_of
from simreader.runner.step import preload, run_step
from simreader.runner.step_request import StepRequest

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
    # Each fork would compile our R code anew, which takes longer than it saves.
    "R_ENABLE_JIT": "0",
}
_LONGEST_MESSAGE = 2**22


def start_forkservers(early_job: Job | None = None) -> list[subprocess.Popen[bytes]]:
    """Start the servers, which end when their input closes, and so at the latest when we do.

    What `early_job` needs is loaded at once, while the run is still making its checks.
    """
    if sys.platform != "linux":  # Elsewhere, system libraries do not survive a fork.
        return []
    folder = tempfile.mkdtemp(prefix="simreader-")
    servers: list[subprocess.Popen[bytes]] = []
    for name in (PLAIN_SERVER, R_SERVER):
        with socket.socket(socket.AF_UNIX) as listener:
            try:
                listener.bind(f"{folder}/{name}")
            except OSError:  # The path can be too long for a socket.
                return servers
            listener.listen()
            command = [sys.executable, "-m", __name__, str(listener.fileno())]
            if early_job and server_of(early_job.step) == name:
                command += [early_job.step, early_job.name]
            server = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                env=os.environ | _SERVER_ENVIRONMENT,
                pass_fds=[listener.fileno()],
            )
            servers.append(server)
    os.environ[SOCKETS] = folder
    return servers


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
    _, outputs, _, _ = socket.recv_fds(client, 1, len(OUTPUTS))
    message = json.loads(client.makefile().readline(_LONGEST_MESSAGE))
    work = _prepare(message)
    if os.fork() == 0:
        listener.close()
        os.chdir(message["folder"])
        os.environ.update(message["environment"])
        _work_as_fork(client, outputs, work)
    for descriptor in outputs:
        os.close(descriptor)


def _prepare(message: dict[str, Any]) -> Callable[[], int]:
    """Load what a client's work needs, and return the call that does it and gives its status."""
    if "job" in message:
        request = StepRequest(**message["job"])
        with suppress(Exception):  # The fork will meet the same fault, and report it.
            preload(request)
        return partial(run_step, request)

    from simreader.runner import preflight

    with suppress(Exception):
        preflight.check_r(message["steps"])
    return partial(preflight.run_preflight, message["plan"], message["steps"])


def _reap_finished_forks() -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _work_as_fork(client: socket.socket, outputs: list[int], work: Callable[[], int]) -> NoReturn:
    def end_with_client() -> None:
        with suppress(OSError):
            client.recv(1)
        os.kill(os.getpid(), signal.SIGKILL)

    status = 1
    try:
        for received, standard in zip(outputs, OUTPUTS, strict=True):
            os.dup2(received, standard)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Thread(target=end_with_client, daemon=True).start()
        client.sendall(f"{os.getpid()}\n".encode())
        status = work()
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
    descriptor, *early_job = sys.argv[1:]
    if early_job:
        step, name = early_job
        with suppress(Exception):
            preload(StepRequest(step=step, name=name))
    with socket.socket(fileno=int(descriptor)) as listener:
        address = Path(listener.getsockname())
        _serve(listener)
    address.unlink()
    with suppress(OSError):  # The folder stays until the other server has gone too.
        address.parent.rmdir()


if __name__ == "__main__":
    _main()

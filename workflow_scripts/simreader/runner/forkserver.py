"""Starts a run's steps from a process that has already loaded torch or R.

Loading those is most of a small job's cost. So on one machine, `simreader step` asks a server to
fork, and stands in for the fork: they share their output, their signals and their end. This file
imports nothing of weight, and nothing but speed depends on it.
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

from simreader.runner.job_log import is_watched

SERVERS = "SIMREADER_WARM"  # their addresses, set for the jobs of a run
# R changes its process's signals and locale, so these have their own server.
_WITH_R = ("fit", "figure", "scorecard", "report")
_LONGEST_REQUEST = 2**22
# Libraries read these as they load, so a server suits only the jobs that have the same.
_ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "GOTO", "MKL", "NUMEXPR")}
# A fork is safe only without threads in the background, such as Arrow's and that of R's `cli`.
_ONE_THREAD |= {"JE_ARROW_MALLOC_CONF": "background_thread:false", "CLI_NO_THREAD": "1"}


def start_servers() -> list[subprocess.Popen[bytes]]:
    """They end when their input closes, and so with this process at the latest."""
    if sys.platform != "linux":  # elsewhere, system libraries do not survive a fork
        return []
    folder, servers = tempfile.mkdtemp(prefix="simreader-"), list[subprocess.Popen[bytes]]()
    for name in ("plain", "r"):
        with socket.socket(socket.AF_UNIX) as listener:
            try:
                listener.bind(f"{folder}/{name}")
            except OSError:  # such as a path that is too long for a socket
                return servers
            listener.listen()
            command = [sys.executable, "-m", __name__, str(listener.fileno())]
            environment, kept = os.environ | _ONE_THREAD, [listener.fileno()]
            servers.append(
                subprocess.Popen(command, stdin=subprocess.PIPE, env=environment, pass_fds=kept)
            )
    os.environ[SERVERS] = folder
    return servers


def run_warm(arguments: list[str]) -> int | None:
    """The exit status of `simreader step`, or None if no server takes it."""
    if SERVERS not in os.environ or len(arguments) < 3 or arguments[0] != "step":
        return None
    if os.environ.get("OMP_NUM_THREADS") != "1":
        return None
    request = json.dumps([arguments, dict(os.environ), str(Path.cwd())]).encode()
    with socket.socket(socket.AF_UNIX) as server:
        try:
            server.connect(f"{os.environ[SERVERS]}/{'r' if arguments[1] in _WITH_R else 'plain'}")
            socket.send_fds(server, [b"."], [1, 2])
            server.sendall(request + b"\n")
            answers = server.makefile()
            fork = int(answers.readline())
        except (OSError, ValueError):
            return None
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the fork itself
        signal.signal(signal.SIGTERM, lambda number, _: os.kill(fork, number))
        if status := answers.readline():
            return int(status)
    if not is_watched():  # the view says so itself
        job = " ".join(arguments[1:3])
        print(f"simreader: `{job}` was killed. Is memory short?", file=sys.stderr)
    return 128 + signal.SIGKILL


def _serve(listener: socket.socket) -> None:
    import simreader.cli  # noqa: F401 (so that each fork has it)
    from simreader.runner.step import preload

    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        with listener.accept()[0] as client, suppress(OSError, ValueError):
            outputs = socket.recv_fds(client, 1, 2)[1]
            arguments, environment, folder = json.loads(
                client.makefile().readline(_LONGEST_REQUEST)
            )
            with suppress(Exception):  # the fork will meet it again, and report it
                preload(*arguments[1:3])
            if os.fork() == 0:
                listener.close()
                os.chdir(folder)
                os.environ.update(environment)
                _work(client, outputs, arguments)
            for each in outputs:
                os.close(each)
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass


def _work(client: socket.socket, outputs: list[int], arguments: list[str]) -> NoReturn:
    from simreader.cli import main

    def end_with_client() -> None:
        with suppress(OSError):
            client.recv(1)
        os.kill(os.getpid(), signal.SIGKILL)

    status: object = 1
    try:
        for number, each in enumerate(outputs, 1):
            os.dup2(each, number)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Thread(target=end_with_client, daemon=True).start()
        client.sendall(f"{os.getpid()}\n".encode())
        main(arguments)
    except SystemExit as end:
        status = end.code
    except BaseException:
        traceback.print_exc()
    finally:
        with suppress(OSError):
            sys.stdout.flush()
            client.sendall(f"{int(bool(status))}\n".encode())
        os._exit(0)  # the server's own clearing up, R's above all, is not for a fork to do


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with socket.socket(fileno=int(sys.argv[1])) as given:
        address = Path(given.getsockname())
        _serve(given)
    address.unlink()
    with suppress(OSError):  # until the other server has gone too
        address.parent.rmdir()

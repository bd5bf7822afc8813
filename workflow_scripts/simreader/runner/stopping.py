"""Makes a plain `kill` stop a run as Ctrl-C does. Snakemake would wait for its jobs to end."""

import os
import signal
import threading
from contextlib import suppress

import psutil


def stop_on_sigterm() -> None:
    """From now on, SIGTERM interrupts this process and all that it has started."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # A handler waits for the main thread, which sleeps on if another thread was given the signal.
    arrivals, inlet = os.pipe()
    os.set_blocking(inlet, False)
    signal.set_wakeup_fd(inlet)
    threading.Thread(target=_pass_on, args=[arrivals], daemon=True).start()


def _pass_on(arrivals: int) -> None:
    while numbers := os.read(arrivals, 64):
        if signal.SIGTERM in numbers:
            for child in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    child.send_signal(signal.SIGINT)

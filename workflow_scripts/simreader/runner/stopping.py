"""Make a plain `kill` stop a run as Ctrl-C does. Snakemake would wait for its jobs to end."""

import os
import signal
import threading
from contextlib import suppress

import psutil


def stop_on_sigterm() -> None:
    """Have SIGTERM interrupt this process and all that it has started, from now on."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # A handler waits for the main thread, which sleeps on if another thread was given the signal.
    read_end, write_end = os.pipe()
    os.set_blocking(write_end, False)
    signal.set_wakeup_fd(write_end)
    threading.Thread(target=_interrupt_children_on_sigterm, args=[read_end], daemon=True).start()


def _interrupt_children_on_sigterm(pipe: int) -> None:
    while signal_numbers := os.read(pipe, 64):
        if signal.SIGTERM in signal_numbers:
            for child in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    child.send_signal(signal.SIGINT)

"""Take in what this process and its jobs print, which would otherwise tear the view.

Snakemake lets every job inherit its own descriptors, and a custom rule may print anything. So those
descriptors are pointed at a pipe for as long as the view is shown.
"""

import os
import select
import sys
from contextlib import suppress

from simreader.runner.job_log import VIEW_PIPE

_STDOUT = 1
_STDERR = 2
_MORE_THAN_A_PIPE_HOLDS = 2**20


class Capture:
    """A capture begins as it is made. `original` then still leads to where standard error did."""

    def __init__(self) -> None:
        # Standard output that the user has sent elsewhere keeps going there.
        self.includes_stdout = os.path.sameopenfile(_STDOUT, _STDERR)
        self.original = os.fdopen(os.dup(_STDERR), "w", errors="replace")
        self._unfinished_line = b""
        self._pipe, write_end = os.pipe()
        os.set_blocking(self._pipe, False)
        os.environ[VIEW_PIPE] = str(os.fstat(write_end).st_ino)
        self._point_at(write_end)
        os.close(write_end)

    def wait(self, seconds: float) -> None:
        """Return as soon as something has been printed, or after this long."""
        select.select([self._pipe], [], [], seconds)

    def new_lines(self, with_unfinished: bool = False) -> list[str]:
        """Return what has been printed since the last call.

        Of a line that was overwritten, as by a progress bar, only the last state is kept.
        """
        printed = self._unfinished_line
        with suppress(BlockingIOError):
            printed += os.read(self._pipe, _MORE_THAN_A_PIPE_HOLDS)
        *lines, self._unfinished_line = printed.split(b"\n")
        if with_unfinished and self._unfinished_line:
            lines.append(self._unfinished_line)
            self._unfinished_line = b""
        return [line.rstrip().split(b"\r")[-1].decode(errors="replace") for line in lines]

    def release(self) -> None:
        """Send what is printed from now on to where it went before."""
        self._point_at(self.original.fileno())

    def _point_at(self, target: int) -> None:
        sys.stdout.flush()
        sys.stderr.flush()
        os.dup2(target, _STDERR)
        if self.includes_stdout:
            os.dup2(target, _STDOUT)

"""Takes in what this process and its jobs print, which would otherwise tear the view."""

import os
import select
import sys
from contextlib import suppress

from simreader.runner.job_log import VIEW


class Capture:
    def __init__(self) -> None:
        # Standard output that the user has sent elsewhere keeps going there.
        self.has_both = os.path.sameopenfile(1, 2)
        self._streams = (1, 2) if self.has_both else (2,)
        self.original = os.fdopen(os.dup(2), "w", errors="replace")
        self._pipe, inlet = os.pipe()
        self._rest = b""
        os.set_blocking(self._pipe, False)
        os.environ[VIEW] = str(os.fstat(inlet).st_ino)
        self._point_at(inlet)
        os.close(inlet)

    def wait(self, seconds: float) -> None:
        select.select([self._pipe], [], [], seconds)

    def lines(self, unfinished_too: bool = False) -> list[str]:
        """Those that are new. Of one that was overwritten, as by a progress bar, the last state."""
        with suppress(BlockingIOError):
            self._rest += os.read(self._pipe, 2**20)  # more than a pipe holds
        *lines, self._rest = self._rest.split(b"\n")
        if unfinished_too and self._rest:
            lines, self._rest = [*lines, self._rest], b""
        return [line.rstrip().rpartition(b"\r")[2].decode(errors="replace") for line in lines]

    def release(self) -> None:
        self._point_at(self.original.fileno())

    def _point_at(self, target: int) -> None:
        sys.stdout.flush()
        sys.stderr.flush()
        for stream in self._streams:
            os.dup2(target, stream)

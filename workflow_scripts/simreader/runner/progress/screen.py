"""The screen draws the view of a run beneath the lines that stay."""

import os
from contextlib import suppress
from typing import TextIO

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from simreader.runner.progress.failures import without_control_codes
from simreader.runner.progress.view import View

_WIDTH_WITHOUT_TERMINAL = 100


class Screen:
    """A screen redraws on a terminal, and prints plain lines anywhere else.

    It ignores errors in writing, since a reader that has gone, such as `head` or a closed window,
    must not hold up a run.
    """

    def __init__(self, file: TextIO, may_redraw: bool = True, has_colour: bool = True) -> None:
        self._file = file
        self.is_live = may_redraw and _is_in_front(file)
        self._console = Console(
            file=file, force_terminal=self.is_live, no_color=None if has_colour else True
        )
        self._live = Live(
            console=self._console,
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        if self.is_live:
            self._live.start()
            self._console.show_cursor()  # It would otherwise stay hidden after a kill or Ctrl-Z.

    def say(self, line: str | Text, style: str = "") -> None:
        """Print a line that stays, above the view."""
        text = line if isinstance(line, Text) else Text(without_control_codes(line), style)
        with suppress(OSError):
            if self.is_live:
                self._console.print(text, soft_wrap=True)  # A path can then be copied whole.
            else:
                print(text.plain.rstrip(), file=self._file, flush=True)

    def draw(self, view: View) -> None:
        """Replace the live view with this one, or hide it while the run is in the background."""
        with suppress(OSError):
            if not _is_in_front(self._file):
                self._live.update(Group(), refresh=False)
                return
            width, height = self._measure()
            # The empty line keeps the cursor, and so an echoed ^C, off the view.
            self._live.update(Group(*view.lines(width, height - 1), Text()), refresh=True)

    def leave(self, view: View | None = None) -> None:
        """Take the live view away, and write this one down for good."""
        width = _WIDTH_WITHOUT_TERMINAL
        with suppress(OSError):
            self._live.update(Group())
            self._live.stop()
            width, _ = self._measure()
        if view:
            for line in view.lines(width):
                self.say(line)

    def _measure(self) -> tuple[int, int]:
        """Return the terminal's size. rich would ask the standard streams, which may be a pipe."""
        columns, rows = os.get_terminal_size(self._file.fileno())
        self._console.size = (columns or 80, rows or 24)
        return self._console.width, self._console.height


def _is_in_front(file: TextIO) -> bool:
    """Say whether this terminal can redraw, and the shell has not put us behind its prompt."""
    try:
        return os.tcgetpgrp(file.fileno()) == os.getpgrp() and os.environ.get("TERM") != "dumb"
    except OSError:
        return False

"""Where the view is drawn, beneath the lines that stay."""

import os
import re
from contextlib import suppress
from typing import TextIO

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from simreader.runner.progress.view import View

_CONTROLS = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f]")


def plain(text: str) -> str:
    """Without the codes by which a program colours its output, or moves the cursor."""
    return _CONTROLS.sub("", text)


def is_in_front(file: TextIO) -> bool:
    """Whether this terminal can redraw, and the shell has not put us behind its prompt."""
    try:
        return os.tcgetpgrp(file.fileno()) == os.getpgrp() and os.environ.get("TERM") != "dumb"
    except OSError:
        return False


class Screen:
    """A reader that has gone, such as `head` or a closed window, must not hold up a run."""

    def __init__(self, file: TextIO, may_redraw: bool = True, has_colour: bool = True) -> None:
        self._file = file
        self.is_live = may_redraw and is_in_front(file)
        self._console = Console(
            file=file, force_terminal=self.is_live, no_color=None if has_colour else True
        )
        self._live = Live(
            console=self._console, auto_refresh=False, transient=True,
            redirect_stdout=False, redirect_stderr=False,
        )  # fmt: skip
        if self.is_live:
            self._live.start()
            self._console.show_cursor()  # or it would stay hidden after a kill or Ctrl-Z

    def say(self, line: str | Text, style: str = "") -> None:
        text = line if isinstance(line, Text) else Text(plain(line), style)
        with suppress(OSError):
            if self.is_live:
                self._console.print(text, soft_wrap=True)  # so that a path can be copied whole
            else:
                print(text.plain.rstrip(), file=self._file, flush=True)

    def draw(self, view: View) -> None:
        with suppress(OSError):
            lines = []
            if is_in_front(self._file):
                # The empty line keeps the cursor, and so an echoed ^C, off the view.
                lines = [*view.lines(*self._measure()), Text()]
            self._live.update(Group(*lines), refresh=bool(lines))

    def leave(self, view: View | None = None) -> None:
        """Take the live view away, and write this one down for good."""
        width = 100
        with suppress(OSError):
            self._live.update(Group())
            self._live.stop()
            width = self._measure()[0]
        for line in view.lines(width) if view else ():
            self.say(line)

    def _measure(self) -> tuple[int, int]:
        """rich would ask the standard streams, which a run has turned into a pipe."""
        columns, rows = os.get_terminal_size(self._file.fileno())
        self._console.size = (columns or 80, rows or 24)
        return self._console.width, self._console.height - 1

"""Write a job's log, and read back the warnings and the error that it holds."""

import logging
import os
import re
from pathlib import Path

# This variable holds the inode of the pipe that a run's view listens to.
VIEW_PIPE = "SIMREADER_VIEW"

_ENTRY_FORMAT = "%(asctime)s %(levelname)s %(message)s"
_ENTRY_START = re.compile(r"^\d{4}-\d\d-\d\d [\d:,]{12} ([A-Z]+) ", re.MULTILINE)
_BYTES_READ = 2**16


def screen_handler() -> logging.Handler:
    """Return a handler that prints messages as simreader's own."""
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("simreader: %(message)s"))
    return handler


def start_job_log(path: Path | None, is_quiet: bool) -> None:
    """Send this process's messages to the screen, and to the file `path` if one is given.

    If the job `is_quiet`, only its warnings and errors reach the screen.
    """
    to_screen = screen_handler()
    to_screen.setLevel(logging.WARNING if is_quiet else logging.INFO)
    logger = logging.getLogger("simreader")
    logger.handlers = [to_screen]
    logger.propagate = False
    logger.setLevel(logging.INFO)
    logging.raiseExceptions = False  # A full disk is reported once, as the job's error.
    if path is None:
        return

    path.parent.mkdir(parents=True, exist_ok=True)
    to_file = logging.FileHandler(path, encoding="utf-8")
    to_file.setFormatter(logging.Formatter(_ENTRY_FORMAT))
    logger.handlers = [to_file, to_screen]

    def is_news_to_view(record: logging.LogRecord) -> bool:
        # The view takes an error from the log, unless a full disk has kept it from getting there.
        return record.levelno != logging.ERROR or not logged_messages(path, "ERROR")

    if is_watched():
        to_screen.addFilter(is_news_to_view)


def is_watched() -> bool:
    """Say whether our messages reach the view. A cluster's job has the variable, but no pipe."""
    return VIEW_PIPE in os.environ and os.environ[VIEW_PIPE] == str(os.fstat(2).st_ino)


def read_end_of_log(path: Path) -> str:
    """Return the end of any log. That of a custom rule can be huge, missing, or no text at all."""
    try:
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - _BYTES_READ))
            return file.read(_BYTES_READ).decode(errors="replace")
    except OSError:
        return ""


def logged_messages(path: Path, level: str) -> list[str]:
    """Return the messages of one level, such as `WARNING`, from the log of one of our jobs."""
    parts = _ENTRY_START.split(read_end_of_log(path))
    levels = parts[1::2]
    messages = parts[2::2]
    return [
        message.strip()
        for message_level, message in zip(levels, messages, strict=True)
        if message_level == level
    ]

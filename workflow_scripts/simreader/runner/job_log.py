"""A job's log, and the warnings and the error that it holds."""

import os
import re
from pathlib import Path

FORMAT = "%(asctime)s %(levelname)s %(message)s"
VIEW = "SIMREADER_VIEW"  # the inode of the pipe that a run's view listens to
_ENTRY = re.compile(r"^\d{4}-\d\d-\d\d [\d:,]{12} ([A-Z]+) ", re.MULTILINE)
_BYTES_READ = 2**16


def is_watched() -> bool:
    """Whether our messages reach the view. A cluster's job has the variable, but not the pipe."""
    return VIEW in os.environ and os.environ[VIEW] == str(os.fstat(2).st_ino)


def end_of(path: Path) -> str:
    """Of any log, since a custom rule's can be huge, missing, or no text at all."""
    try:
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - _BYTES_READ))
            return file.read(_BYTES_READ).decode(errors="replace")
    except OSError:
        return ""


def entries(path: Path, level: str) -> list[str]:
    parts = _ENTRY.split(end_of(path))
    return [
        text.strip() for each, text in zip(parts[1::2], parts[2::2], strict=True) if each == level
    ]

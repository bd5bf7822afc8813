"""Finds the files of code whose content enters a step's hash."""

from collections.abc import Iterable
from pathlib import Path

from simreader.core.specs import InputFile, code_files

PACKAGE = Path(__file__).parents[1]


def code_matching(patterns: Iterable[str], folder: Path = PACKAGE) -> tuple[InputFile, ...]:
    """Return the files that match any of these globs, but for the hidden ones of editors."""
    paths = {path for pattern in patterns for path in folder.glob(pattern)}
    return code_files(*sorted(path for path in paths if not path.name.startswith(".")))

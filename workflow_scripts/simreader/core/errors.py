"""The error that users are meant to read, and the wording of its advice."""

import difflib
import errno
from collections.abc import Iterable


class SimreaderError(Exception):
    """The user can put this error right, so it is shown without a traceback."""


def nearest_name(name: str, known: Iterable[str]) -> str | None:
    """Return the known name that `name` may be a misspelling of, or None if none is close."""
    spellings = {str(candidate).casefold(): str(candidate) for candidate in known}
    matches = difflib.get_close_matches(name.casefold(), spellings, n=1)
    return spellings[matches[0]] if matches else None


def suggestion(name: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the known name nearest to `name`, or else lists them all."""
    spellings = {str(candidate).casefold(): str(candidate) for candidate in known}
    if not spellings:
        return "None is defined."
    if nearest := nearest_name(name, spellings.values()):
        return f"Did you mean '{nearest}'?"
    return f"Choose from: {', '.join(spellings.values())}."


def explain(error: BaseException) -> str:
    """Return what to tell the user about a `SimreaderError`, a failed file operation or Ctrl-C."""
    if isinstance(error, KeyboardInterrupt):
        return "Interrupted. Run the same command to carry on."
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return (
            f"The disk is full, so {error.filename or 'a file'} was not written. What was saved "
            "before is safe. Free some space, and run the same command to carry on."
        )
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return str(error)

"""The error that users are meant to read."""

import difflib
import errno
from collections.abc import Iterable


class SimreaderError(Exception):
    """Something that the user can put right. It is shown without a traceback."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or lists them all."""
    names = {str(each).casefold(): str(each) for each in known}
    if near := difflib.get_close_matches(name.casefold(), names, n=1):
        return f"Did you mean '{names[near[0]]}'?"
    return f"Choose from: {', '.join(names.values())}." if names else "None is defined."


def explain(error: BaseException) -> str:
    """What to tell the user about an error of ours, of the file system, or about Ctrl-C."""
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

"""Counts, lists and cells as they stand in a sentence."""

from collections.abc import Iterable


def listed(values: Iterable[object], last: str = "and") -> str:
    """Join values as in "a, b and c". `last` is the word before the final one."""
    words = [f"{value:g}" if isinstance(value, float) else str(value) for value in values]
    if not words:
        return ""
    beginning = ", ".join(words[:-1])
    if beginning and words[-1]:
        return f"{beginning} {last} {words[-1]}"
    return beginning or words[-1]


def counted(count: int, noun: str) -> str:
    """Put a number before a regular noun, as in "1 epoch" and "1,200 epochs"."""
    ending = "" if count == 1 else "s"
    return f"{count:,} {noun}{ending}"


def as_text(value: object) -> str:
    """Return a cell as the study file and R spell it, so that the size 64.0 is `64`."""
    return f"{value:.10g}" if isinstance(value, float) else str(value)

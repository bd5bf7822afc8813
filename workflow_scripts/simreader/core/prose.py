"""Counts and lists as they stand in a sentence."""

from collections.abc import Iterable


def listed(values: Iterable[object], last: str = "and") -> str:
    texts = [f"{each:g}" if isinstance(each, float) else str(each) for each in values]
    return f" {last} ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"

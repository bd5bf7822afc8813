"""Holds a sentence in one cell as the stretches that readers saw, and their tags in another."""

from simreader.core.columns import column_name

TAGS = "tags_of_words"  # the column that has a tag for each stretch
_BETWEEN_STRETCHES = " | "  # as between the regions of a text
_NO_TAG = "-"


def join_tagged(stretches: list[str], tags: list[str]) -> dict[str, str]:
    """Return the cells `sentence` and `TAGS`. Single words need no marks between them."""
    has_regions = any(" " in stretch for stretch in stretches)
    return {
        "sentence": (_BETWEEN_STRETCHES if has_regions else " ").join(stretches),
        TAGS: " ".join(column_name(tag) or _NO_TAG for tag in tags),
    }


def split_tagged(sentence: str, tags: str) -> tuple[list[str], list[str]]:
    """Return a sentence's stretches and their tags. One without tags is split into words."""
    stretches = sentence.split(_BETWEEN_STRETCHES)
    if len(stretches) != len(tags.split()):
        stretches = sentence.split()
    return stretches, tags.split()

"""The limits on what users bring, which `docs/reference/limits.md` states."""

from pathlib import Path

from simreader.core.errors import SimreaderError

SENTENCE_CHARACTERS = 10_000
LINE_CHARACTERS = 10_000_000  # in a corpus, where a line can be a whole article
WHOLE_FILE_BYTES = 1_000_000_000  # of a table or other file that is read at once, unpacked
STUDY_BYTES = 1_000_000
STUDY_VALUES = 200_000  # with aliases written out
MODELS = 10_000  # in one group
CLAIM_CASES = 1000
ARCHIVE_NESTING = 4
# An archive can unpack to this many times its size, or to the allowance if that is more.
ARCHIVE_EXPANSION = 200
ARCHIVE_ALLOWANCE = 100_000_000  # bytes


def check_sentence_length(sentence: str, where: str) -> None:
    """Refuse a sentence that is too long. `where` names its place for the message."""
    if len(sentence) > SENTENCE_CHARACTERS:
        raise SimreaderError(
            f"{where}: a sentence can have {SENTENCE_CHARACTERS:,} characters, and this has "
            f"{len(sentence):,}. Put one sentence on each line."
        )


def check_size(path: Path, size: int, limit: int) -> None:
    """Refuse a file whose content has more bytes than the limit."""
    if size > limit:
        raise SimreaderError(
            f"{path} holds {size / 1e6:,.0f} MB, and the limit is {limit / 1e6:,.0f} MB."
        )

"""The limits on what users bring. `docs/limits.md` states them."""

from simreader.errors import SimreaderError

SENTENCE_CHARACTERS = 10_000
ARCHIVE_NESTING = 4


def check_sentence_length(sentence: str, where: str) -> None:
    if len(sentence) > SENTENCE_CHARACTERS:
        raise SimreaderError(
            f"{where}: a sentence can have {SENTENCE_CHARACTERS:,} characters, and this has "
            f"{len(sentence):,}. Put one sentence on each line."
        )

"""Detects whether a source needs cleaning. Planning asks this, since it enters the text's hash."""

import zipfile
from itertools import islice
from pathlib import Path

from simreader.core import SimreaderError
from simreader.core.specs import InputFile
from simreader.corpora.formats.archives import UNPACKING_ERRORS, Member, unpack_members
from simreader.corpora.formats.catalogue import FORMATS, Cleaning, choose_format
from simreader.corpora.formats.documents import PDF_SIGNATURE
from simreader.corpora.formats.passages import HTML_ENTITY

# The values of `InputFile.cleaning`
UNCLEANED = 1
CLEANED = 2
THOROUGHLY_CLEANED = 3

# So many members are looked at in a zip, and in another archive if it is small enough to unpack.
_MEMBERS_SEEN = 200
_SMALL_FILE_BYTES = 2e7
_BYTES_SEARCHED = 2**20  # which is all of a file that WikiExtractor writes by default


def cleaning_level(source: InputFile) -> int:
    """Return 2 if a source has headings, entities, columns or numbers to remove, and otherwise 1.

    It is 3 for a user's file with rarer markup. The number enters the text's hash, so a change to
    those rules retrains only their own models.
    """
    level = UNCLEANED
    if source.format != "auto":
        cleaning = FORMATS[source.format].cleaning if source.format in FORMATS else Cleaning.NEVER
        if cleaning is Cleaning.ALWAYS:
            level = CLEANED
        elif cleaning is not Cleaning.IF_ESCAPED:
            return UNCLEANED
    if not source.is_local:
        return level
    path = Path(source.path)
    try:
        if not _is_document(path):
            is_quick = zipfile.is_zipfile(path) or path.stat().st_size < _SMALL_FILE_BYTES
            count = _MEMBERS_SEEN if is_quick else 1
            for member in islice(unpack_members(path, source.encoding), count):
                level = max(level, _level_of_member(member, source.format))
                if member.is_document:
                    break  # Each would have to be converted.
    except (SimreaderError, *UNPACKING_ERRORS):
        # What cannot be read is reported by the job that prepares the text.
        return level
    return level


def _is_document(path: Path) -> bool:
    """Say whether this is a Word or PDF file, which would be too slow to open while planning."""
    with path.open("rb") as file:
        is_pdf = file.read(len(PDF_SIGNATURE)) == PDF_SIGNATURE
    return is_pdf or path.name.lower().endswith(".docx")


def _level_of_member(member: Member, format_name: str) -> int:
    corpus_format = choose_format(member, format_name, is_cleaned=True)
    if corpus_format.has_rare_markup:
        text = member.stream.read(_BYTES_SEARCHED).decode(member.encoding, errors="replace")
        if corpus_format.has_rare_markup(text):
            return THOROUGHLY_CLEANED
    if corpus_format.cleaning is Cleaning.IF_ESCAPED:
        return CLEANED if HTML_ENTITY.search(member.start) else UNCLEANED
    return UNCLEANED if corpus_format.cleaning is Cleaning.NEVER else CLEANED

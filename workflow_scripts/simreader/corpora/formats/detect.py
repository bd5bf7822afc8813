"""Detects whether a source needs cleaning. Planning asks this, since it enters the text's hash."""

from pathlib import Path

from simreader.core import SimreaderError
from simreader.core.specs import InputFile
from simreader.corpora.formats.archives import UNPACKING_ERRORS, unpack_members
from simreader.corpora.formats.catalogue import FORMATS, Cleaning, choose_format
from simreader.corpora.formats.documents import PDF_SIGNATURE
from simreader.corpora.formats.passages import HTML_ENTITY

# The values of `InputFile.cleaning`
UNCLEANED = 1
CLEANED = 2


def cleaning_level(source: InputFile) -> int:
    """Return 2 if a source has headings, entities, columns or numbers to remove, and otherwise 1.

    The number enters the text's hash, so a change to those rules retrains only their own models.
    """
    return CLEANED if _needs_cleaning(source) else UNCLEANED


def _needs_cleaning(source: InputFile) -> bool:
    if source.format != "auto":
        cleaning = FORMATS[source.format].cleaning if source.format in FORMATS else Cleaning.NEVER
        if cleaning is not Cleaning.IF_ESCAPED:
            return cleaning is Cleaning.ALWAYS
    if not source.is_local:
        return False
    try:
        return not _is_document(Path(source.path)) and _first_member_needs_cleaning(source)
    except (SimreaderError, *UNPACKING_ERRORS):
        # What cannot be read is reported by the job that prepares the text.
        return False


def _is_document(path: Path) -> bool:
    """Say whether this is a Word or PDF file, which would be too slow to open while planning."""
    with path.open("rb") as file:
        is_pdf = file.read(len(PDF_SIGNATURE)) == PDF_SIGNATURE
    return is_pdf or path.name.lower().endswith(".docx")


def _first_member_needs_cleaning(source: InputFile) -> bool:
    member = next(unpack_members(Path(source.path), source.encoding), None)
    if member is None:
        return False
    cleaning = choose_format(member, source.format, is_cleaned=True).cleaning
    if cleaning is Cleaning.IF_ESCAPED:
        return HTML_ENTITY.search(member.start) is not None
    return cleaning is not Cleaning.NEVER

"""Tells a corpus's format from the start of its file."""

import re
import zlib
from contextlib import suppress
from itertools import islice
from pathlib import Path

from simreader.core import SimreaderError
from simreader.core.specs import InputFile
from simreader.corpora import EOS
from simreader.corpora.formats.archives import DAMAGE, Member, members

ENTITY = re.compile(r"&(?:[A-Za-z]\w{1,7}|#\d{2,6}|#x[\dA-Fa-f]{2,5});")
WIKIPEDIA = ("wikiextractor", "dump", "parquet")
PLAIN = ("text", "wrapped", "articles")
NUMBER = re.compile(r"\d+(?:[.)]?\t|[.)] )")


def cleaning_of(source: InputFile) -> int:
    """Return 2 if a source has headings, entities, columns or numbers to remove, and otherwise 1.

    The number enters the text's hash, so a change to those rules retrains only their own models.
    """
    if source.format in WIKIPEDIA:
        return 2
    if not source.is_local or source.format not in ("auto", *PLAIN):
        return 1
    # What cannot be read is reported by the job that prepares the text.
    with suppress(SimreaderError, *DAMAGE, zlib.error), Path(source.path).open("rb") as file:
        if file.read(5) == b"%PDF-" or source.path.lower().endswith(".docx"):
            return 1
        for member in islice(members(Path(source.path), source.encoding), 1):
            found = detect(member, 2) if source.format == "auto" else source.format
            is_escaped = found in PLAIN and ENTITY.search(_start(member))
            return 2 if is_escaped or found in (*WIKIPEDIA, "table", "numbered") else 1
    return 1


def _start(member: Member) -> str:
    return member.head.decode(member.encoding, errors="replace").lstrip()


def detect(member: Member, cleaning: int = 1) -> str:
    if member.is_document:
        return "text"
    if member.head.startswith(b"PAR1"):
        return "parquet"
    head = _start(member)
    if head.startswith("<") and "<mediawiki" in head[:1000]:
        return "dump"
    if head.startswith(("<doc ", '{"id"')):
        return "wikiextractor"
    if head.lower().startswith(("{\\rtf", "<?xml", "<!doctype", "<html", '{"', '[{"')):
        raise SimreaderError(f"{member.name} is not plain text. Save it as plain text.")
    lines = [line for line in head.splitlines() if line.strip() and not line.startswith("#")]
    if lines and re.match(r"[01](-\d+)?\t\S+\t", lines[0]):
        return "conllu"
    if cleaning > 1 and len(whole := lines[:-1]) > 1:
        if re.fullmatch(
            r"""(?:"[\w .]*"|[\w.]*)(?:[,;\t](?:"[\w .]+"|[\w.]+))+|"?text"?""", lines[0]
        ):
            return "table"
        if all(map(NUMBER.match, whole)) and not all(
            line.strip().count("\t") > 1 for line in whole
        ):
            return "numbered"
        if all("\t" in line.strip() for line in whole):
            return "table"
    if lines and all(line.rstrip().endswith(EOS) for line in lines[:-1] or lines):
        return "tokenised"
    if " @-@ " in head:
        return "wikitext"
    # Wrapped prose has stops inside its lines, and long lines that end without one.
    broken = sum(40 < len(line) <= 120 and line.rstrip()[-1] not in ".!?\"”')" for line in lines)
    stops_inside = sum(bool(re.search(r"\w[.!?] +[A-Z]", line)) for line in lines)
    return "wrapped" if broken > len(lines) / 2 and stops_inside > len(lines) / 10 else "text"

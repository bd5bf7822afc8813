"""Extracts the prose of Word and PDF files, without headings, page numbers and running heads."""

import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from typing import BinaryIO

from simreader.core import SimreaderError
from simreader.corpora.formats.passages import ENDS_LIKE_PROSE
from simreader.corpora.tokenise import split_sentences

PDF_SIGNATURE = b"%PDF-"

_STYLES_WITHOUT_PROSE = ("heading", "title", "subtitle", "toc", "caption")
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_SHORT_LINE = 0.6  # of a full line's length


def word_paragraphs(name: str, stream: BinaryIO) -> list[str]:
    """Return the paragraphs of a .docx file, but for those in the style of a heading or such."""
    import docx

    try:
        paragraphs = docx.Document(stream).paragraphs
    except (KeyError, ValueError, SyntaxError) as error:
        raise SimreaderError(f"{name} is not a whole Word file: {error}") from error
    texts = []
    for paragraph in paragraphs:
        style = getattr(paragraph.style, "name", None) or ""
        if not style.lower().startswith(_STYLES_WITHOUT_PROSE):
            texts.append(paragraph.text)
    return _keep_whole_sentences(name, texts)


def pdf_paragraphs(name: str, stream: BinaryIO) -> list[str]:
    """Return the paragraphs of a PDF file, put together again from its pages' lines."""
    import pypdf

    try:
        document = pypdf.PdfReader(io.BytesIO(stream.read()))
        page_texts = [page.extract_text() for page in document.pages]
    except (pypdf.errors.PyPdfError, pypdf.errors.DependencyError) as error:
        raise SimreaderError(
            f"{name} is not a whole PDF file, or has a password: {error}"
        ) from error
    lines = _drop_margins([_filled_lines(text) for text in page_texts])
    paragraphs = [paragraph.translate(_LIGATURES) for paragraph in _join_lines(lines)]
    return _keep_whole_sentences(name, paragraphs)


def _filled_lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _drop_margins(pages: list[list[str]]) -> list[str]:
    """Return the pages' lines without page numbers and running heads.

    Those are first or last lines that differ between pages only in their digits.
    """
    occurrences: Counter[str] = Counter()
    for lines in pages:
        if lines:
            occurrences.update({_without_digits(lines[0]), _without_digits(lines[-1])})
    enough_repeats = 3 if len(pages) >= 3 else 2

    kept = []
    for lines in pages:
        for number, line in enumerate(lines):
            if number in (0, len(lines) - 1):
                wording = _without_digits(line)
                if not wording or occurrences[wording] >= enough_repeats:
                    continue
            kept.append(line)
    return kept


def _without_digits(line: str) -> str:
    return re.sub(r"\d+", "", line).strip()


def _join_lines(lines: list[str]) -> list[str]:
    """Join lines into paragraphs. A short line ends one, unless the next starts in lower case."""
    if not lines:
        return []
    lengths = sorted(len(line) for line in lines)
    full_length = lengths[len(lengths) * 9 // 10]
    hyphenated_words = set(re.findall(r"\w+-\w+", " ".join(lines).lower()))

    paragraphs = [""]
    for line, next_line in pairwise([*lines, ""]):
        word_start = re.search(r"\w+-$", line)
        word_end = re.match(r"\w+", next_line)
        if word_start and word_end:
            # A hyphen that ends a line stays if the word has it elsewhere too, or before a capital.
            word = (word_start[0] + word_end[0]).lower()
            keeps_hyphen = word in hyphenated_words or not word_end[0].islower()
            paragraphs[-1] += line if keeps_hyphen else line.removesuffix("-")
            continue
        paragraphs[-1] += f"{line} "
        if len(line) < _SHORT_LINE * full_length and not next_line[:1].islower():
            paragraphs.append("")
    return paragraphs


def _keep_whole_sentences(name: str, paragraphs: Iterable[str]) -> list[str]:
    """Cut each paragraph down to its whole sentences, since it may run into a heading or a list."""
    kept = []
    for paragraph in paragraphs:
        sentences = split_sentences(" ".join(paragraph.split()))
        if whole := [sentence for sentence in sentences if ENDS_LIKE_PROSE.search(sentence)]:
            kept.append(" ".join(whole))
    if not kept:
        raise SimreaderError(
            f"{name} holds no sentences. If it is a scan, recognise its text first."
        )
    return kept

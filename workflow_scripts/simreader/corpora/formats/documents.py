"""The paragraphs of Word and PDF files, without headings, page numbers and running heads."""

import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import BinaryIO

from simreader.core import SimreaderError
from simreader.corpora.formats.wikipedia import ENDS_LIKE_PROSE
from simreader.corpora.tokenise import split_sentences

_NOT_PROSE = ("heading", "title", "subtitle", "toc", "caption")


def word_paragraphs(name: str, stream: BinaryIO) -> list[str]:
    import docx

    try:
        paragraphs = docx.Document(stream).paragraphs
    except (KeyError, ValueError, SyntaxError) as error:
        raise SimreaderError(f"{name} is not a whole Word file: {error}") from error
    styled = ((each.text, getattr(each.style, "name", None) or "") for each in paragraphs)
    return _prose(
        name, (text for text, style in styled if not style.lower().startswith(_NOT_PROSE))
    )


def pdf_paragraphs(name: str, stream: BinaryIO) -> list[str]:
    import pypdf

    try:
        texts = [page.extract_text() for page in pypdf.PdfReader(io.BytesIO(stream.read())).pages]
    except (pypdf.errors.PyPdfError, pypdf.errors.DependencyError) as error:
        raise SimreaderError(
            f"{name} is not a whole PDF file, or has a password: {error}"
        ) from error
    lines = _without_margins([[*filter(None, map(str.strip, text.splitlines()))] for text in texts])
    full = sorted(map(len, lines))[len(lines) * 9 // 10] if lines else 0
    whole = set(re.findall(r"\w+-\w+", " ".join(lines).lower()))
    paragraphs = [""]
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if (start := re.search(r"\w+-$", line)) and (end := re.match(r"\w+", following)):
            # A hyphen that ends a line stays only if the word has it elsewhere too.
            is_own = (start[0] + end[0]).lower() in whole or not end[0].islower()
            paragraphs[-1] += line if is_own else line[:-1]
            continue
        paragraphs[-1] += f"{line} "
        if len(line) < 0.6 * full and not following[:1].islower():
            paragraphs.append("")
    ligatures = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
    return _prose(name, (each.translate(ligatures) for each in paragraphs))


def _without_margins(pages: list[list[str]]) -> list[str]:
    """Page numbers and running heads are first or last lines that differ only in their digits."""
    margins = [
        {n: re.sub(r"\d+", "", page[n]).strip() for n in {0, len(page) - 1}} if page else {}
        for page in pages
    ]
    times = Counter(line for margin in margins for line in set(margin.values()))
    return [
        line
        for page, margin in zip(pages, margins, strict=True)
        for n, line in enumerate(page)
        if n not in margin or (margin[n] and times[margin[n]] < max(2, min(3, len(pages))))
    ]


def _prose(name: str, paragraphs: Iterable[str]) -> list[str]:
    kept = [" ".join(each.split()) for each in paragraphs]
    # A paragraph that runs into a heading or a list keeps its whole sentences.
    kept = [" ".join(filter(ENDS_LIKE_PROSE.search, split_sentences(each))) for each in kept]
    if not any(kept):
        raise SimreaderError(
            f"{name} holds no sentences. If it is a scan, recognise its text first."
        )
    return [each for each in kept if each]

"""The passages that every format's reader yields, and the ways to make them from paragraphs."""

import html
import re
from collections.abc import Iterable, Iterator

from simreader.core import Frozen
from simreader.corpora.tokenise import split_sentences

ENDS_LIKE_PROSE = re.compile(r"""[.!?…।؟。！？]["'”’»)\]」』]*$""")
HTML_ENTITY = re.compile(r"&(?:[A-Za-z]\w{1,7}|#\d{2,6}|#x[\dA-Fa-f]{2,5});")
_XML_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos);")


class Passage(Frozen):
    """Sentences that stay together when a text is split: an article, or else one sentence."""

    sentences: list[str]
    is_article: bool


def sentence_passages(paragraphs: Iterable[str]) -> Iterator[Passage]:
    """Yield each sentence of these paragraphs as a passage of its own."""
    for paragraph in paragraphs:
        for sentence in split_sentences(paragraph):
            yield Passage([sentence], is_article=False)


def article_passages(articles: Iterable[Iterable[str]]) -> Iterator[Passage]:
    """Yield a passage for each article, which is given as its paragraphs."""
    for paragraphs in articles:
        sentences: list[str] = []
        for paragraph in paragraphs:
            sentences.extend(split_sentences(paragraph))
        yield Passage(sentences, is_article=True)


def unescape_passages(passages: Iterable[Passage]) -> Iterator[Passage]:
    """Yield the same passages with characters in the place of HTML's entities."""
    for passage in passages:
        sentences = [unescape_html(sentence) for sentence in passage.sentences]
        yield Passage(sentences, is_article=passage.is_article)


def unescape_html(text: str) -> str:
    """Replace HTML's entities, also where two programs have each escaped them: `&amp;quot;`."""
    for _ in range(2):
        text = HTML_ENTITY.sub(_character_of, text)
    return text


def unescape_xml(text: str) -> str:
    """Replace the five entities that tokenisers and treebanks write, and no others."""
    return _XML_ENTITY.sub(_character_of, text)


def _character_of(entity: re.Match[str]) -> str:
    return html.unescape(entity[0])

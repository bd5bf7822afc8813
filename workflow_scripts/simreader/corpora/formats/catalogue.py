"""The table of corpus formats, and how `format: auto` chooses from it.

The package's docstring says how to add a format.
"""

from collections.abc import Callable, Iterator
from enum import Enum, auto
from pathlib import Path

from simreader.core import Frozen, SimreaderError
from simreader.corpora.formats import conllu, learner, plain, tabular, tokenised, wikipedia
from simreader.corpora.formats.archives import Member
from simreader.corpora.formats.passages import Passage, article_passages

type Reader = Callable[[Member], Iterator[Passage]]
type Recogniser = Callable[[Member], bool]

_STARTS_OF_MARKUP = ("{\\rtf", "<?xml", "<!doctype", "<html", '{"', '[{"')


class Cleaning(Enum):
    """When a source in some format is cleaned, which `detect.cleaning_level` enters in its hash."""

    NEVER = auto()
    ALWAYS = auto()
    IF_ESCAPED = auto()  # if its start has HTML's entities
    IF_DETECTED = auto()  # unless the study names the format. It is detected only when cleaning.


class CorpusFormat(Frozen):
    """How to read one format, and how to recognise it. Only `read` is required."""

    read: Reader
    # For a format with a sure sign, such as its first bytes, a tag of XML or a key of JSON
    has_signature: Recogniser | None = None
    # For one that is guessed from the look of its lines. This is asked of plain text only.
    has_layout: Recogniser | None = None
    cleaning: Cleaning = Cleaning.NEVER
    # For one whose cleaning does more than replace HTML's entities
    read_cleaned: Reader | None = None
    # For one with rarer markup, which is removed from a source that is seen to have some
    has_rare_markup: Callable[[str], bool] | None = None
    read_thoroughly: Reader | None = None


def _read_as_one_article(member: Member) -> Iterator[Passage]:
    """Read a whole file as one article. This reader is here because it needs `detect_format`."""
    is_wrapped = detect_format(member, is_cleaned=False) is FORMATS["wrapped"]
    paragraphs = plain.unwrap_lines(member) if is_wrapped else member.lines()
    return article_passages([paragraphs])


# A key is what a study gives as a source's `format`. Where two rows match a file, the first wins.
FORMATS = {
    "text": CorpusFormat(read=plain.read_text_lines, cleaning=Cleaning.IF_ESCAPED),
    "articles": CorpusFormat(read=_read_as_one_article, cleaning=Cleaning.IF_ESCAPED),
    "conllu": CorpusFormat(read=conllu.read_conllu, has_layout=conllu.is_conllu),
    "table": CorpusFormat(
        read=tabular.read_text_column,
        has_layout=tabular.is_table,
        cleaning=Cleaning.IF_DETECTED,
    ),
    "numbered": CorpusFormat(
        read=tabular.read_numbered,
        has_layout=tabular.is_numbered,
        cleaning=Cleaning.IF_DETECTED,
    ),
    "tokenised": CorpusFormat(read=tokenised.read_tokenised, has_layout=tokenised.is_tokenised),
    "wikitext": CorpusFormat(read=tokenised.read_wikitext, has_layout=tokenised.is_wikitext),
    "wrapped": CorpusFormat(
        read=plain.read_wrapped,
        has_layout=plain.is_wrapped,
        cleaning=Cleaning.IF_ESCAPED,
    ),
    "dump": CorpusFormat(
        read=wikipedia.read_dump,
        has_signature=wikipedia.is_dump,
        cleaning=Cleaning.ALWAYS,
        read_cleaned=wikipedia.read_dump_cleaned,
    ),
    "wikiextractor": CorpusFormat(
        read=wikipedia.read_wikiextractor,
        has_signature=wikipedia.is_wikiextractor,
        cleaning=Cleaning.ALWAYS,
        read_cleaned=wikipedia.read_wikiextractor_cleaned,
        has_rare_markup=wikipedia.has_other_tags,
        read_thoroughly=wikipedia.read_wikiextractor_thoroughly,
    ),
    "parquet": CorpusFormat(
        read=wikipedia.read_parquet,
        has_signature=wikipedia.is_parquet,
        cleaning=Cleaning.ALWAYS,
        read_cleaned=wikipedia.read_parquet_cleaned,
    ),
}

# These each read one published file, so only the registry of sources names them.
DATASET_FORMATS: dict[str, Callable[[Path], Iterator[Passage]]] = {
    "onestop": learner.read_onestop,
    "dream": learner.read_dream,
    "clear": learner.read_clear,
}


def choose_format(member: Member, name: str, *, is_cleaned: bool) -> CorpusFormat:
    """Return the format of this name, or for `auto` the one that the file has."""
    if name == "auto":
        return detect_format(member, is_cleaned=is_cleaned)
    return FORMATS[name]


def detect_format(member: Member, *, is_cleaned: bool) -> CorpusFormat:
    """Tell a file's format from its start. Refuse markup that no format recognises."""
    if member.is_document:
        return FORMATS["text"]
    for corpus_format in FORMATS.values():
        if corpus_format.has_signature and corpus_format.has_signature(member):
            return corpus_format
    if member.start.lower().startswith(_STARTS_OF_MARKUP):
        raise SimreaderError(f"{member.name} is not plain text. Save it as plain text.")
    for corpus_format in FORMATS.values():
        if corpus_format.cleaning is Cleaning.IF_DETECTED and not is_cleaned:
            continue
        if corpus_format.has_layout and corpus_format.has_layout(member):
            return corpus_format
    return FORMATS["text"]

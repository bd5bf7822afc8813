"""Reads any source as a stream of passages. Nothing is read beyond what the caller takes."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from simreader.core import SimreaderError
from simreader.core.files import encoding_error
from simreader.core.specs import InputFile
from simreader.corpora.formats.archives import UNPACKING_ERRORS, Member, unpack_members
from simreader.corpora.formats.catalogue import DATASET_FORMATS, choose_format
from simreader.corpora.formats.detect import CLEANED, THOROUGHLY_CLEANED
from simreader.corpora.formats.passages import Passage, unescape_passages
from simreader.demo import bilingual_grammar, story_grammar


def read_all_passages(sources: Iterable[InputFile]) -> Iterator[Passage]:
    """Yield the passages of one source after another."""
    for source in sources:
        yield from read_passages(source)


def read_passages(source: InputFile) -> Iterator[Passage]:
    """Yield the passages of a generated text, a published data set, or any other file."""
    if source.format == "generated":
        return _generate_passages(source.path)
    if source.format in DATASET_FORMATS:
        return DATASET_FORMATS[source.format](Path(source.path))
    return _read_file(source)


def _generate_passages(name: str) -> Iterator[Passage]:
    if story_grammar.generates_text(name):
        sentences = story_grammar.generate_text(name)
    else:
        sentences = bilingual_grammar.generate_text(name)
    for sentence in sentences:
        yield Passage([sentence], is_article=False)


def _read_file(source: InputFile) -> Iterator[Passage]:
    current_name = source.path
    try:
        for member in unpack_members(Path(source.path), source.encoding):
            current_name = member.name
            yield from _read_member(member, source)
    except UnicodeError as error:
        raise encoding_error(current_name, source.encoding) from error
    except UNPACKING_ERRORS as error:
        raise SimreaderError(f"{current_name} cannot be read: {error}") from error


def _read_member(member: Member, source: InputFile) -> Iterator[Passage]:
    is_cleaned = source.cleaning >= CLEANED
    corpus_format = choose_format(member, source.format, is_cleaned=is_cleaned)
    if not is_cleaned:
        return corpus_format.read(member)
    if source.cleaning >= THOROUGHLY_CLEANED and corpus_format.read_thoroughly:
        return corpus_format.read_thoroughly(member)
    if corpus_format.read_cleaned:
        return corpus_format.read_cleaned(member)
    return unescape_passages(corpus_format.read(member))

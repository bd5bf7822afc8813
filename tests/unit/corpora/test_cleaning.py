"""Only the prose is read from corpora that hold more than prose."""

import io
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from simreader.core.errors import SimreaderError
from simreader.core.files import sha256
from simreader.core.specs import InputFile
from simreader.corpora.formats.detect import cleaning_level
from simreader.corpora.formats.readers import read_passages

PROSE = [
    'The cat said "no", and left.',
    "It slept on the sofa & dreamt.",
    "Nobody woke it that day.",
]
A, B, C = PROSE
WIKI = f"""<doc id="1">\nCat\n\n{A} It weighs . {B.replace("&", "&amp;amp;")}\nEarly life.\nSection::::A long one that has many words.\n{C}\n</doc>\n"""
NUMBERED = list(enumerate(PROSE, 1))
WITH_MARKUP = {
    "wikiextractor": WIKI,
    "numbered": "".join(f"{number}\t{line}\n" for number, line in NUMBERED),
    "tsv": "id\tText\tsource\n" + "".join(f"{number}\t{line}\tgazette\n" for number, line in NUMBERED),
    "csv": '"","text"\n' + "".join(f'"{number}","{line.replace('"', '""')}"\n' for number, line in NUMBERED),
    "entities": "\n".join(PROSE).replace("&", "&amp;").replace('"', "&#34;"),
}  # fmt: skip


def source_of(content, format="auto"):
    path = Path("corpus")
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return InputFile(identity=sha256(path), path=str(path), format=format)


def read_sentences(content):
    source = source_of(content)
    passages = read_passages(replace(source, cleaning=cleaning_level(source)))
    return [sentence for passage in passages for sentence in passage.sentences]


def pdf(*pages):
    from matplotlib import rc_context
    from matplotlib.backends.backend_pdf import PdfPages
    from matplotlib.figure import Figure

    file = io.BytesIO()
    with rc_context({"pdf.fonttype": 42}), PdfPages(file) as book:
        for lines in pages:
            page = Figure()
            for number, line in enumerate(lines):
                page.text(0.1, 0.9 - 0.1 * number, line)
            book.savefig(page)
    return file.getvalue()


def word_file():
    import docx

    document = docx.Document()
    document.add_heading("Who is the cat?")
    for paragraph in (f"{A} {B}", "Exercise 1", C):
        document.add_paragraph(paragraph)
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


@pytest.mark.parametrize("name", WITH_MARKUP)
def test_only_the_prose_is_read(name):
    assert read_sentences(WITH_MARKUP[name]) == PROSE


@pytest.mark.parametrize(
    ("content", "format", "cleaning"),
    [
        (A, "auto", 1),
        (A, "wikiextractor", 2),
        (WITH_MARKUP["entities"], "text", 2),
        (WITH_MARKUP["entities"], "tokenised", 1),
        (WITH_MARKUP["numbered"], "auto", 2),
        (WITH_MARKUP["numbered"], "numbered", 1),
        ("<html>&amp;", "auto", 1),
    ],
)
def test_the_cleaning_that_enters_a_texts_hash(content, format, cleaning):
    assert cleaning_level(source_of(content, format)) == cleaning


def test_word_and_pdf_files():
    assert read_sentences(word_file()) == PROSE
    pages = [
        ["Reader 1", "Unit one", f"{A} It slept on the so-", "1"],
        ["Reader 2", f"fa & dreamt. {C}", "2"],
    ]
    assert read_sentences(pdf(*pages)) == PROSE
    with pytest.raises(SimreaderError, match="If it is a scan"):
        read_sentences(pdf([]))


def test_a_table_without_a_text_column_is_refused():
    with pytest.raises(SimreaderError, match="no column `text`"):
        read_sentences("id,body\n1,One.\n2,Two.\n3,Three.\n")


def test_wikiextractors_rarer_tags_go_and_change_only_their_own_texts():
    tagged = WIKI.replace(
        "Nobody woke", '&lt;ins&gt;Nobody&lt;/ins&gt;&lt;section end="a" /&gt; woke'
    )
    assert read_sentences(tagged) == read_sentences(WIKI)
    assert cleaning_level(source_of(WIKI)) == 2


def test_a_table_is_known_anywhere_in_an_archive():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("a.txt", "\n".join(PROSE))
        archive.writestr("b.csv", WITH_MARKUP["csv"])
    assert read_sentences(content.getvalue()) == PROSE + PROSE

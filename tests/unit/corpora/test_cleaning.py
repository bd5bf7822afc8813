"""Corpora that hold more than prose."""

import io
from pathlib import Path

import pytest

from simreader import api
from simreader.core.errors import SimreaderError
from simreader.corpora.formats.readers import read_passages
from simreader.runner.step import spec_of
from support.helpers import plan_of, run_study

PROSE = [
    'The cat said "no", and left.',
    "It slept on the sofa & dreamt.",
    "Nobody woke it that day.",
]
A, B, C = PROSE
WIKI = f"""<doc id="1">\nCat\n\n{A} It weighs . {B.replace("&", "&amp;amp;")}\nEarly life.\nSection::::A long one that has many words.\n{C}\n</doc>\n"""


def study(source="corpus", **text):
    return {"name": "s", "texts": {"it": {"language": "en", "sources": [source], **text}}, "corpora": {"c": {"mix": {"it": 1}}},
            "architectures": {"a": {"type": "srn", "epochs": 1, "batch_size": 2}},
            "models": {"m": {"corpus": "c", "architecture": "a", "size": 4, "seed": 1}}}  # fmt: skip


def text_of(content, source="corpus", **text):
    if content is not None:
        Path("corpus").write_bytes(content if isinstance(content, bytes) else content.encode())
    return spec_of(plan_of(study(source, **text)).of_step("text")[0])


def sentences(text):
    return [
        each
        for file in text.sources
        for passage in read_passages(file)
        for each in passage.sentences
    ]


def pdf(*pages):
    from matplotlib import rc_context
    from matplotlib.backends.backend_pdf import PdfPages
    from matplotlib.figure import Figure

    with rc_context({"pdf.fonttype": 42}), PdfPages(file := io.BytesIO()) as book:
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
    document.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        WIKI,
        "".join(f"{n}\t{each}\n" for n, each in enumerate(PROSE, 1)),
        "id\tText\tsource\n"
        + "".join(f"{n}\t{each}\tgazette\n" for n, each in enumerate(PROSE, 1)),
        '"","text"\n'
        + "".join('"{}","{}"\n'.format(n, each.replace('"', '""')) for n, each in enumerate(PROSE)),
        "\n".join(PROSE).replace("&", "&amp;").replace('"', "&#34;"),
    ],
    ids=["wikiextractor", "numbered", "tsv", "csv", "entities"],
)
def test_only_the_prose_is_read(content):
    assert sentences(text_of(content)) == PROSE


def test_word_and_pdf_files():
    assert sentences(text_of(word_file())) == PROSE
    pages = [
        ["Reader 1", "Unit one", f"{A} It slept on the so-", "1"],
        ["Reader 2", f"fa & dreamt. {C}", "2"],
    ]
    assert sentences(text_of(pdf(*pages))) == PROSE
    with pytest.raises(SimreaderError, match="If it is a scan"):
        sentences(text_of(pdf([])))


def test_a_table_without_a_text_column_is_refused():
    with pytest.raises(SimreaderError, match="no column `text`"):
        sentences(text_of("id,body\n1,One.\n2,Two.\n3,Three.\n"))


def test_an_encoding_is_asked_for_and_used():
    with pytest.raises(SimreaderError, match="state its `encoding`"):
        sentences(text_of("Het café.".encode("utf-16")))
    assert sentences(text_of(None, {"path": "corpus", "encoding": "UTF-16"})) == ["Het café."]


def test_a_pattern_passes_over_stray_files():
    Path("books/__MACOSX").mkdir(parents=True)
    for name in ("a.txt", "Thumbs.db", "~$a.txt", "__MACOSX/a.txt"):
        Path("books", name).write_text(A)
    assert sentences(text_of(None, "books/**/*")) == [A]


def test_turkish_capitals():
    Path("corpus").write_text("".join(f"İki IŞIK {n} kez yandı.\n" for n in range(60)))
    run_study(study(language="tr", lowercase=True), "text", "corpus", "train")
    model = api.load_model(next(Path("results/models").glob("srn-*")))
    assert {"iki", "ışık"} <= set(model.vocabulary.words)
    assert not api.score(model, "Işık İKİ iki").unknown.any()

"""Every corpus format gives the same sentences, or an error that names the file."""

import bz2
import gzip
import json
import lzma
import shutil
import textwrap
from itertools import islice
from pathlib import Path

import pandas as pd
import pytest

from simreader.core.errors import SimreaderError
from simreader.core.model_specs import Tokeniser
from simreader.core.specs import InputFile
from simreader.corpora.formats.catalogue import FORMATS, CorpusFormat
from simreader.corpora.formats.passages import sentence_passages
from simreader.corpora.formats.readers import read_passages
from simreader.corpora.tokenise import tokenise

PROSE = "The cat (a tom) didn't move. It slept."
TOKENS = ["The cat ( a tom ) did n't move .", "It slept ."]
DUMP = """<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.10/"><siteinfo><namespaces>
<namespace key="0" case="first-letter"/></namespaces></siteinfo>
<page><title>Tom</title><ns>0</ns><id>1</id><redirect title="Cat"/>
<revision><id>1</id><text>#REDIRECT [[Cat]]. Go there.</text></revision></page>
<page><title>Talk</title><ns>1</ns><id>2</id><revision><id>2</id><text>Not prose.</text></revision></page>
<page><title>Cat</title><ns>0</ns><id>3</id><revision><id>3</id><text>{{Infobox|a=Hidden.}}
[[Bestand:Cat.jpg|thumb|A [[caption]].]]
== Why? ==
The '''cat''' (a [[Male cat|tom]]) didn't move.&lt;ref&gt;A source.&lt;/ref&gt; It slept.
{|
| A cell.
|}
[[Category:Cats]]</text></revision></page></mediawiki>"""


def conllu(columns):
    return "\n".join(
        "".join(f"{n}\t{word}{columns}\n" for n, word in enumerate(sentence.split(), 1))
        for sentence in TOKENS
    )


CONTENTS = {
    "text": PROSE,
    "windows": "\ufeff\r\n" + PROSE + "\r\n\r\n",
    "tokenised": "".join(f"{sentence} <eos>\n" for sentence in TOKENS),
    "conllu": "# sent_id = 1\n" + conllu("\t_" * 8),
    "three columns": conllu("\tO"),
    "wikiextractor": f'<doc id="1" title="Why?">\nWhy?\n\n{PROSE}\nSee also\n</doc>\n',
    "wikiextractor json": json.dumps({"id": "1", "text": PROSE}),
    "dump": DUMP,
}


def read(path, format="auto"):
    return [
        [" ".join(tokenise(sentence, Tokeniser())) for sentence in passage.sentences]
        for passage in read_passages(InputFile(identity="", path=str(path), format=format))
        if any(sentence.strip() for sentence in passage.sentences)
    ]


def read_sentences(path, format="auto"):
    return [sentence for passage in read(path, format) for sentence in passage]


@pytest.mark.parametrize("name", CONTENTS)
@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress])
def test_every_format_gives_the_same_sentences(name, pack):
    Path("source").write_bytes(pack(CONTENTS[name].encode()))
    assert read_sentences("source") == TOKENS


def test_a_new_format_needs_only_its_row(monkeypatch):
    def read_turns(member):
        return sentence_passages(json.loads(line)["turn"] for line in member.lines())

    def has_turns(member):
        return member.start.startswith('{"turn"')

    Path("source").write_bytes(gzip.compress(json.dumps({"turn": PROSE}).encode()))
    with pytest.raises(SimreaderError, match="is not plain text"):
        read_sentences("source")
    monkeypatch.setitem(FORMATS, "turns", CorpusFormat(read=read_turns, has_signature=has_turns))
    assert read_sentences("source") == read_sentences("source", "turns") == TOKENS


def test_parquet():
    pd.DataFrame({"text": [f"{PROSE}\n\nZie ook", None]}).to_parquet("source")
    assert read("source") == [TOKENS]


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar"])
def test_archives_are_read_in_order_without_their_clutter(kind):
    Path("texts/__MACOSX").mkdir(parents=True)
    Path("texts/__MACOSX/a.txt").write_bytes(b"\0\5")
    Path("texts/b.txt.gz").write_bytes(gzip.compress(b"It slept."))
    Path("texts/a.txt").write_text("The cat (a tom) didn't move.")
    assert read_sentences(shutil.make_archive("packed", kind, "texts")) == TOKENS


def test_wrapped_lines_are_joined():
    paragraph = textwrap.fill(" ".join([PROSE] * 30), 70)
    Path("book").write_text(f"{paragraph}\n\n{paragraph}")
    assert read_sentences("book") == TOKENS * 60


def test_articles_stay_together():
    Path("a").write_text(f"# newdoc\n{conllu('\t_')}\n# newdoc\n{conllu('\t_')}")
    Path("b").write_text(f" = A = \n = = B = = \n {' '.join(TOKENS)} \n = C = \n A co @-@ op . \n")
    Path("c").write_text(PROSE)
    assert read("a") == [TOKENS, TOKENS]
    assert read("b") == [TOKENS, ["A co-op ."]]
    assert read("c", "articles") == [TOKENS]


def test_conllu_takes_words_as_they_were_written():
    Path("a").write_text("1\tIch\t_\n2-3\tzum\t_\n2\tzu\t_\n3\tdem\t_\n3.1\tgehe\t_\n4\tZoo\t_\n")
    assert read_sentences("a") == ["Ich zum Zoo"]


def test_reading_stops_once_there_is_enough():
    Path("long").write_bytes(b"It slept.\n" * 100_000 + b"\xff")
    assert len(list(islice(read_passages(InputFile(identity="", path="long")), 5))) == 5


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Het café.".encode("cp1252"), "not in the UTF-8"),
        (PROSE.encode("utf-16"), "not in the UTF-8"),
        (PROSE.encode("utf-16-le"), "not in the UTF-8"),
        (gzip.compress(PROSE.encode(), mtime=0)[:-9], "cannot be read"),
        (b"%PDF-1.4", "not a whole PDF"),
        (b"1\tA\t_\nB\n", "line 2"),
        (b'<doc id="1">\nA\n', "cut off"),
        (DUMP[:-40].encode(), "not a whole MediaWiki dump"),
        (b"PAR1 and no more", "not a whole parquet"),
    ],
)
def test_a_source_that_cannot_be_read_is_named(content, message):
    Path("source").write_bytes(content)
    with pytest.raises(SimreaderError, match=f"source.*{message}"):
        read("source")


@pytest.mark.parametrize(
    ("pattern", "words"),
    [("dump-en/*", "Anarchism is a political philosophy"), ("dump-nl/*", "was een Duits filosoof")],
)
def test_real_dumps_come_out_as_prose(shared, pattern, words):
    path = next(shared.glob(f"data/{pattern}"))
    passages = islice(read_passages(InputFile(identity="", path=str(path))), 3)
    sentences = [sentence for passage in passages for sentence in passage.sentences]
    assert len(sentences) > 20
    assert words in sentences[0]
    for markup in ("[[", "{{", "<ref", "thumb|"):
        assert not any(markup in sentence for sentence in sentences)

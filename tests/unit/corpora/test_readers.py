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
from simreader.corpora.formats.readers import read_passages
from simreader.corpora.tokenise import tokenise
from support.helpers import plan_of, tiny_study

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


FORMATS = {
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
        for passage in read_passages(InputFile("", str(path), format))
        if any(sentence.strip() for sentence in passage.sentences)
    ]


def flat(path, format="auto"):
    return [sentence for passage in read(path, format) for sentence in passage]


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress])
def test_every_format_gives_the_same_sentences(name, pack):
    Path("source").write_bytes(pack(FORMATS[name].encode()))
    assert flat("source") == TOKENS


def test_parquet():
    pd.DataFrame({"text": [f"{PROSE}\n\nZie ook", None]}).to_parquet("source")
    assert read("source") == [TOKENS]


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar"])
def test_archives_are_read_in_order_without_their_clutter(kind):
    Path("texts/__MACOSX").mkdir(parents=True)
    Path("texts/__MACOSX/a.txt").write_bytes(b"\0\5")
    Path("texts/b.txt.gz").write_bytes(gzip.compress(b"It slept."))
    Path("texts/a.txt").write_text("The cat (a tom) didn't move.")
    assert flat(shutil.make_archive("packed", kind, "texts")) == TOKENS


@pytest.mark.parametrize("pattern", ["my [texts]", "my*/**/*.txt"])
def test_folders_and_patterns(pattern):
    for name in ("b.txt", "a/z.txt", ".DS_Store"):
        Path("my [texts]", name).parent.mkdir(exist_ok=True, parents=True)
        Path("my [texts]", name).write_text(name)
    study = tiny_study()
    study["texts"]["en"]["sources"] = [pattern]
    sources = plan_of(study).of_step("text")[0].spec["sources"]
    assert [source["path"] for source in sources] == ["my [texts]/a/z.txt", "my [texts]/b.txt"]


def test_wrapped_lines_are_joined():
    paragraph = textwrap.fill(" ".join([PROSE] * 30), 70)
    Path("book").write_text(f"{paragraph}\n\n{paragraph}")
    assert flat("book") == TOKENS * 60


def test_articles_stay_together():
    Path("a").write_text(f"# newdoc\n{conllu('\t_')}\n# newdoc\n{conllu('\t_')}")
    Path("b").write_text(f" = A = \n = = B = = \n {' '.join(TOKENS)} \n = C = \n A co @-@ op . \n")
    Path("c").write_text(PROSE)
    assert read("a") == [TOKENS, TOKENS]
    assert read("b") == [TOKENS, ["A co-op ."]]
    assert read("c", "articles") == [TOKENS]


def test_conllu_takes_words_as_they_were_written():
    Path("a").write_text("1\tIch\t_\n2-3\tzum\t_\n2\tzu\t_\n3\tdem\t_\n3.1\tgehe\t_\n4\tZoo\t_\n")
    assert flat("a") == ["Ich zum Zoo"]


def test_reading_stops_once_there_is_enough():
    Path("long").write_bytes(b"It slept.\n" * 100_000 + b"\xff")
    assert len(list(islice(read_passages(InputFile("", "long")), 5))) == 5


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
    passages = islice(read_passages(InputFile("", str(next(shared.glob(f"data/{pattern}"))))), 3)
    sentences = [sentence for passage in passages for sentence in passage.sentences]
    assert len(sentences) > 20
    assert words in sentences[0]
    assert not [s for s in sentences if any(mark in s for mark in ("[[", "{{", "<ref", "thumb|"))]

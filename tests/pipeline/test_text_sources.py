"""What a study says of a text's sources reaches the job that reads them."""

from pathlib import Path

import pytest

from simreader import api
from simreader.core.errors import SimreaderError
from simreader.corpora.formats.readers import read_all_passages
from support.helpers import plan_of, run_study

SENTENCE = 'The cat said "no", and left.'


def study_of(source, **text):
    return {
        "name": "s",
        "texts": {"it": {"language": "en", "sources": [source], **text}},
        "corpora": {"c": {"mix": {"it": 1}}},
        "architectures": {"a": {"type": "srn", "epochs": 1, "batch_size": 2}},
        "models": {"m": {"corpus": "c", "architecture": "a", "size": 4, "seed": 1}},
    }


def planned_files(source):
    return plan_of(study_of(source)).of_step("text")[0].spec.sources


def read_sentences(source):
    passages = read_all_passages(planned_files(source))
    return [sentence for passage in passages for sentence in passage.sentences]


def test_a_source_with_markup_is_cleaned():
    Path("corpus").write_text(SENTENCE.replace('"', "&#34;"))
    assert read_sentences("corpus") == [SENTENCE]


def test_an_encoding_is_asked_for_and_used():
    Path("corpus").write_bytes("Het café.".encode("utf-16"))
    with pytest.raises(SimreaderError, match="state its `encoding`"):
        read_sentences("corpus")
    assert read_sentences({"path": "corpus", "encoding": "UTF-16"}) == ["Het café."]


@pytest.mark.parametrize("pattern", ["my [texts]", "my*/**/*.txt"])
def test_folders_and_patterns(pattern):
    for name in ("b.txt", "a/z.txt", ".DS_Store"):
        Path("my [texts]", name).parent.mkdir(exist_ok=True, parents=True)
        Path("my [texts]", name).write_text(name)
    paths = [file.path for file in planned_files(pattern)]
    assert paths == ["my [texts]/a/z.txt", "my [texts]/b.txt"]


def test_a_pattern_passes_over_stray_files():
    Path("books/__MACOSX").mkdir(parents=True)
    for name in ("a.txt", "Thumbs.db", "~$a.txt", "__MACOSX/a.txt"):
        Path("books", name).write_text(SENTENCE)
    assert read_sentences("books/**/*") == [SENTENCE]


def test_turkish_capitals():
    Path("corpus").write_text("".join(f"İki IŞIK {n} kez yandı.\n" for n in range(60)))
    run_study(study_of("corpus", language="tr", lowercase=True), "text", "corpus", "train")
    model = api.load_model(next(Path("results/models").glob("srn-*")))
    assert {"iki", "ışık"} <= set(model.vocabulary.words)
    assert not api.score(model, "Işık İKİ iki").unknown.any()

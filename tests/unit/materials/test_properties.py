"""What must hold for any table, sentence and word."""

import csv
import io
import unicodedata
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from simreader import api
from simreader.core.model_specs import Tokeniser
from simreader.core.specs import InputFile, TableSpec
from simreader.corpora.tokenise import split_sentences, tokenise, tokenise_words
from simreader.materials.tables.sheets import read_sheet
from simreader.models.huggingface.align import subwords_of
from support.helpers import SHAPES, random_model

quick = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=80,
    suppress_health_check=list(HealthCheck),
)
WORD = st.text("abTéİß한1.,;|'\"-!()", min_size=1, max_size=6)
WORDS = st.lists(WORD, min_size=1, max_size=8)
MODEL = random_model(SHAPES["lstm"], ["a", "b", "ab", ".", ",", "'", "1"])


@quick
@given(
    st.lists(st.lists(WORDS.map(" ".join), min_size=3, max_size=3), min_size=1, max_size=4),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8-sig", "utf-16"]),
    st.sampled_from(["", "My items\n\n"]),
)
def test_a_saved_table_is_read_back(rows, separator, quoting, ending, encoding, title):
    text, header = io.StringIO(), ["sentence", "note", "more"]
    csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=ending).writerows(
        [header, *rows]
    )
    Path("t.csv").write_bytes((title + text.getvalue()).encode(encoding))
    table = read_sheet(TableSpec(InputFile("", "t.csv", encoding=encoding)), header)
    assert table.cells.to_numpy().tolist() == rows


@quick
@given(WORDS)
def test_a_words_tokens_spell_that_word(words):
    spelt = ["".join(each) for each in tokenise_words(words, Tokeniser())]
    assert spelt == [unicodedata.normalize("NFC", word).replace("''", '"') for word in words]
    assert "".join("".join(split_sentences(" ".join(words))).split()) == "".join(words)


@quick
@given(WORDS)
def test_a_words_surprisal_is_that_of_its_own_tokens(words):
    by_word = api.score(MODEL, " ".join(words))
    each = iter(
        api.score(
            MODEL, " ".join(tokenise(" ".join(words), Tokeniser())), pretokenized=True
        ).surprisal
    )
    wanted = [sum(next(each) for _ in tokens) for tokens in tokenise_words(words, Tokeniser())]
    assert (list(by_word.word), list(by_word.surprisal)) == (words, pytest.approx(wanted, abs=1e-4))


@pytest.fixture(scope="module", params=["with offsets", "without"])
def tokenizer(request):
    from unit.models.test_pretrained_families import tokenizer_of, transformers

    return (
        transformers.ByT5Tokenizer()
        if request.param == "without"
        else tokenizer_of(text=["ab ab. (Té) 1,1 a'b"])
    )


@quick
@given(WORDS)
def test_each_subword_goes_to_the_word_that_it_spells(tokenizer, words):
    found = subwords_of(tokenizer, words, [True] * len(words))
    assert [
        tokenizer.decode(each, clean_up_tokenization_spaces=False).strip() for each in found
    ] == words
    assert [n for each in found for n in each] == tokenizer(
        " ".join(words), add_special_tokens=False
    ).input_ids

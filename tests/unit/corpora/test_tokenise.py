"""Raw and tokenised text give the same tokens and sentences."""

import random
import unicodedata

import pytest
from hypothesis import given

from simreader.core.model_specs import Tokeniser
from simreader.corpora.tokenise import split_sentences, tokenise, tokenise_words
from support.strategies import WORDS, quick

CASED = Tokeniser()


@pytest.mark.parametrize(
    ("raw", "tokenised"),
    [
        ("tree.", "tree ."),
        ("He hasn't, can't and won't.", "He has n't , ca n't and wo n't ."),
        ("John’s (old) “dog”!", "John 's ( old ) \" dog \" !"),
        ("They'd've gone…", "They 'd 've gone ..."),
        ("the dogs' 'home'", "the dogs ' ' home '"),
        ("Mr. J. Smith of the U.S. paid $1,000.50 at 10:30.", "Mr. J. Smith of the U.S. paid $ 1,000.50 at 10:30 ."),
        ("He took vitamin C.", "He took vitamin C ."),
        ("zo'n auto's, o.a. 's avonds in Zuid-Afrika", "zo'n auto 's , o.a. 's avonds in Zuid-Afrika"),
        ("l'homme qu'il aime", "l' homme qu' il aime"),
        ("well—no--yes", "well — no -- yes"),
        ("soft\u00adhyphen a <unk>", "softhyphen a <unk>"),
        ("<eos>", "< eos >"),
        ("हिन्दी 한국어를 中文。", "हिन्दी 한국어를 中 文 。"),
    ],
)  # fmt: skip
def test_raw_and_tokenised_text_come_out_alike(raw, tokenised):
    assert tokenise(raw, CASED) == tokenise(tokenised, CASED) == tokenised.split()


def test_other_tools_brackets_and_quotes():
    expected = tokenise('("a") "b"', CASED)
    assert tokenise("-LRB- `` a '' -RRB- « b »", CASED) == expected


def test_tokenising_twice_changes_nothing():
    chance = random.Random(0)
    words = ["the", "Cat", "isn't", "U.S.", "Dr.", "I", "it’s", "3.5", "co-op", "é", "zo'n", "A."]
    for _ in range(2000):
        sentence = " ".join(
            chance.choice(["", "", "(", "“", "["])
            + word
            + chance.choice(["", "", ",", "?", ")", "”"])
            for word in chance.choices(words, k=4)
        )
        for tokeniser in (CASED, Tokeniser(lowercase=True)):
            once = tokenise(f"{sentence} end.", tokeniser)
            assert tokenise(" ".join(once), tokeniser) == once, sentence


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. J. Smith left the U.S. Army in 1990.", "Why?", "“No idea.”", "(He is 3.5 m tall.)", "20 came."],
        ["It is Ann's.", "It was 5 °C.", "See e.g. Table 2, etc. and more."],
        ['He said " no . "', "She left .", '" Why ? " he asked .'],
        ["他来了。", "她走了！"],
    ],
)  # fmt: skip
def test_sentence_splitting(sentences):
    assert list(split_sentences(" ".join(sentences))) == sentences


@quick
@given(WORDS)
def test_a_words_tokens_spell_that_word(words):
    spelt = ["".join(tokens) for tokens in tokenise_words(words, Tokeniser())]
    assert spelt == [unicodedata.normalize("NFC", word).replace("''", '"') for word in words]
    assert "".join("".join(split_sentences(" ".join(words))).split()) == "".join(words)

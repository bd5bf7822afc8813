"""Whatever is typed, each word is given the tokens that spell it, and their surprisal."""

from itertools import islice

import pytest
from hypothesis import given

from simreader import api
from simreader.core.model_specs import Tokeniser
from simreader.corpora.tokenise import tokenise, tokenise_words
from simreader.models.huggingface.align import subwords_of
from support.helpers import SHAPES, random_model
from support.strategies import WORDS, quick

MODEL = random_model(SHAPES["lstm"], ["a", "b", "ab", ".", ",", "'", "1"])


@quick
@given(WORDS)
def test_a_words_surprisal_is_that_of_its_own_tokens(words):
    sentence = " ".join(words)
    by_word = api.score(MODEL, sentence)
    by_token = api.score(MODEL, " ".join(tokenise(sentence, Tokeniser())), pretokenized=True)
    surprisals = iter(by_token.surprisal)
    sums = [sum(islice(surprisals, len(tokens))) for tokens in tokenise_words(words, Tokeniser())]
    assert list(by_word.word) == words
    assert list(by_word.surprisal) == pytest.approx(sums, abs=1e-4)


@pytest.fixture(scope="module", params=["with offsets", "without"])
def tokenizer(request):
    transformers = pytest.importorskip("transformers")
    tokenizers = pytest.importorskip("tokenizers")
    if request.param == "without":
        return transformers.ByT5Tokenizer()
    byte_pairs = tokenizers.Tokenizer(tokenizers.models.BPE())
    byte_pairs.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    byte_pairs.decoder = tokenizers.decoders.ByteLevel()
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=290,
        initial_alphabet=tokenizers.pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    byte_pairs.train_from_iterator(["ab ab. (Té) 1,1 a'b"], trainer)
    return transformers.PreTrainedTokenizerFast(tokenizer_object=byte_pairs)


@quick
@given(WORDS)
def test_each_subword_goes_to_the_word_that_it_spells(tokenizer, words):
    by_word = subwords_of(tokenizer, words, [True] * len(words))
    spelt = [tokenizer.decode(ids, clean_up_tokenization_spaces=False).strip() for ids in by_word]
    assert spelt == words
    whole = tokenizer(" ".join(words), add_special_tokens=False).input_ids
    assert [subword for ids in by_word for subword in ids] == whole

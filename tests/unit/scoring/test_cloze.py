"""Predicted words, against `score`, against a search of everything, and against transformers."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
import torch

from simreader import api
from simreader.core import SimreaderError
from simreader.core.model_specs import Tokeniser
from simreader.models.ngram import KneserNey, count_tables
from simreader.scoring import word_search
from support.helpers import SHAPES, random_model, random_sentences
from support.pretrained_models import save_random_model, tokenizer_of

FRAMES = ["w2 w3", "w9 w8 w7 w6 w5 w4 w3 w2", ""]
PIECES = ["▁a", "▁b", "▁ab", "▁.", "a", "b"]


def ngram_model():
    model = random_model(SHAPES["srn"])
    stream = np.concatenate([np.append(tokens, 0) for tokens in random_sentences([5] * 200)])
    return replace(model, network=KneserNey(count_tables(stream, 3, 50), 50))


def pretrained_model(family="gpt2", sentencepiece=False, space_correction=True, **settings):
    tokenizer = tokenizer_of(sentencepiece=sentencepiece, eos_token="</s>")
    save_random_model(tokenizer, family, **settings)
    return api.load_huggingface("model", space_correction=space_correction, device="cpu")


def score_in_frames(model, words, ending="."):
    """Put each predicted word into its frame as a target, and score it."""
    sentences = words.frame + " [" + words.word + "]" + ending
    measures = [model.surprisal_column, "probability", "rank"]
    return api.score(model, list(sentences), measures=measures)


@pytest.mark.parametrize("name", [*SHAPES, "ngram"])
def test_a_model_of_words_predicts_those_with_the_least_surprisal(name):
    model = ngram_model() if name == "ngram" else random_model(SHAPES[name], [".", "'s"])
    known = [word for word in model.vocabulary.words if word.startswith("w")]
    for frame in FRAMES:
        words = api.predict(model, frame, top=5)
        everything = api.score(model, [f"{frame} {word}" for word in known])
        bits = everything.groupby("sentence").surprisal.last().set_axis(known)
        np.testing.assert_allclose(words.probability, 2 ** -bits.nsmallest(5), rtol=1e-4)
        np.testing.assert_allclose(words.probability, 2 ** -bits[words.word], rtol=1e-4)
        scored = score_in_frames(model, words)
        np.testing.assert_allclose(scored.probability, words.probability, rtol=1e-4)
        assert list(scored["rank"]) == list(words["rank"])


def test_the_search_finds_the_likeliest_of_all_words_that_pieces_can_spell():
    model = random_model(SHAPES["lstm"], PIECES, size=len(PIECES) + 2)
    model = replace(model, tokeniser=Tokeniser(subwords=True))
    spellings = [
        "".join(letters) for length in range(1, 7) for letters in product("ab", repeat=length)
    ]
    everything = pd.DataFrame({"frame": "a b", "word": spellings})
    scored = score_in_frames(model, everything).sort_values("probability", ascending=False)
    words = api.predict(model, "a b", top=6)
    assert list(words.word) == list(scored.word[:6])
    assert any(f"▁{word}" not in PIECES for word in words.word)
    np.testing.assert_allclose(words.probability, scored.probability[:6], rtol=1e-4)
    assert list(scored["rank"][:6]) == [1, 2, 3, 4, 5, 6]
    assert (scored.probability < 2**-scored.surprisal).all()


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"space_correction": False},
        {"space_correction": "minicons"},
        {"family": "llama", "sentencepiece": True, "intermediate_size": 16},
        {
            "family": "mistral",
            "sliding_window": 3,
            "intermediate_size": 16,
            "num_key_value_heads": 2,
        },
        {"family": "mamba", "state_size": 4, "tie_word_embeddings": False},
    ],
    ids=str,
)
def test_a_pretrained_models_words_have_the_probability_and_rank_that_score_gives(settings):
    model = pretrained_model(**settings)
    words = api.predict(model, ["The baker didn't", ""], top=3)
    assert list(words["rank"]) == [1, 2, 3] * 2
    before_a_stop = score_in_frames(model, words)
    for scored in (before_a_stop, score_in_frames(model, words, ending=" the")):
        np.testing.assert_allclose(scored.probability, words.probability, rtol=1e-3)
        assert list(scored["rank"]) == list(words["rank"])
    # Before a stop, surprisal has no term for the word's end, and differs in nothing else.
    ends = [
        probability_of_ending(model, f"{row.frame} {row.word}".strip())
        for row in words.itertuples()
    ]
    np.testing.assert_allclose(2**-before_a_stop.surprisal * ends, words.probability, rtol=1e-3)


@torch.no_grad()
def probability_of_ending(model, text):
    """Ask transformers how likely it is that nothing is added to a text's last word."""
    tokenizer, network = model.network.tokenizer, model.network.model
    ids = [tokenizer.eos_token_id, *tokenizer(text, add_special_tokens=False).input_ids]
    following = network(torch.tensor([ids])).logits[0, -1].softmax(0)
    total = 0.0
    for token, probability in enumerate(following.tolist()):
        added = tokenizer.decode([ids[-1], token]).removeprefix(tokenizer.decode(ids[-1:]))
        start = added[1:2] if added[:1] in ("'", "-") else added[:1]
        goes_on = start.isalnum() or start == "\ufffd" or added in ("'", "-")
        # Whatever the tokenizer, this letter at a token's start is taken for a space.
        goes_on = goes_on and not added.startswith("Ġ")
        total += 0 if goes_on else probability
    return total


def test_a_low_rank_counts_each_likelier_first_piece_as_a_word(monkeypatch):
    model = random_model(SHAPES["lstm"], PIECES, size=len(PIECES) + 2)
    model = replace(model, tokeniser=Tokeniser(subwords=True))
    assert api.score(model, "a [bbbbbbbb]", measures="rank")["rank"][0] > 3
    monkeypatch.setattr(word_search, "EXACT_RANKS", 2)
    assert api.score(model, "a [bbbbbbbb]", measures="rank")["rank"][0] == 3


@pytest.mark.parametrize(
    "frame", ["w2 w3 ___.", "w2 w3___ w9", "w2 w3 ...", "w2 w3…", "w2 w3 [w4] w5"]
)
def test_a_blank_or_a_target_says_where_to_predict(frame):
    model = random_model(SHAPES["gru"])
    expected = api.predict(model, "w2 w3").drop(columns="frame")
    pd.testing.assert_frame_equal(api.predict(model, frame).drop(columns="frame"), expected)
    items = pd.DataFrame({"sentence": ["w2 w3 w4 w5", "w6"], "target": ["w4", None]})
    pd.testing.assert_frame_equal(api.predict(model, items)[list(expected)], expected)


def test_a_masked_model_fills_a_blank_as_it_scores_a_target():
    tokenizer = tokenizer_of(
        first="<s>", bos_token="<s>", eos_token="</s>", mask_token="<|im_start|>"
    )
    save_random_model(
        tokenizer, "bert", "AutoModelForMaskedLM", intermediate_size=16, pad_token_id=2
    )
    model = api.load_huggingface("model", device="cpu")
    words = api.predict(model, "The baker ___.", top=2)
    scored = score_in_frames(model, words.assign(frame="The baker"))
    np.testing.assert_allclose(2**-scored.pseudo_surprisal, words.probability, rtol=1e-3)
    np.testing.assert_allclose(scored.probability, words.probability, rtol=1e-3)
    assert list(scored["rank"]) == [1, 2]
    with pytest.raises(SimreaderError, match="Write a blank and what follows it"):
        api.predict(model, "The baker")
    with pytest.raises(SimreaderError, match="gives no `surprisal`"):
        api.score(model, "The baker", measures="surprisal")

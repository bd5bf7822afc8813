"""Small random masked models, read by us and by transformers called directly."""

import math

import pytest
import torch

from simreader import api
from simreader.core import SimreaderError
from simreader.materials.align import align
from simreader.scoring.adapted_model import adapted_model
from simreader.scoring.words import score_words
from support.pretrained_models import (
    direct_pseudo_surprisal,
    save_masked_model,
    tokenizer_of,
    wordpiece_tokenizer,
)

TEXTS = ["The baker didn't mend the lantern, sadly.", "Het café is 3,50 waard.", "The lamp"]


def score(texts):
    model = api.load_huggingface("model", device="cpu")
    return score_words(model, [align(model, text.split()) for text in texts])


@pytest.mark.parametrize(
    ("family", "settings"),
    [
        ("bert", {}),
        ("distilbert", {"hidden_dim": 32}),
        ("roberta", {}),
        ("albert", {"embedding_size": 8}),
        ("electra", {"embedding_size": 8}),
    ],
)
def test_a_family_agrees_with_transformers(family, settings):
    tokenizer = wordpiece_tokenizer()
    model = save_masked_model(tokenizer, family, **settings)
    table = score([*TEXTS, ""])
    assert list(table.columns) == ["sentence", "position", "word", "unknown", "pseudo_surprisal"]
    by_token = [direct_pseudo_surprisal(model, tokenizer, text) for text in TEXTS]
    sums = table.groupby("sentence").pseudo_surprisal.sum()
    assert list(sums) == pytest.approx([sum(bits) for bits in by_token], abs=1e-3)
    assert tokenizer.tokenize("The baker") == ["The", "bak", "##er"]
    assert table.pseudo_surprisal[1] == pytest.approx(sum(by_token[0][1:3]), abs=1e-3)


def test_pieces_that_mark_a_words_start_are_masked_like_those_that_mark_its_rest():
    tokenizer = tokenizer_of(first="<s>", mask_token="<|im_start|>", pad_token="</s>")
    model = save_masked_model(tokenizer, "roberta")
    text = "The baker mended the lantern, sadly."
    expected = sum(direct_pseudo_surprisal(model, tokenizer, text))
    assert score([text]).pseudo_surprisal.sum() == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(("family", "positions"), [("bert", 7), ("roberta", 8)])
def test_a_long_text_is_read_in_a_window_around_each_token(family, positions):
    tokenizer = wordpiece_tokenizer()
    model = save_masked_model(tokenizer, family, max_position_embeddings=positions)
    bits = score(["The a d the lamp e i the s"]).pseudo_surprisal
    for word, window in [(0, "[MASK] a d the lamp"), (4, "d the [MASK] e i")]:
        row = tokenizer(window, return_tensors="pt").input_ids
        with torch.no_grad():
            log_probs = model(row).logits[row == tokenizer.mask_token_id][0].log_softmax(0)
        answer = tokenizer.convert_tokens_to_ids("lamp" if word else "The")
        assert bits[word] == pytest.approx(-log_probs[answer].item() / math.log(2), abs=1e-3)


def test_a_word_that_the_tokenizer_cannot_spell_is_unknown():
    save_masked_model(wordpiece_tokenizer())
    assert list(score(["The ᚠᚢ lamp"]).unknown) == [0, 1, 0]


def test_a_masked_model_neither_adapts_nor_takes_a_start_token():
    save_masked_model(wordpiece_tokenizer())
    with pytest.raises(SimreaderError, match="takes no start token"):
        api.load_huggingface("model", start_token="[CLS]")
    model = api.load_huggingface("model", device="cpu")
    with pytest.raises(SimreaderError, match="cannot adapt"):
        adapted_model(model, [align(model, ["The", "lamp"])], rate=0.1)

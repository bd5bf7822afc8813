"""Small random models of several families, read by us and by transformers called directly."""

import pytest
import torch
from safetensors.torch import load_file, save_file

from simreader import api
from simreader.core.errors import SimreaderError
from simreader.materials.align import align_passage
from simreader.scoring.adaptation import predict_in_order
from support.pretrained_models import (
    SENTENCES,
    direct_surprisal,
    save_random_model,
    tokenizer_of,
    transformers,
)

LLAMA_LIKE = {"intermediate_size": 32, "num_key_value_heads": 2}


def score(sentences=SENTENCES, **options):
    options = {"space_correction": False} | options
    return api.score(api.load_huggingface("model", device="cpu", **options), sentences)


@pytest.mark.parametrize(
    ("family", "settings", "tokenizer_settings", "start_token"),
    [
        ("gpt2", {}, {"eos_token": "<|endoftext|>"}, "<|endoftext|>"),
        ("gpt2", {}, {"first": "<s>"}, "<s>"),
        ("gpt_neox", {"intermediate_size": 32}, {"bos_token": "<s>", "eos_token": "</s>"}, "<s>"),
        ("llama", LLAMA_LIKE, {"first": "<s>", "sentencepiece": True, "chat": True, "eos_token": "</s>"}, "<s>"),
        ("llama", LLAMA_LIKE, {"chat": True, "bos_token": "<|im_start|>", "eos_token": "</s>"}, "<|endoftext|>"),
        ("phi", LLAMA_LIKE | {"bos_token_id": 2}, {"eos_token": "</s>"}, "<|endoftext|>"),
        ("opt", {"ffn_dim": 32, "word_embed_proj_dim": 16, "init_std": 0.5}, {"first": "</s>", "bos_token": "<s>"}, "</s>"),
        ("bloom", {}, {"bos_token": "<s>", "eos_token": "</s>"}, "<s>"),
        ("mamba", {}, {"bos_token": "<|endoftext|>"}, "<|endoftext|>"),
        ("gpt2", {"vocab_size": 290}, {"bos_token": "<s>", "eos_token": "<added later>"}, "<s>"),
    ],
)  # fmt: skip
def test_a_family_agrees_with_transformers(family, settings, tokenizer_settings, start_token):
    tokenizer = tokenizer_of(**tokenizer_settings)
    model = save_random_model(tokenizer, family, **settings)
    straightened = [sentence.replace("“", '"').replace("”", '"') for sentence in SENTENCES]
    expected = [direct_surprisal(model, tokenizer, start_token, text) for text in straightened]
    assert list(score().groupby("sentence").surprisal.sum()) == pytest.approx(expected, abs=1e-3)


def test_a_tokenizer_without_offsets():
    tokenizer = transformers.ByT5Tokenizer()
    model = save_random_model(tokenizer)
    words = SENTENCES[1].split()
    beginnings = [" ".join(words[:end]) for end in range(1, len(words) + 1)]
    expected = [direct_surprisal(model, tokenizer, "</s>", text) for text in beginnings]
    for is_corrected in (False, True):  # no token begins with a space
        scores = score(SENTENCES[1], space_correction=is_corrected)
        assert list(scores.surprisal.cumsum()) == pytest.approx(expected, abs=1e-3)


def test_chinese_is_read_without_spaces_and_no_token_spans_two_words():
    tokenizer = tokenizer_of(text=["渡船傍晚才到"] * 9, bos_token="<s>")
    model = save_random_model(tokenizer)
    words = ["渡船", "傍晚", "才", "到"]
    assert len(tokenizer.tokenize("".join(words))) == 1
    expected = [direct_surprisal(model, tokenizer, "<s>", *words[:end]) for end in range(1, 5)]
    for is_corrected in (False, True):  # no space ends its last word
        scores = score(" ".join(words), space_correction=is_corrected)
        assert list(scores.surprisal.cumsum()) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("is_corrected", [False, True])
def test_adapting_within_a_passage_learns_each_sentence_in_its_context(is_corrected):
    sentences = ["The baker mended the lantern.", "Het café is 3,50 waard."]
    tokenizer = tokenizer_of(bos_token="<s>")
    reference = save_random_model(tokenizer)
    model = api.load_huggingface("model", space_correction=is_corrected, device="cpu")
    passage = align_passage(model, [sentence.split() for sentence in sentences])

    def surprisal_at(rate):
        (prediction,) = predict_in_order(
            model, [passage], entropy=False, rate=rate, carry_gradients=False
        )
        return prediction.surprisal

    assert list(surprisal_at(1e-9)) == pytest.approx(list(surprisal_at(0)), abs=1e-3)
    adapted = surprisal_at(1)
    if not is_corrected:
        first = tokenizer(f"<s>{sentences[0]}", return_tensors="pt").input_ids
        reference(first, labels=first).loss.backward()
        torch.nn.utils.clip_grad_norm_(reference.parameters(), 0.25)
        torch.optim.SGD(reference.parameters(), lr=1).step()
        of_both = direct_surprisal(reference, tokenizer, "<s>", " ".join(sentences))
        of_first = direct_surprisal(reference, tokenizer, "<s>", sentences[0])
        assert adapted[first.shape[1] - 1 : -1].sum() == pytest.approx(of_both - of_first, abs=1e-2)


@pytest.mark.parametrize(
    ("family", "settings", "window"), [("mpt", {"max_seq_len": 16}, 16), ("bloom", {}, 8192)]
)
def test_the_window_is_the_models_own(family, settings, window):
    save_random_model(tokenizer_of(bos_token="<s>"), family, **settings)
    assert api.load_huggingface("model", device="cpu").network.window == window
    assert score(" ".join(SENTENCES * 3)).surprisal.notna().all()


@pytest.mark.parametrize(
    ("family", "auto_class", "cause"),
    [
        ("bart", "AutoModelForSeq2SeqLM", "an encoder and a decoder"),
        ("bert", "AutoModelForMaskedLM", "no mask token"),
        ("bert", "AutoModel", "lacks .* of its weights"),
    ],
)
def test_other_kinds_of_model_are_refused(family, auto_class, cause):
    save_random_model(
        tokenizer_of(bos_token="<s>"),
        family,
        auto_class,
        pad_token_id=1,
        decoder_layers=1,
        decoder_ffn_dim=8,
        encoder_ffn_dim=8,
    )
    with pytest.raises(SimreaderError, match=cause):
        score()


def test_missing_weights_and_start_tokens_are_refused():
    save_random_model(tokenizer_of())
    with pytest.raises(SimreaderError, match="no start token"):
        score()
    with pytest.raises(SimreaderError, match="no token '<bos>'"):
        score(start_token="<bos>")
    weights = load_file("model/model.safetensors")
    incomplete = {name: weight.clone() for name, weight in weights.items() if "ln_f" not in name}
    save_file(incomplete, "model/model.safetensors")
    with pytest.raises(SimreaderError, match="lacks 2 of its weights"):
        score(start_token="<s>")


def test_a_model_without_a_limit_reads_a_long_text_whole():
    tokenizer = tokenizer_of(bos_token="<s>")
    model = save_random_model(tokenizer, "bloom")
    text = " ".join([SENTENCES[1]] * 80)
    assert len(tokenizer.tokenize(text)) > 1100
    expected = direct_surprisal(model, tokenizer, "<s>", text)
    assert score(text).surprisal.sum() == pytest.approx(expected, abs=0.05)


def test_a_folder_has_no_revisions():
    save_random_model(tokenizer_of(bos_token="<s>"))
    with pytest.raises(SimreaderError, match="is a folder, so it has no revision 'step1000'"):
        score(revision="step1000")


@pytest.mark.parametrize("sentencepiece", [False, True])
def test_a_first_word_competes_with_its_own_sort_and_a_space_or_the_end_closes_it(sentencepiece):
    tokenizer = tokenizer_of(bos_token="<s>", eos_token="</s>", sentencepiece=sentencepiece)
    reference = save_random_model(tokenizer)
    network = api.load_huggingface("model", space_correction=True, device="cpu").network
    firsts = torch.nonzero(network.word_starts == sentencepiece)[:, 0]
    rows = torch.stack([torch.full_like(firsts, network.start_id), firsts], dim=1)
    with torch.no_grad():
        probabilities = reference(rows).logits.softmax(2)
        scores = dict(network.predict(list(firsts[:, None].numpy()), entropy=False))
    ends_word = network.word_starts.clone()
    ends_word[network.end_id] = True
    of_first = probabilities[0, 0, firsts]
    competitors = probabilities[0, 0, ends_word].sum() if sentencepiece else of_first.sum()
    expected = of_first / competitors * probabilities[:, 1, ends_word].sum(1)
    is_text = [bool(tokenizer.decode([token]).strip()) for token in firsts.tolist()]
    probability = torch.stack([scores[row][0, 0] for row in range(len(firsts))]).neg().exp2()
    assert probability[is_text].tolist() == pytest.approx(expected[is_text].tolist(), rel=1e-3)


def test_a_tokenised_sentence_is_read_as_it_would_be_written():
    tokenizer = tokenizer_of(bos_token="<s>")
    model = save_random_model(tokenizer)
    tokenised = "The baker did n't mend the `` lantern '' , sadly ."
    scores = score(tokenised)
    assert list(scores.word) == tokenised.split()
    written = 'The baker didn\'t mend the "lantern", sadly.'
    expected = direct_surprisal(model, tokenizer, "<s>", written)
    assert scores.surprisal.sum() == pytest.approx(expected, abs=1e-3)

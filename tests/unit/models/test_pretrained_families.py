"""Small random models of several families, read by us and by transformers called directly."""

import math
from pathlib import Path

import pandas as pd
import pytest
import torch
from safetensors.torch import load_file, save_file

from simreader import api
from simreader.core.errors import SimreaderError
from simreader.core.tables import read_table
from simreader.materials.align import align_passage
from simreader.scoring.adaptation import read_sentences
from support.helpers import plan_of, run_study

transformers, tokenizers = pytest.importorskip("transformers"), pytest.importorskip("tokenizers")

SENTENCES = ["The baker didn't mend the “lantern”, sadly.", "Het café is 3,50 waard."]
SPECIALS = ["<s>", "</s>", "<|endoftext|>", "<|im_start|>"]
SMALL = {
    "hidden_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "initializer_range": 0.5,
}
WIDE = {"intermediate_size": 32, "num_key_value_heads": 2}


def tokenizer_of(first=None, sentencepiece=False, chat=False, text=SENTENCES, **roles):
    inner, kinds = (
        tokenizers.Tokenizer(tokenizers.models.BPE()),
        (tokenizers.pre_tokenizers, tokenizers.decoders),
    )
    inner.pre_tokenizer, inner.decoder = (
        k.Metaspace() if sentencepiece else k.ByteLevel(add_prefix_space=False) for k in kinds
    )
    alphabet = tokenizers.pre_tokenizers.ByteLevel.alphabet()
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=290, special_tokens=SPECIALS, initial_alphabet=alphabet, show_progress=False
    )
    inner.train_from_iterator(text, trainer)
    if first:
        inner.post_processor = tokenizers.processors.TemplateProcessing(
            f"{first} $A", special_tokens=[(first, SPECIALS.index(first))]
        )
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=inner, **roles)
    tokenizer.chat_template = "{{ messages }}" if chat else None
    return tokenizer


def saved(tokenizer, kind="gpt2", maker="AutoModelForCausalLM", **settings):
    torch.manual_seed(0)
    ids = {"bos_token_id": None, "eos_token_id": None, "pad_token_id": None}
    config = transformers.AutoConfig.for_model(
        kind, **{"vocab_size": len(tokenizer), **SMALL, **ids, **settings}
    )
    model = getattr(transformers, maker).from_config(config).eval()
    model.save_pretrained("model")
    tokenizer.save_pretrained("model")
    return model


@torch.no_grad()
def direct(model, tokenizer, start, *pieces):
    numbers = [n for each in pieces for n in tokenizer(each, add_special_tokens=False).input_ids]
    ids = torch.tensor([tokenizer.convert_tokens_to_ids(start), *numbers])
    return torch.nn.functional.cross_entropy(
        model(ids[None]).logits[0, :-1], ids[1:], reduction="sum"
    ).item() / math.log(2)


def ours(sentences=SENTENCES, **options):
    return api.score(api.load_huggingface("model", device="cpu", **options), sentences)


@pytest.mark.parametrize(
    ("kind", "settings", "tokenizer", "start"),
    [
        ("gpt2", {}, {"eos_token": "<|endoftext|>"}, "<|endoftext|>"),
        ("gpt2", {}, {"first": "<s>"}, "<s>"),
        ("gpt_neox", {"intermediate_size": 32}, {"bos_token": "<s>", "eos_token": "</s>"}, "<s>"),
        (
            "llama",
            WIDE,
            {"first": "<s>", "sentencepiece": True, "chat": True, "eos_token": "</s>"},
            "<s>",
        ),
        (
            "llama",
            WIDE,
            {"chat": True, "bos_token": "<|im_start|>", "eos_token": "</s>"},
            "<|endoftext|>",
        ),
        ("phi", WIDE | {"bos_token_id": 2}, {"eos_token": "</s>"}, "<|endoftext|>"),
        (
            "opt",
            {"ffn_dim": 32, "word_embed_proj_dim": 16, "init_std": 0.5},
            {"first": "</s>", "bos_token": "<s>"},
            "</s>",
        ),
        ("bloom", {}, {"bos_token": "<s>", "eos_token": "</s>"}, "<s>"),
        ("mamba", {}, {"bos_token": "<|endoftext|>"}, "<|endoftext|>"),
        ("gpt2", {"vocab_size": 290}, {"bos_token": "<s>", "eos_token": "<added later>"}, "<s>"),
    ],
)
def test_a_family_agrees_with_transformers(kind, settings, tokenizer, start):
    tokenizer = tokenizer_of(**tokenizer)
    model = saved(tokenizer, kind, **settings)
    straightened = [sentence.replace("“", '"').replace("”", '"') for sentence in SENTENCES]
    wanted = [direct(model, tokenizer, start, sentence) for sentence in straightened]
    assert list(ours().groupby("sentence").surprisal.sum()) == pytest.approx(wanted, abs=1e-3)


def test_a_tokenizer_without_offsets():
    tokenizer = transformers.ByT5Tokenizer()
    model, words = saved(tokenizer), SENTENCES[1].split()
    wanted = [
        direct(model, tokenizer, "</s>", " ".join(words[:n])) for n in range(1, len(words) + 1)
    ]
    assert list(ours(SENTENCES[1]).surprisal.cumsum()) == pytest.approx(wanted, abs=1e-3)


def test_chinese_is_read_without_spaces_and_no_token_spans_two_words():
    tokenizer = tokenizer_of(text=["渡船傍晚才到"] * 9, bos_token="<s>")
    model, words = saved(tokenizer), ["渡船", "傍晚", "才", "到"]
    assert len(tokenizer.tokenize("".join(words))) == 1
    wanted = [direct(model, tokenizer, "<s>", *words[:n]) for n in range(1, 5)]
    for is_corrected in (False, True):  # no space ends its last word
        found = ours(" ".join(words), space_correction=is_corrected)
        assert list(found.surprisal.cumsum()) == pytest.approx(wanted, abs=1e-3)


def test_a_study_corrects_for_spaces_by_default():
    tokenizer = tokenizer_of(bos_token="<s>")
    model, words = saved(tokenizer), "The king sold the lamp. The queen found it.".split()
    times = pd.DataFrame({"item": 1, "position": range(1, 10), "word": words, "rt": 300})
    times.to_csv("times.csv", index=False)
    reading = {"type": "reading_times", "models": "m", "times": "times.csv"}
    study = {"name": "s", "models": {"m": {"huggingface": "model"}}, "experiments": {"it": reading}}
    run_study(study, "download", "score", "effects")
    spaces = [number for name, number in tokenizer.get_vocab().items() if name.startswith("Ġ")]
    wanted = []
    for count in range(1, 10):  # the chance of the words so far, and then of a space
        text = " ".join(words[:count])
        logits = model(tokenizer(f"<s>{text}", return_tensors="pt").input_ids).logits
        ending = -math.log2(logits[0, -1].softmax(0)[spaces].sum().item())
        wanted.append(direct(model, tokenizer, "<s>", text) + ending)
    found = read_table(Path("results/s/tables/it.words.tsv")).surprisal
    assert list(found.cumsum()) == pytest.approx(wanted, abs=1e-3)


@pytest.mark.parametrize("is_corrected", [False, True])
def test_adapting_within_a_passage_learns_each_sentence_in_its_context(is_corrected):
    sentences = ["The baker mended the lantern.", "Het café is 3,50 waard."]
    tokenizer = tokenizer_of(bos_token="<s>")
    network = saved(tokenizer)
    model = api.load_huggingface("model", is_corrected, device="cpu")
    passage = [align_passage(model, [sentence.split() for sentence in sentences])]
    fixed, barely, adapted = (
        read_sentences(model, passage, False, rate, False)[0].surprisal for rate in (0, 1e-9, 1)
    )
    assert list(barely) == pytest.approx(list(fixed), abs=1e-3)
    if not is_corrected:
        first = tokenizer(f"<s>{sentences[0]}", return_tensors="pt").input_ids
        network(first, labels=first).loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 0.25)
        torch.optim.SGD(network.parameters(), lr=1).step()
        whole, start = (direct(network, tokenizer, "<s>", " ".join(sentences[:n])) for n in (2, 1))
        assert adapted[first.shape[1] - 1 : -1].sum() == pytest.approx(whole - start, abs=1e-2)


@pytest.mark.parametrize(
    ("kind", "settings", "window"), [("mpt", {"max_seq_len": 16}, 16), ("bloom", {}, 8192)]
)
def test_the_window_is_the_models_own(kind, settings, window):
    saved(tokenizer_of(bos_token="<s>"), kind, **settings)
    assert api.load_huggingface("model", device="cpu").network.window == window
    assert ours(" ".join(SENTENCES * 3)).surprisal.notna().all()


@pytest.mark.parametrize(
    ("kind", "maker", "cause"),
    [
        ("bart", "AutoModelForSeq2SeqLM", "an encoder and a decoder"),
        ("bert", "AutoModelForMaskedLM", "masked"),
        ("bert", "AutoModel", "masked"),
    ],
)
def test_other_kinds_of_model_are_refused(kind, maker, cause):
    saved(
        tokenizer_of(bos_token="<s>"),
        kind,
        maker,
        pad_token_id=1,
        decoder_layers=1,
        decoder_ffn_dim=8,
        encoder_ffn_dim=8,
    )
    with pytest.raises(SimreaderError, match=cause):
        ours()


def test_missing_weights_and_start_tokens_are_refused():
    saved(tokenizer_of())
    with pytest.raises(SimreaderError, match="no start token"):
        ours()
    with pytest.raises(SimreaderError, match="no token '<bos>'"):
        ours(start_token="<bos>")
    weights = load_file("model/model.safetensors")
    save_file(
        {k: v.clone() for k, v in weights.items() if "ln_f" not in k}, "model/model.safetensors"
    )
    with pytest.raises(SimreaderError, match="lacks 2 of its weights"):
        ours(start_token="<s>")


def test_a_study_names_the_start_token_and_reads_passages_whole(tiny_model):
    tokenizer = tokenizer_of(bos_token="<s>")
    model = saved(tokenizer)
    sentences = ["The king sold the lamp.", "The queen found it."]
    pd.DataFrame({"item": 1, "sentence": sentences}).to_csv("text.csv", index=False)
    pd.DataFrame({"item": 1, "position": range(1, 10), "rt": range(301, 310)}).to_csv(
        "times.csv", index=False
    )
    reading = {
        "type": "reading_times",
        "text": "text.csv",
        "times": "times.csv",
    }
    models = {
        "theirs": {"huggingface": "model", "start_token": "</s>", "space_correction": False},
        "ours": {"folder": str(tiny_model)},
    }
    run_study(
        {"name": "s", "models": models, "experiments": {"it": {"models": [*models], **reading}}}
    )
    bits = read_table(Path("results/s/tables/it.words.tsv")).groupby("label").surprisal
    assert bits.sum()["theirs"] == pytest.approx(
        direct(model, tokenizer, "</s>", " ".join(sentences)), abs=1e-3
    )
    tokens = api.score(
        api.load_model(tiny_model),
        "the king sold the lamp . <eos> the queen found it .",
        pretokenized=True,
    )
    assert bits.sum()["ours"] == pytest.approx(
        tokens.query("word != '<eos>'").surprisal.sum(), abs=1e-3
    )
    assert "followed its token &lt;/s&gt;" in Path("results/s/report.html").read_text()


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("a/pythia-6.9b", 6.9e9),
        ("a/bloom-1b7", 1.7e9),
        ("a/gpt2-xl", 1.5e9),
        ("a/Llama-3.1-8B", 8e9),
    ],
)
def test_memory_is_asked_for_by_size(name, parameters):
    contrast = {
        "type": "contrast",
        "models": "m",
        "stimuli": "demo-cognates",
        "effect": "control - cognate",
    }
    plan = plan_of(
        {"name": "s", "models": {"m": {"huggingface": name}}, "experiments": {"it": contrast}}
    )
    for job in plan.of_step("download", "score"):
        assert 4 < job.cost["memory_mb"] * 1e6 / parameters < 30

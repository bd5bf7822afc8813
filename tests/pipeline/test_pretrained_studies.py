"""Small random Hugging Face models in studies."""

import math
from pathlib import Path

import pandas as pd
import pytest
import torch

from simreader import api
from simreader.core import SimreaderError
from simreader.core.tables import read_table
from support.helpers import plan_of, run_study
from support.pretrained_models import (
    direct_surprisal,
    save_random_model,
    tokenizer_of,
    transformers,
)


def test_a_study_and_the_api_correct_for_spaces_by_default():
    tokenizer = tokenizer_of(bos_token="<s>")
    model = save_random_model(tokenizer)
    words = "The king sold the lamp. The queen found it.".split()
    times = pd.DataFrame({"item": 1, "position": range(1, 10), "word": words, "rt": 300})
    times.to_csv("times.csv", index=False)
    experiments = {"it": {"type": "reading_times", "models": "m", "times": "times.csv"}}
    study = {"name": "s", "models": {"m": {"huggingface": "model"}}, "experiments": experiments}
    run_study(study, "download", "score", "effects")
    with_space = [index for name, index in tokenizer.get_vocab().items() if name.startswith("Ġ")]
    start = tokenizer.bos_token_id  # which also ends a text, since there is no other such token
    at_start = model(torch.tensor([[start]])).logits[0, 0].softmax(0)
    of_no_space = -math.log2(1 - at_start[with_space].sum().item())
    expected = []
    for end in range(1, 10):  # the surprisal of the words so far, and then of a space or the end
        text = " ".join(words[:end])
        logits = model(tokenizer(f"<s>{text}", return_tensors="pt").input_ids).logits
        of_space = -math.log2(logits[0, -1].softmax(0)[[*with_space, start]].sum().item())
        expected.append(direct_surprisal(model, tokenizer, "<s>", text) + of_space - of_no_space)
    surprisal = read_table(Path("results/s/tables/it.words.tsv")).surprisal
    assert list(surprisal.cumsum()) == pytest.approx(expected, abs=1e-3)
    scores = api.score(api.load_huggingface("model"), " ".join(words))
    assert list(scores.surprisal) == pytest.approx(list(surprisal), abs=1e-3)


def test_a_study_claims_no_correction_that_a_tokenizer_does_not_allow():
    save_random_model(transformers.ByT5Tokenizer())
    with pytest.raises(SimreaderError, match="marks no leading spaces"):
        run_study({"name": "s", "models": {"m": {"huggingface": "model"}}}, "download")


def test_a_study_names_the_start_token_and_reads_passages_whole(tiny_model):
    tokenizer = tokenizer_of(bos_token="<s>")
    model = save_random_model(tokenizer)
    sentences = ["The king sold the lamp.", "The queen found it."]
    pd.DataFrame({"item": 1, "sentence": sentences}).to_csv("text.csv", index=False)
    times = pd.DataFrame({"item": 1, "position": range(1, 10), "rt": range(301, 310)})
    times.to_csv("times.csv", index=False)
    models = {
        "pretrained": {"huggingface": "model", "start_token": "</s>", "space_correction": False},
        "trained": {"folder": str(tiny_model)},
    }
    experiment = {
        "type": "reading_times",
        "models": list(models),
        "text": "text.csv",
        "times": "times.csv",
    }
    run_study({"name": "s", "models": models, "experiments": {"it": experiment}})
    bits = read_table(Path("results/s/tables/it.words.tsv")).groupby("label").surprisal.sum()
    expected = direct_surprisal(model, tokenizer, "</s>", " ".join(sentences))
    assert bits["pretrained"] == pytest.approx(expected, abs=1e-3)
    passage = "the king sold the lamp . <eos> the queen found it ."
    tokens = api.score(api.load_model(tiny_model), passage, pretokenized=True)
    expected = tokens.query("word != '<eos>'").surprisal.sum()
    assert bits["trained"] == pytest.approx(expected, abs=1e-3)
    page = Path("results/s/report.html").read_text()
    assert "followed its token &lt;/s&gt;" in page
    assert "read up to 1,024 tokens at once" in page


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
    study = {"name": "s", "models": {"m": {"huggingface": name}}, "experiments": {"it": contrast}}
    for job in plan_of(study).of_step("download", "score"):
        assert 4 < job.cost.memory_mb * 1e6 / parameters < 30

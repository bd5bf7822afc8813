"""Real models, distilgpt2 and distilbert, against other tools. They must be downloaded."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from simreader import api
from simreader.core.errors import SimreaderError
from simreader.core.model_specs import MemoryLimit
from simreader.core.specs import InputFile
from simreader.core.tables import read_table
from simreader.experiments.base.lead_in import read_lead_in
from simreader.experiments.base.specs import LeadInSpec
from simreader.materials.align import align
from simreader.materials.stimuli import parse_marks
from support.helpers import ITEMS, run_study, tiny_study
from support.pretrained_models import direct_surprisal

NAME = "distilbert/distilgpt2"
SENTENCES = [
    "The old carpenter hasn't seen the tricycle, sadly.",
    "Het café is “geïnteresseerd” now",
]
# minicons 0.3.39: token_score(surprisal, base_two, bos_token), without and with bow_correction,
# summed over each word's tokens
MINICONS = {
    False: [6.5576, 11.1642, 17.9939, 11.0644, 5.1141, 2.4285, 24.1467, 13.3264, 19.4958, 19.3025, 4.1828, 96.9953, 12.3091],
    "minicons": [6.5651, 11.2472, 18.2516, 10.7185, 5.1131, 2.4276, 24.148, 14.0208, 21.9689, 17.3444, 3.6739, 98.2283, 11.5547],
}  # fmt: skip
# wordsprobability 0.17, by Pimentel and Meister, for the first sentence. It counts the end token twice
# among what can begin a text, which adds 0.002 bits to the first word.
PIMENTEL = [6.2151, 11.2471, 18.2516, 10.7185, 5.1131, 2.4276, 24.1479, 13.867]
# minicons 0.3.39: sequence_score(PLL_metric="within_word_l2r", base_two), summed
MINICONS_MASKED = {
    "The old carpenter hasn't seen the tricycle, sadly.": 59.5721,
    "Het café is geïnteresseerd now": 113.3863,
    "It cost €5,50 (or $6.10) in mid-1990s Reykjavík!": 89.3776,
}


@pytest.fixture(scope="module")
def gpt2():
    try:
        return api.load_huggingface(NAME, space_correction=False, device="cpu")
    except SimreaderError as error:
        pytest.skip(f"needs transformers and the model: {error}")


@pytest.mark.parametrize("corrected", [False, "minicons"])
def test_word_surprisals_match_minicons(gpt2, corrected, monkeypatch):
    monkeypatch.setattr(gpt2.network, "space_correction", corrected)
    table = api.score(gpt2, SENTENCES)
    assert list(table.word) == " ".join(SENTENCES).split()
    assert not table.unknown.any()
    # minicons leaves the curly quotes of the last but one word as they are.
    np.testing.assert_allclose(table.surprisal[:-2], MINICONS[corrected][:-2], atol=1e-3)


def test_the_full_correction_matches_pimentel_and_meisters_code(gpt2, monkeypatch):
    monkeypatch.setattr(gpt2.network, "space_correction", True)
    bits = api.score(gpt2, SENTENCES[0]).surprisal
    assert bits[0] == pytest.approx(PIMENTEL[0] - 0.002, abs=1e-3)
    np.testing.assert_allclose(bits[1:], PIMENTEL[1:], atol=1e-3)


def test_pseudo_surprisal_matches_minicons():
    try:
        bert = api.load_huggingface("distilbert/distilbert-base-uncased", device="cpu")
    except SimreaderError as error:
        pytest.skip(f"needs transformers and the model: {error}")
    table = api.score(bert, list(MINICONS_MASKED))
    sums = table.groupby("sentence").pseudo_surprisal.sum()
    np.testing.assert_allclose(sums, list(MINICONS_MASKED.values()), atol=1e-3)


def test_curly_quotes_are_read_as_straight_ones(gpt2, monkeypatch):
    monkeypatch.setattr(gpt2.network, "space_correction", False)
    table = api.score(gpt2, "He said “today’s paper” twice")
    straightened = 'He said "today\'s paper" twice'
    network = gpt2.network
    expected = direct_surprisal(network.model, network.tokenizer, "<|endoftext|>", straightened)
    assert table.surprisal.sum() == pytest.approx(expected, abs=1e-3)
    assert table.word[2] == "“today’s"


@pytest.mark.parametrize("corrected", [False, "minicons"])
def test_a_lead_in_is_read_as_a_line_before_each_text(gpt2, corrected, monkeypatch):
    network = gpt2.network
    monkeypatch.setattr(network, "space_correction", corrected)
    monkeypatch.setattr(network, "lead_in", network.lead_in)
    Path("before.txt").write_text("Read each sentence.\nThen press a key.")
    read_lead_in(gpt2, LeadInSpec(file=InputFile(identity="", path="before.txt")))
    before = "<|endoftext|>Read each sentence. Then press a key.\n"
    tokens = network.tokenizer(f"{before}The dog ran", return_tensors="pt").input_ids
    bits = -network.model(tokens).logits[0].detach().log_softmax(1) / np.log(2)
    expected = bits[-4:-1].gather(1, tokens[0, -3:, None])[:, 0]
    if corrected:
        ends = -(-bits[-3:, network.word_starts] * np.log(2)).logsumexp(1) / np.log(2)
        expected += ends - torch.cat([torch.zeros(1), ends[:2]])
    np.testing.assert_allclose(api.score(gpt2, "The dog ran").surprisal, expected, atol=1e-3)


def test_a_memory_that_loses_nothing_changes_no_corrected_surprisal(gpt2, monkeypatch):
    monkeypatch.setattr(gpt2.network, "space_correction", "minicons")
    table = api.score(replace(gpt2, memory=MemoryLimit(words=50)), SENTENCES)
    np.testing.assert_allclose(table.surprisal[:-2], MINICONS["minicons"][:-2], atol=1e-3)


def test_a_long_input_is_read_in_overlapping_windows(gpt2, monkeypatch):
    words = "the man saw a dog and then he ran to the old house by the sea".split()
    whole = api.score(gpt2, " ".join(words)).surprisal
    monkeypatch.setattr(gpt2.network, "window", 8)
    windowed = api.score(gpt2, " ".join(words)).surprisal
    np.testing.assert_allclose(windowed[:8], whole[:8], atol=1e-3)
    window = "<|endoftext|> " + " ".join(words[4:11])
    tokens = gpt2.network.tokenizer(window, return_tensors="pt").input_ids
    log_probs = gpt2.network.model(tokens).logits[0, -1].log_softmax(0)
    expected = -log_probs[gpt2.vocabulary.index["Ġold"]].item() / np.log(2)
    assert windowed[11] == pytest.approx(expected, abs=1e-3)


def test_brackets_and_contexts_change_no_token(gpt2):
    marked = parse_marks('He said "[no]" to the [tricycle].')
    aligned = align(gpt2, marked.words, spaced=marked.spaced, context="It was <|endoftext|> late.")
    text = 'It was <|endoftext|> late. He said "no" to the tricycle.'
    expected = gpt2.network.tokenizer(text, split_special_tokens=True).input_ids
    assert aligned.encode(gpt2.vocabulary).tolist() == expected
    assert "".join(aligned.tokens[-2]) == "Ġtricycle"


def test_adaptation_learns_and_leaves_the_model_alone(gpt2):
    before = gpt2.network.model.lm_head.weight.clone()
    adapted = api.adapt(gpt2, SENTENCES[:1] * 2, 0.05).groupby("sentence").surprisal.sum()
    assert adapted[1] == pytest.approx(sum(MINICONS[False][:8]), abs=0.01)
    assert adapted[2] < adapted[1] - 1
    assert torch.equal(gpt2.network.model.lm_head.weight, before)


def test_beside_our_models_in_a_study(gpt2):
    Path("items.tsv").write_text(ITEMS)
    study = tiny_study()
    study["models"]["gpt2"] = {"huggingface": NAME, "space_correction": False}
    study["experiments"]["cognates"] |= {"models": ["grid", "gpt2"], "stimuli": "items.tsv"}
    run_study(study)
    page = Path("results/tiny/report.html").read_text()
    assert re.search(r"revision main, commit [0-9a-f]{40}\)", page)
    effects = read_table(Path("results/tiny/tables/cognates.effects.tsv")).query("label == 'gpt2'")
    scores = api.score(gpt2, ["The king bought the piano", "The king bought the chair"])
    piano, chair = scores.query("position == 5").surprisal
    assert effects.effect.iloc[0] == pytest.approx(chair - piano, abs=1e-3)

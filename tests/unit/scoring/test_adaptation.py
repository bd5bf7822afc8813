import copy
import io
import subprocess
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from simreader import api
from simreader.core.errors import SimreaderError
from simreader.models.networks import Network
from simreader.models.predict import predict
from simreader.scoring.adaptation import AdaptiveReader
from support.helpers import SHAPES, random_model, random_sentences, simreader

KINDS = SHAPES | {
    "tied": replace(SHAPES["lstm"], tied=True),
    "large": replace(SHAPES["lstm"], size=256),
}


def textbook(network, sentences, rate, carry):
    network, found = copy.deepcopy(network).eval(), []
    for sentence in sentences:
        found += predict(network, [sentence], 0, entropy=True)
        tokens = torch.tensor([0, *sentence, 0])
        if not carry:
            network.zero_grad()
        # The base class reads with PyTorch's own recurrent layers.
        read = network.read if network.shape.window else partial(Network.read, network)
        logits = network.output(read(network.embedding(tokens[:-1, None]))[:, 0])
        torch.nn.functional.cross_entropy(logits, tokens[1:]).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 0.25)
        for parameter in network.parameters():
            parameter.data -= rate * parameter.grad
    return found


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("rate", "carry"), [(0, False), (1e-12, False), (2, False), (2, True)])
def test_adaptation_is_the_textbook_one_and_leaves_the_model_alone(kind, rate, carry):
    model = random_model(KINDS[kind], size=2500)
    before = copy.deepcopy(model.network.state_dict())
    sentences = random_sentences([5, 0, 12, 1, 9, 30], size=20)
    ours = AdaptiveReader(model, rate, carry).read(sentences, entropy=True)
    plain = predict(model.network, sentences, 0)
    for each, expected in zip(ours, textbook(model.network, sentences, rate, carry), strict=True):
        np.testing.assert_allclose(each.surprisal, expected.surprisal, atol=5e-4)
        np.testing.assert_allclose(each.entropy, expected.entropy, atol=5e-4)
    assert np.allclose(ours[-1].surprisal, plain[-1].surprisal, atol=1e-4) == (rate < 1)
    torch.testing.assert_close(model.network.state_dict(), before, atol=0, rtol=0)


def scores(*arguments):
    output = simreader("score", *arguments, stderr=subprocess.PIPE).stdout
    return pd.read_csv(io.StringIO(output), sep="\t", keep_default_na=False)


def test_score_matches_neural_complexity(shared):
    folder = shared / "reference/lstm"
    expected = pd.read_csv(folder / "expected.tsv", sep="\t", keep_default_na=False)
    simreader("import-model", folder / "weights.safetensors", folder / "vocab.txt", "model")
    stored = Path("model/weights.safetensors").read_bytes()
    plain = scores("model", folder / "sentences.txt", "--pretokenized")
    assert plain.iloc[:, :4].equals(expected.iloc[:, :4])
    np.testing.assert_allclose(
        plain[["surprisal", "entropy"]], expected[["surprisal", "entropy"]], atol=1e-3
    )
    for column, options in {"adapted": [], "adapted_carry": ["--carry-gradients"]}.items():
        adapted = scores("model", folder / "sentences.txt", "--adapt", "2", *options)
        np.testing.assert_allclose(adapted.surprisal, expected[column], atol=1e-3)
    assert Path("model/weights.safetensors").read_bytes() == stored


def test_score_prints_a_row_for_each_word_as_typed(tiny_model):
    Path("text").write_bytes('The  KING\tnull " sold,\r\n\r\nNA =1+1\r\n'.encode("utf-8-sig"))
    table = scores(tiny_model, "text")
    assert list(table) == [
        "sentence",
        "position",
        "word",
        "unknown",
        "surprisal",
        "entropy",
        "entropy_reduction",
    ]
    assert list(table.word) == ["The", "KING", "null", '"', "sold,", "NA", "=1+1"]
    assert list(table.sentence) == [1] * 5 + [2] * 2
    assert list(table.unknown) == [0, 0, 1, 1, 1, 1, 1]


def test_the_api_on_odd_input(tiny_model):
    model = api.load_model(tiny_model)
    assert api.score(model, []).shape == (0, 7)
    assert list(api.score(model, ["", "the king"]).sentence) == [2, 2]
    assert list(api.score(model, "The king.", pretokenized=True).unknown) == [0, 1]
    with pytest.raises(SimreaderError, match="0 or more"):
        api.adapt(model, "the king", -1)
    with pytest.raises(SimreaderError, match="Sentence 2: a sentence can have 10,000 characters"):
        api.score(model, ["the", "the " * 3000])

import os
import pickle
import sys
import types
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from torch import nn

from simreader import api
from simreader.core.errors import SimreaderError
from simreader.core.tables import read_table
from simreader.models.importing.convert import import_model
from support.helpers import ITEMS, run_study

WORDS = ["the", "<unk>", "king", "<eos>", "U.S.", "@-@", "null", '"', "."]


class RNNModel(nn.Module):
    """Laid out like the models of Gulordava, neural-complexity and PyTorch's example."""

    __module__ = "model"

    def __init__(self, kind="LSTM", tied=False, words=WORDS):
        super().__init__()
        sizes = (6 if tied else 5, 6, 2)
        self.drop = nn.Dropout(0.5)
        self.encoder = nn.Embedding(len(words), sizes[0])
        self.rnn = getattr(nn, kind)(*sizes) if kind.isupper() else nn.RNN(*sizes, kind)
        self.decoder = nn.Linear(6, len(words))
        if tied:
            self.decoder.weight = self.encoder.weight

    def surprisal(self, words):
        tokens = torch.tensor([WORDS.index(word) for word in ["<eos>", *words]])
        logs = self.decoder(self.rnn(self.encoder(tokens[:-1]))[0]).log_softmax(1)
        return -logs[range(len(words)), tokens[1:]].detach().numpy() / np.log(2)


def save_module(module, **options):
    """Afterwards the class can no longer be imported, as on a user's machine."""
    sys.modules["model"] = types.SimpleNamespace(RNNModel=RNNModel)
    torch.save(module, "weights", **options)
    del sys.modules["model"]


SAVERS = {
    "module": save_module,
    "old module": lambda m: save_module(m, _use_new_zipfile_serialization=False),
    "state dict": lambda m: torch.save(m.state_dict(), "weights"),
    "old state dict": lambda m: torch.save(m.state_dict(), "weights", _use_new_zipfile_serialization=False),
    "checkpoint": lambda m: torch.save({"epoch": 3, "model": nn.DataParallel(m).state_dict()}, "weights"),
    "safetensors": lambda m: safetensors.torch.save_model(m, "weights"),
}  # fmt: skip


def imported(words=WORDS, **options):
    Path("vocab").write_text("\n".join(words) + "\n  \n")
    import_model(Path("weights"), Path("vocab"), Path("out"), **options)
    return api.load_model("out")


@pytest.mark.filterwarnings("ignore:Couldn't retrieve source")
@pytest.mark.parametrize("saver", SAVERS)
@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("kind", ["LSTM", "GRU", "tanh", "relu"])
def test_an_imported_model_scores_as_it_did(kind, tied, saver):
    theirs = RNNModel(kind, tied)
    SAVERS[saver](theirs)
    model = imported(nonlinearity="relu" if kind == "relu" and "module" not in saver else None)
    sentence = 'the U.S. king @-@ null " .'
    np.testing.assert_allclose(
        api.score(model, sentence).surprisal, theirs.surprisal(sentence.split()), atol=1e-5
    )
    assert (model.network.output.weight is model.network.embedding.weight) == tied


def test_weights_that_share_one_buffer_as_on_a_gpu():
    theirs = RNNModel()
    nn.utils.vector_to_parameters(torch.randn(2000), theirs.parameters())
    SAVERS["old state dict"](theirs)
    np.testing.assert_allclose(
        api.score(imported(), "the king").surprisal, theirs.surprisal(["the", "king"]), atol=1e-5
    )


class Trap:
    def __reduce__(self):
        return os.mkdir, ("sprung",)


@pytest.mark.parametrize("new", [True, False])
def test_no_code_in_the_file_is_run(new):
    torch.save(
        RNNModel().state_dict() | {"trap": Trap()}, "weights", _use_new_zipfile_serialization=new
    )
    imported()
    Path("weights").write_bytes(pickle.dumps(Trap()))
    with pytest.raises(SimreaderError, match=r"not written by torch\.save"):
        import_model(Path("weights"), Path("vocab"), Path("other"))
    assert not Path("sprung").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (WORDS[:-1], "vocab has 8 words, but the weights in weights are for 9"),
        ([*WORDS[:-1], "king"], "line 9: 'king' is in the vocabulary twice"),
        ([f"{word} 1" for word in WORDS], "line 1: a vocabulary has one word on each line"),
        ([word.strip("<") for word in WORDS], "lacks <eos>"),
    ],
)
def test_a_vocabulary_that_does_not_fit(words, message):
    SAVERS["state dict"](RNNModel())
    with pytest.raises(SimreaderError, match=message):
        imported(words)
    assert not Path("out").exists()


def test_other_networks_and_damaged_files_are_refused():
    torch.save(RNNModel().state_dict() | {"rnn.weight_ih_l0_reverse": torch.ones(1)}, "weights")
    with pytest.raises(SimreaderError, match=r"no place for rnn\.weight_ih_l0_reverse"):
        imported()
    SAVERS["old state dict"](RNNModel())
    Path("weights").write_bytes(Path("weights").read_bytes()[:-10])
    with pytest.raises(SimreaderError, match=r"weights cannot be read.*cut off"):
        imported()


def test_imported_and_stored_models_in_a_study(tiny_model):
    SAVERS["state dict"](RNNModel())
    Path("vocab").write_text("\n".join(WORDS))
    Path("items.tsv").write_text(ITEMS)
    models = {
        "theirs": {"weights": "weights", "vocabulary": "vocab"},
        "ours": {"folder": str(tiny_model)},
    }
    contrast = {
        "type": "contrast",
        "models": list(models),
        "stimuli": "items.tsv",
        "effect": "control - cognate",
        "unknown": "keep",
    }
    run_study({"name": "both", "models": models, "experiments": {"cognates": contrast}})
    effects = read_table(Path("results/both/tables/cognates.effects.tsv"))
    assert effects.groupby("label")["size"].first().to_dict() == {"theirs": 6, "ours": 8}
    assert "Generated data" in effects.data[0]

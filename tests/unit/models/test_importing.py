"""Other tools' recurrent models, in each way that they are saved."""

import os
import pickle
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from torch import nn

from simreader import api
from simreader.core.errors import SimreaderError
from simreader.models.importing.convert import import_model
from support.foreign_models import WORDS, RNNModel, save_module

SAVERS = {
    "module": save_module,
    "old module": lambda module: save_module(module, _use_new_zipfile_serialization=False),
    "state dict": lambda module: torch.save(module.state_dict(), "weights"),
    "old state dict": lambda module: torch.save(module.state_dict(), "weights", _use_new_zipfile_serialization=False),
    "checkpoint": lambda module: torch.save({"epoch": 3, "model": nn.DataParallel(module).state_dict()}, "weights"),
    "safetensors": lambda module: safetensors.torch.save_model(module, "weights"),
}  # fmt: skip


def import_and_load(words=WORDS, **options):
    Path("vocab").write_text("\n".join(words) + "\n  \n")
    import_model(Path("weights"), Path("vocab"), Path("out"), **options)
    return api.load_model("out")


@pytest.mark.filterwarnings("ignore:Couldn't retrieve source")
@pytest.mark.parametrize("saver", SAVERS)
@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("kind", ["LSTM", "GRU", "tanh", "relu"])
def test_an_imported_model_scores_as_it_did(kind, tied, saver):
    original = RNNModel(kind, tied)
    SAVERS[saver](original)
    must_be_told = kind == "relu" and "module" not in saver
    model = import_and_load(nonlinearity="relu" if must_be_told else None)
    sentence = 'the U.S. king @-@ null " .'
    np.testing.assert_allclose(
        api.score(model, sentence).surprisal, original.surprisal(sentence.split()), atol=1e-5
    )
    assert (model.network.output.weight is model.network.embedding.weight) == tied


def test_weights_that_share_one_buffer_as_on_a_gpu():
    original = RNNModel()
    nn.utils.vector_to_parameters(torch.randn(2000), original.parameters())
    SAVERS["old state dict"](original)
    scores = api.score(import_and_load(), "the king")
    np.testing.assert_allclose(scores.surprisal, original.surprisal(["the", "king"]), atol=1e-5)


class Trap:
    """An object that makes a folder if it is unpickled in the usual way."""

    def __reduce__(self):
        return os.mkdir, ("sprung",)


@pytest.mark.parametrize("is_zip", [True, False])
def test_no_code_in_the_file_is_run(is_zip):
    content = RNNModel().state_dict() | {"trap": Trap()}
    torch.save(content, "weights", _use_new_zipfile_serialization=is_zip)
    import_and_load()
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
        import_and_load(words)
    assert not Path("out").exists()


def test_other_networks_and_damaged_files_are_refused():
    torch.save(RNNModel().state_dict() | {"rnn.weight_ih_l0_reverse": torch.ones(1)}, "weights")
    with pytest.raises(SimreaderError, match=r"no place for rnn\.weight_ih_l0_reverse"):
        import_and_load()
    SAVERS["old state dict"](RNNModel())
    Path("weights").write_bytes(Path("weights").read_bytes()[:-10])
    with pytest.raises(SimreaderError, match=r"weights cannot be read.*cut off"):
        import_and_load()

"""A Hugging Face model's copy under results/: from a mirror, and with a user's change in it."""

import shutil
from pathlib import Path

import pytest

from simreader import api
from simreader.core import SimreaderError
from support.helpers import run_study
from support.pretrained_models import save_random_model, tokenizer_of

# A folder stands for the hub, so that nothing is downloaded.
STUDY = {"name": "it", "models": {"it": {"huggingface": "model"}}}


def fetch_model():
    return Path(run_study(STUDY, "download").of_step("download")[0].folder)


def surprisals(folder):
    return list(api.score(api.load_model(folder), "The baker didn't.").surprisal)


@pytest.fixture
def folder():
    save_random_model(tokenizer_of(bos_token="<s>", eos_token="</s>"))
    return fetch_model()


def test_a_model_comes_from_the_mirror_and_is_verified(folder, monkeypatch):
    before = surprisals(folder)
    Path("results/downloads").rename("mirror")
    monkeypatch.setenv("SIMREADER_MIRROR", "mirror")
    with monkeypatch.context() as offline:
        offline.delattr("simreader.models.huggingface.fetch.is_masked_model")
        fetch_model()
    assert surprisals(folder) == before
    shutil.rmtree(folder)
    next(Path("mirror").glob(".sources/*/pretrained/config.json")).write_text("{}")
    with pytest.raises(SimreaderError, match=r"config\.json is not the file that was fetched"):
        fetch_model()


def test_a_users_change_to_the_copy_is_kept_when_it_is_fetched_again(folder):
    before = surprisals(folder)
    (folder / "pretrained/config.json").write_text("mine")
    assert surprisals(fetch_model()) == before
    kept = folder.glob("kept/pretrained/*")
    assert {path.name: path.read_text() for path in kept} == {"config.json": "mine"}

"""These fixtures keep the tests apart, and give them published data and small trained models."""

import pytest
import torch

from support.helpers import ROOT, run_study, tiny_study, working_in

torch.set_num_threads(1)


@pytest.fixture(autouse=True)
def _one_thread(monkeypatch):
    """Use one thread. Tests run side by side, where threads that wait for each other are very slow."""
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    yield
    torch.set_num_threads(1)


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    """Have each test write its results/ in a folder of its own, and find no mirror."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SIMREADER_MIRROR", raising=False)


@pytest.fixture(scope="session")
def shared():
    """Return the folder of published data and other programs' numbers, which the project may not hold."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("needs the published data and reference numbers in ../shared")
    return folder


@pytest.fixture
def mirror(shared, monkeypatch):
    """Have downloads come from the published data on this machine."""
    monkeypatch.setenv("SIMREADER_MIRROR", str(shared / "data"))


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """Return the folder of a small LSTM, trained on generated English."""
    folder = tmp_path_factory.mktemp("tiny")
    with working_in(folder):
        run_study(tiny_study(experiments={}), "download", "text", "corpus", "train")
    return next(folder.glob("results/models/lstm-*"))


@pytest.fixture(scope="session")
def story_model(tmp_path_factory):
    """Return the folder of an LSTM that has learnt the grammar of `demo/story_grammar.py`."""
    folder = tmp_path_factory.mktemp("stories")
    study = {
        "name": "stories",
        "texts": {"en": {"language": "en", "sources": "demo-native"}},
        "corpora": {"en": {"mix": {"en": 1}}},
        "architectures": {
            "lstm": {
                "type": "lstm",
                "learning_rate": 10,
                "bptt": 8,
                "batch_size": 32,
                "layers": 1,
                "epochs": 4,
            }
        },
        "models": {"one": {"corpus": "en", "architecture": "lstm", "size": 32, "seed": 1}},
    }
    with working_in(folder):
        run_study(study)
    return next(folder.glob("results/models/lstm-*"))

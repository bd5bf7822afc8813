"""A model's folder and its record, as this release and earlier ones wrote them."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from simreader.core import SimreaderError, read_json, write_json
from simreader.core.model_specs import RECORD, MemoryLimit
from simreader.models.predict import predict
from simreader.models.record import BasicShape, Evaluation, ModelRecord
from simreader.models.store import load_model, save_model
from support.helpers import ROOT, SHAPES, random_model, random_sentences

FORMAT_1 = ROOT / "tests/fixtures/format-1"
LATEST = next(FORMAT_1.glob("b2ce311/finished/*"))
STORED_FOLDERS = sorted(path.parent for path in FORMAT_1.rglob(RECORD))


def save(folder, model):
    record = ModelRecord(
        status="trained",
        shape=model.network.shape,
        vocabulary_size=len(model.vocabulary),
        tokeniser=model.tokeniser,
    )
    save_model(folder, model, record)


@pytest.mark.parametrize("architecture", SHAPES)
def test_a_saved_model_scores_alike_from_any_folder(architecture, tmp_path):
    model = random_model(SHAPES[architecture])
    save(tmp_path / "here", model)
    moved = load_model(shutil.move(tmp_path / "here", tmp_path / "thére too"))
    (before,) = predict(model.network, random_sentences([9]), eos=0)
    (after,) = predict(moved.network, random_sentences([9]), eos=0)
    np.testing.assert_array_equal(before.surprisal, after.surprisal)
    assert moved.vocabulary == model.vocabulary


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("model.json", '{"format": 2}', r"model\.json has format version 2"),
        ("model.json", '{"form', r"model\.json is damaged"),
        ("model.json", '{"format": 1, "status": "trained"}', r"model\.json is damaged"),
        ("weights.safetensors", "torn", r"weights\.safetensors is damaged"),
        ("vocabulary.json", '{"format": 1, "words": ["<eos>"]}', "another model's"),
    ],
)
def test_a_folder_that_cannot_be_read_is_refused_by_name(file, content, message):
    folder = Path("model")
    save(folder, random_model(SHAPES["lstm"]))
    (folder / file).write_text(content)
    with pytest.raises(SimreaderError, match=message):
        load_model(folder)


@pytest.mark.parametrize("folder", STORED_FOLDERS, ids=lambda path: str(path.relative_to(FORMAT_1)))
def test_the_record_of_any_release_opens(folder):
    content = read_json(folder / RECORD)
    record = ModelRecord.load(folder)
    assert record.shape.type == "lstm"
    assert record.layers == content["shape"]["layers"]
    assert record.schedule.optimiser == "sgd"
    assert record.corpus.draw == 1
    assert set(record.corpus.part_languages) == set(record.corpus.languages)
    assert Evaluation("test", "en", **content["evaluation"]["test.en"]) in record.evaluation


def test_a_record_is_written_back_byte_for_byte():
    ModelRecord.load(LATEST).save(Path())
    assert Path(RECORD).read_bytes() == (LATEST / RECORD).read_bytes()


def test_a_diverged_model_has_the_same_keys_as_a_trained_one():
    trained = ModelRecord.load(LATEST)
    diverged = replace(
        trained, status="diverged", curve=[], best_epoch=0, valid_perplexity=None, evaluation=()
    )
    assert list(diverged.to_json()) == list(trained.to_json())
    assert ModelRecord.from_json(json.loads(json.dumps(diverged.to_json()))) == diverged


def test_an_early_record_of_a_hugging_face_model_opens_with_less_memory():
    content = {
        "status": "trained",
        "huggingface": {"name": "gpt2", "commit": None},
        "space_correction": False,
        "shape": {"type": "gpt2", "size": 768},
        "vocabulary_size": 50257,
        "sha256": {},
        "memory": {"words": 2, "decay": 0.0, "samples": 16},
        "like": "gpt2-0123abcd",
    }
    write_json(Path(RECORD), content)
    record = ModelRecord.load(Path())
    assert record.shape == BasicShape(type="gpt2", size=768)
    assert record.huggingface.start_token is None
    assert record.memory == MemoryLimit(words=2)
    assert list(record.to_json()) == list(content)

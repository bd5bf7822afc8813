"""What earlier releases stored opens whole. `fixtures/format-1/README.md` says what made each."""

import json
import shutil
from pathlib import Path

import pytest

from simreader import api
from simreader.core import SimreaderError, keeping
from simreader.core.model_archive import as_model_folder
from simreader.core.model_specs import MODEL_FILES
from simreader.models.snapshots import replay_snapshots
from simreader.runner.freshness import Freshness
from simreader.runner.plan_study import plan_study
from simreader.training.checkpoint import read_checkpoint
from support.helpers import ROOT, run_study, simreader

FORMAT_1 = ROOT / "tests/fixtures/format-1"
for_each_release = pytest.mark.parametrize("release", ["2c69319", "b2ce311"])


def install(release, state):
    """Put a release's model where it stored it, and return that folder."""
    shutil.copytree(FORMAT_1 / release / state, "results/models")
    return next(Path("results/models").iterdir())


def assert_scores_as_then(folder, release, tolerance=1e-4):
    expected = json.loads((FORMAT_1 / release / "expected.json").read_text())
    scores = api.score(api.load_model(folder), expected.pop("sentences"))
    for column, expected_scores in expected.items():
        assert list(scores[column]) == pytest.approx(expected_scores, abs=tolerance)


@for_each_release
def test_a_model_scores_as_it_did_and_its_study_trains_nothing(release):
    folder = install(release, "finished")
    assert_scores_as_then(folder, release)
    assert [snapshot.tokens for snapshot in replay_snapshots(api.load_model(folder))] == [
        2952,
        5904,
    ]
    plan = plan_study(FORMAT_1 / release / "study.yaml")
    assert [job.folder for job in plan.of_step("train")] == [str(folder)]
    assert not Freshness(plan).pending(plan.of_step("train"))


@for_each_release
def test_a_checkpoint_resumes_and_ends_as_it_did(release, caplog):
    folder = install(release, "unfinished")
    caplog.set_level("INFO")
    run_study(FORMAT_1 / release / "study.yaml", "text", "corpus", "train")
    assert "Resuming in epoch 2, at window 30" in caplog.text
    assert_scores_as_then(folder, release, tolerance=0.01)  # processors round differently
    assert not list(folder.rglob("checkpoint-*"))


def test_an_archive_of_b2ce311_scores_as_it_did_and_a_study_can_name_it():
    archive = FORMAT_1 / "b2ce311/model.zip"
    with as_model_folder(archive) as folder:
        assert_scores_as_then(folder, "b2ce311")
    plan = run_study({"name": "it", "models": {"it": {"archive": str(archive)}}}, "import")
    assert_scores_as_then(plan.of_step("import")[0].folder, "b2ce311")


def test_a_model_of_which_b2ce311_left_only_spares_is_not_trained_again(monkeypatch):
    folder = install("b2ce311", "finished")
    for name in MODEL_FILES:
        (folder / name).rename(folder / f".{name}.spare")
    monkeypatch.delattr("simreader.training.train._train")
    run_study(FORMAT_1 / "b2ce311/study.yaml", "train")
    assert_scores_as_then(folder, "b2ce311")


@pytest.mark.parametrize(
    ("release", "state", "left"),
    [
        ("b2ce311", "finished", ["curve.tsv", "model.json"]),
        ("2c69319", "finished", None),
        ("b2ce311", "unfinished", None),
    ],
)
def test_prune_removes_only_what_a_release_recorded(release, state, left):
    folder = install(release, state)
    before = sorted(folder.iterdir())
    output = simreader("prune", FORMAT_1 / "study.yaml", "--yes").stdout
    if left:
        assert sorted(path.name for path in (folder.parent / keeping.KEPT).glob("*/*")) == left
        assert not folder.exists()
    else:
        assert sorted(folder.iterdir()) == before
        assert "stays, since simreader has no checksum of" in output


def test_the_earliest_model_opens_whole():
    expected = json.loads((FORMAT_1 / "expected.json").read_text())
    scores = api.score(api.load_model(FORMAT_1 / "model"), expected["sentence"])
    assert list(scores.surprisal) == pytest.approx(expected["surprisal"], abs=1e-4)


def test_the_earliest_checkpoint_is_resumed(caplog):
    plan = run_study(FORMAT_1 / "study.yaml", "text", "corpus")
    folder = Path(plan.of_step("train")[0].folder)
    shutil.copytree(FORMAT_1 / folder.name, folder)
    caplog.set_level("INFO")
    run_study(FORMAT_1 / "study.yaml")
    assert "Resuming in epoch 2" in caplog.text
    resumed = api.score(api.load_model(folder), "the king sold the lamp")
    stored = api.score(api.load_model(FORMAT_1 / "model"), "the king sold the lamp")
    assert list(resumed.surprisal) == pytest.approx(list(stored.surprisal), abs=0.01)


def test_a_checkpoint_of_a_newer_format_is_refused_by_name():
    content = next(FORMAT_1.glob("*/checkpoint-*")).read_bytes()
    Path("newer").write_bytes(content.replace(b'"format":"1"', b'"format":"2"'))
    with pytest.raises(SimreaderError, match="newer has format version 2"):
        read_checkpoint(Path("newer"))

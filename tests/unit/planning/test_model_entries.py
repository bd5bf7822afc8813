"""What planning knows of each model before any job has run, and that it writes nothing."""

import re
import shutil
from pathlib import Path

import pytest

from simreader.core import SimreaderError, sha256
from simreader.core.model_archive import as_model_folder, pack
from simreader.core.model_specs import MODEL_FILES
from support.helpers import ROOT, plan_of, run_study, tiny_study

FORMAT_1 = ROOT / "tests/fixtures/format-1"
ARCHIVE = FORMAT_1 / "b2ce311/model.zip"
NETWORK = {"corpus": "both", "architecture": "lstm", "size": 8, "seed": 1}


def study_of(**groups):
    return tiny_study(models=groups, experiments={})


def entries_of(study):
    """Return the one model of each group, by the group's name."""
    models = plan_of(study).of_step("summary")[0].spec.models
    return {model.group: model for model in models}


def test_planning_an_archive_writes_nothing():
    plan_of(study_of(one={"archive": str(ARCHIVE)}))
    assert [path.name for path in Path().iterdir()] == ["config.yaml"]


def test_a_job_unpacks_an_archive_into_the_folder_that_a_copy_would_have():
    with as_model_folder(ARCHIVE) as folder:
        shutil.copytree(folder, "unpacked")
    (copy,) = plan_of(study_of(one={"folder": "unpacked"})).of_step("import")
    (job,) = run_study(study_of(one={"archive": str(ARCHIVE)}), "import").of_step("import")
    assert job.folder == copy.folder == "results/imported/copied-797632be"
    for name in MODEL_FILES:
        assert sha256(Path(job.folder, name)) == sha256(Path("unpacked", name))


def test_a_damaged_archive_is_refused_before_any_job():
    whole = ARCHIVE.read_bytes()
    Path("model.zip").write_bytes(whole[:3000] + bytes(50) + whole[3050:])
    with pytest.raises(SimreaderError, match="not a whole archive"):
        plan_of(study_of(one={"archive": "model.zip"}))


@pytest.mark.parametrize("group", [{"folder": "model"}, {"archive": "model.zip"}])
def test_a_record_that_describes_no_model_is_refused_before_any_job(group):
    shutil.copytree(FORMAT_1 / "model", "model")
    Path("model/model.json").write_text('{"format": 1, "status": "trained"}')
    pack(Path("model"), card="", path=Path("model.zip"))
    with pytest.raises(SimreaderError, match=r"model\.json is damaged"):
        plan_of(study_of(one=group))


def test_folders_are_labelled_after_what_they_are_made_from():
    study = study_of(
        first=NETWORK,
        second=NETWORK | {"after": "first"},
        counted={"corpus": "both", "ngram": 2},
        short={"like": "counted", "memory": 1, "decay": 0.5},
    )
    entries = entries_of(study)
    for group, label in {
        "first": "lstm-8-(en50-nl50|nl50-en50)-seed1",
        "second": "lstm-8-(en50-nl50|nl50-en50)-continued-seed1",
        "counted": "2-gram-(en50-nl50|nl50-en50)-seed1",
        "short": "2-gram-(en50-nl50|nl50-en50)-seed1-last-word-decay-0-5",
    }.items():
        assert re.fullmatch(f"results/models/{label}-[0-9a-f]{{8}}", entries[group].folder)


def test_only_networks_that_simreader_trained_stand_for_others_like_them():
    model = FORMAT_1 / "model"
    study = study_of(
        trained=NETWORK,
        trained_short={"like": "trained", "memory": 1},
        exported={"archive": str(ARCHIVE)},
        counted={"corpus": "both", "ngram": 2},
        pretrained={"huggingface": "distilbert/distilgpt2"},
        imported={
            "weights": str(model / "weights.safetensors"),
            "vocabulary": str(model / "vocabulary.json"),
        },
        imported_short={"like": "imported", "memory": 1},
    )
    trained = {group for group, entry in entries_of(study).items() if entry.is_trained_network}
    assert trained == {"trained", "trained_short", "exported"}


def test_an_entry_lists_the_corpora_of_its_stages_if_the_study_defines_them_all():
    study = study_of(
        first=NETWORK,
        second=NETWORK | {"after": "first"},
        exported={"archive": str(ARCHIVE)},
        after_exported=NETWORK | {"after": "exported"},
    )
    stages = {group: entry.stage_corpora for group, entry in entries_of(study).items()}
    assert stages == {
        "first": ("both",),
        "second": ("both", "both"),
        "exported": (),
        "after_exported": (),
    }

"""What reruns, and what does not, through Snakemake itself on a study of two models."""

import os
import shutil
from pathlib import Path

import pytest

from helpers import (
    ITEMS,
    ROOT,
    jobs_in,
    pending,
    run_study,
    simreader,
    tiny_study,
    working_in,
    write_study,
)
from simreader.files import sha256

RESULTS = {"effects": 1, "fit": 1, "figure": 1, "report": 1}
WITH_MODELS = RESULTS | {"summary": 1, "figure": 2}


def study():
    study = tiny_study()
    study["experiments"]["cognates"]["stimuli"] = "items.tsv"
    return study


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    with working_in(folder):
        Path("items.tsv").write_text(ITEMS)
        write_study(study())
        assert jobs_in(simreader("run").stdout)["train"] == 2
    return folder


@pytest.fixture(autouse=True)
def _moved_copy(finished, tmp_path, _own_folder):
    shutil.copytree(finished, tmp_path, dirs_exist_ok=True, copy_function=shutil.copy)


def weights():
    return {
        path: (sha256(path), path.stat().st_mtime_ns) for path in Path().glob("results/models/*/w*")
    }


def test_a_second_run_in_a_moved_folder_does_nothing():
    assert "Nothing to be done" in simreader("run").stdout


def test_a_hyperparameter_retrains_its_models_only_and_changing_it_back_none():
    figure, before = Path("results/tiny/figures/cognates.tsv"), weights()
    first = figure.read_text()
    changed = study()
    changed["architectures"]["lstm"]["learning_rate"] = 4
    write_study(changed)
    assert jobs_in(simreader("run").stdout) == {"train": 1, "score": 1, "audit": 1, **WITH_MODELS}
    assert figure.read_text() != first
    write_study(study())
    # The models that the figure now needs are older than it is.
    assert jobs_in(simreader("run", "figures").stdout) == {"effects": 1, "summary": 1, "figure": 2}
    assert figure.read_text() == first
    assert len(weights()) == 3
    assert before.items() < weights().items()


def test_studies_share_models_and_inherit_nothing():
    other = study() | {"name": "other"}
    del other["experiments"]
    other["models"]["grid"]["seed"] = [1, 2]
    jobs = pending("--configfile", write_study(other, "other.yaml"))
    assert jobs == {"train": 2, "summary": 1, "figure": 1, "report": 1}


def test_reordered_keys_change_nothing():
    def reversed_keys(value):
        if not isinstance(value, dict):
            return value
        return {key: reversed_keys(each) for key, each in reversed(value.items())}

    write_study(reversed_keys(study()))
    assert not pending()


def test_renamed_keys_and_rescaled_shares_only_relabel_the_results():
    renamed = study()
    renamed["texts"] = {"z": renamed["texts"]["en"], "a": renamed["texts"]["nl"]}
    renamed["corpora"] = {"mixed": {"mix": {"z": 3, "a": 3}}}
    renamed["architectures"]["gated"] = renamed["architectures"].pop("lstm")
    renamed["models"] = {"all": {"corpus": "mixed", "architecture": ["srn", "gated"], "size": 8}}
    renamed["experiments"]["cognates"] |= {"models": "all", "stimuli": "renamed.tsv"}
    Path("items.tsv").rename("renamed.tsv")
    write_study(renamed)
    assert pending() == {"audit": 1, **WITH_MODELS}


def test_touched_files_change_nothing():
    paths = [Path("config.yaml"), Path("items.tsv"), *Path("results").rglob("*")]
    for stages in ("scores", "models", "corpora", "texts"):
        paths += Path("results", stages).rglob("*")
    for seconds, path in enumerate(paths):
        os.utime(path, (2e9 + seconds,) * 2)
    assert not pending()


def test_deleted_corpora_and_records_change_nothing():
    for folder in ("results/corpora", "results/texts", "results/.plans", ".snakemake"):
        shutil.rmtree(folder)
    assert not pending()


def test_a_reinstalled_package_changes_nothing():
    package = shutil.copytree(
        ROOT / "workflow_scripts/simreader", Path("site/simreader"), copy_function=shutil.copy
    )
    for name in ("rules", "profiles"):
        shutil.copytree(ROOT / name, package / "workflow" / name, copy_function=shutil.copy)
    shutil.copy(ROOT / "Snakefile", package / "workflow")
    output = simreader("run", env={"PYTHONPATH": str(Path("site").resolve())}).stdout
    assert "site/simreader/workflow" in output
    assert "Nothing to be done" in output


def test_devices_cores_and_queue_settings_change_nothing():
    write_study(study() | {"compute": {"device": "cuda", "threads": 3, "checkpoint_minutes": 1}})
    assert not pending("--cores", "7", "--default-resources", "slurm_partition=gpu", "runtime=5")


def test_no_trained_model_is_overwritten_even_by_force():
    before = weights()
    assert jobs_in(simreader("run", "models", "--forcerun", "train").stdout)["train"] == 2
    assert weights() == before


def test_editing_stimuli_rescores_and_refits():
    Path("items.tsv").write_text(ITEMS.replace("baker", "singer"))
    assert pending() == {"score": 1, "audit": 1, **RESULTS}


def test_editing_a_formula_only_refits():
    changed = study()
    changed["experiments"]["cognates"]["fit"] = {"formula": "effect ~ 1 + (1 | item)"}
    write_study(changed)
    assert pending() == {"fit": 1, "report": 1}


def test_a_deleted_figure_is_drawn_again():
    Path("results/tiny/figures/cognates.png").unlink()
    assert pending() == {"figure": 1}


def test_a_deleted_model_is_trained_again_and_its_results_follow():
    shutil.rmtree(next(Path().glob("results/models/srn-*")))
    assert pending() == {"train": 1, "score": 1, **WITH_MODELS}


def test_a_rate_search_shows_in_a_dry_run_and_is_not_repeated():
    changed = study()
    changed["architectures"]["srn"]["rate_search"] = {"corpus": "both", "size": 4, "epochs": 1}
    write_study(changed)
    assert pending("models") == {"trial": 4, "pick": 1, "train": 1, "summary": 1}
    run_study(changed)
    shutil.rmtree("results/trials")
    assert not pending()

"""Models that train together in one process end as they would alone."""

import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from simreader.core.errors import SimreaderError
from support.helpers import (
    jobs_in,
    pending,
    plan_of,
    run_study,
    simreader,
    tiny_study,
    working_in,
    write_study,
)


def study_of(models_per_job, architecture="lstm", epochs=2, **compute):
    study = tiny_study(
        experiments={}, compute={"models_per_job": models_per_job, "threads": 1, **compute}
    )
    study["corpora"]["english"] = {"mix": {"en": 1}, "fraction": 0.5}  # which ends first
    settings = {"type": architecture, "layers": 2, "learning_rate": 1, "batch_size": 16, "bptt": 12}
    study["architectures"] = {"it": settings | {"epochs": epochs}}
    study["models"]["grid"] = {
        "corpus": ["both", "english"],
        "architecture": "it",
        "size": 8,
        "seed": [1, 2],
    }
    return study


def models():
    names = "weights.safetensors", "model.json"
    return {
        path: path.read_bytes()
        for name in names
        for path in Path().glob(f"results/models/*/{name}")
    }


def alone(study):
    Path("alone").mkdir()
    with working_in("alone"):
        run_study(study | {"compute": {"threads": 1}}, "text", "corpus", "train")
        assert len(models()) == 8
        return models()


@pytest.mark.parametrize("architecture", ["srn", "lstm", "transformer"])
def test_a_model_trained_in_a_pack_equals_the_same_model_trained_alone(architecture):
    study = study_of(4, architecture)
    run_study(study, "text", "corpus", "pack")
    assert models() == alone(study)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM])
def test_a_pack_survives_a_kill(stop, caplog):
    study = study_of(4, epochs=6, checkpoint_minutes=0.002 if stop == signal.SIGKILL else 60)
    (pack,) = run_study(study, "text", "corpus").of_step("pack")
    process = subprocess.Popen([sys.executable, "-m", "simreader", "step", "pack", pack.name])
    while len(list(Path().glob("results/models/*/curve.tsv"))) < 4:
        assert process.poll() is None
        time.sleep(0.01)
    process.send_signal(stop)
    assert process.wait() != 0
    caplog.set_level("INFO")
    run_study(study, "pack")
    assert caplog.text.count("Resuming in epoch") >= 2
    assert models() == alone(study)
    assert not list(Path().glob("results/models/*/checkpoint-*"))


def test_a_refused_model_lets_the_others_of_its_pack_finish():
    study = study_of(4)
    study["corpora"]["english"] |= {"fraction": 0.003, "resample": False}
    with pytest.raises(SimreaderError, match="too few for a batch"):
        run_study(study)
    assert len(models()) == 4


def test_the_workflow_trains_packs_and_only_what_is_lacking():
    write_study(study_of(3))
    assert jobs_in(simreader("run", "models").stdout).items() >= {"pack": 1, "train": 4}.items()
    first = models()
    lost, kept = sorted(Path().glob("results/models/*-en50-*"))
    stamp = (kept / "weights.safetensors").stat().st_mtime_ns
    shutil.rmtree(lost)
    assert jobs_in(simreader("run", "models").stdout).items() >= {"pack": 1, "train": 1}.items()
    assert models() == first
    assert (kept / "weights.safetensors").stat().st_mtime_ns == stamp
    write_study(study_of(2))
    assert not pending("models")


def test_only_small_first_stages_of_one_shape_are_packed():
    study = study_of(3)
    study["models"]["grid"] |= {"size": [8, 16, 512], "corpus": "both"}
    study["models"]["later"] = study["models"]["grid"] | {"after": "grid"}
    plan = plan_of(study)
    assert [job.name[:-9] for job in plan.of_step("pack")] == ["2-of-lstm-8", "2-of-lstm-16"]
    order = list(plan.jobs)
    assert all(
        order.index(n) < order.index(job.id) for job in plan.jobs.values() for n in job.needs
    )

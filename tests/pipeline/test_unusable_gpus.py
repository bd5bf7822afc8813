"""Which cards and which build a machine has, and what a job does with a GPU that it cannot use."""

import os
import subprocess
from pathlib import Path

import pytest
import torch

from simreader.core.errors import SimreaderError
from simreader.runner.check_gpu import check_gpu
from simreader.runner.gpu_slots import SHARE_GPUS, visible_cards
from support.helpers import ROOT, run_study, tiny_study, write_study
from support.training_setups import one_model_study

without_gpu = pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine with no GPU")


@without_gpu
def test_check_gpu_without_one_says_why():
    with pytest.raises(SimreaderError, match=r"cannot: PyTorch .*(without CUDA|finds no GPU)"):
        list(check_gpu(write_study(tiny_study())))


@without_gpu
@pytest.mark.parametrize("models_per_job", [1, 2])
@pytest.mark.parametrize("giver", ["slurm", "shared slot"])
def test_a_job_that_cannot_use_its_gpu_fails_at_once(giver, models_per_job, monkeypatch):
    study = one_model_study(device="auto", models_per_job=models_per_job)
    study["models"]["grid"]["seed"] = [1, 2]
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    monkeypatch.setenv("SLURM_JOB_GPUS" if giver == "slurm" else SHARE_GPUS, "0")
    cause = "PyTorch"
    if giver == "shared slot":

        def too_old():
            raise RuntimeError("The NVIDIA driver on your system is too old. Please update it.")

        monkeypatch.setattr(torch.version, "cuda", "13.0")
        monkeypatch.setattr(torch.cuda, "get_device_capability", too_old)
        cause = "driver on your system is too old"
    with pytest.raises(SimreaderError, match=f"is to run on a GPU, and cannot: .*{cause}.*cuda12"):
        run_study(study)
    assert not list(Path().glob("results/models/*/[!.]*"))


def test_a_build_without_cuda_says_that_the_machines_card_is_idle(monkeypatch, caplog):
    monkeypatch.setattr(torch.version, "cuda", None)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    monkeypatch.setenv(SHARE_GPUS, "1")
    run_study(one_model_study(device="auto"))
    assert "This machine has a GPU, which stays idle" in caplog.text


def fake_nvidia_smi(monkeypatch, script):
    Path("nvidia-smi").write_text(f"#!/bin/sh\n{script}\n")
    Path("nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path.cwd()}{os.pathsep}{os.environ['PATH']}")


def test_the_parts_of_a_split_card_count_as_cards(monkeypatch):
    listing = """GPU 0: NVIDIA A100-SXM4-40GB (UUID: GPU-aa)
  MIG 3g.20gb     Device  0: (UUID: MIG-b1)
  MIG 3g.20gb     Device  1: (UUID: MIG-GPU-aa/2/0)
GPU 1: NVIDIA A100-SXM4-40GB (UUID: GPU-cc)"""
    fake_nvidia_smi(monkeypatch, f"echo '{listing}'")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    assert visible_cards() == ["MIG-b1", "MIG-GPU-aa/2/0", "GPU-cc"]


@pytest.mark.parametrize(
    ("answer", "build"),
    [
        ("echo '580.65.06, 9.0'", "cuda"),
        ("echo '595.10, 12.0'", "cuda"),
        ("echo '550.54.15, 8.0'", "cuda12"),
        ("echo '580.65.06, 7.0'; echo '580.65.06, 8.6'", "cuda12"),
        ("echo '535.104, 6.1'", "cpu"),
        ('[ "$1" = -L ] || { echo "Field is not valid"; exit 2; }', "cpu"),
        ("exit 9", "cpu"),
    ],
)
def test_the_build_fits_the_driver_and_the_cards(answer, build, monkeypatch):
    fake_nvidia_smi(monkeypatch, answer)
    Path("micromamba").write_text("#!/bin/sh\nexit 1\n")
    Path("micromamba").chmod(0o755)
    monkeypatch.delenv("SIMREADER_ENV", raising=False)
    monkeypatch.setenv("SIMREADER_HOME", str(Path.cwd()))
    process = subprocess.run([ROOT / "run", "exec", "true"], capture_output=True, text=True)
    assert f"building the {build} environment" in process.stderr

"""The proof of the step's forms, the choice among them, and what a job does with its GPU."""

import os
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
import torch

from simreader.core.errors import SimreaderError
from simreader.core.model_specs import Schedule
from simreader.core.specs import Compute
from simreader.models.record import read_record
from simreader.runner.check_gpu import check_gpu
from simreader.runner.gpu_slots import SHARE_GPUS, visible_cards
from simreader.training import select_step as choice
from simreader.training import step_options as forms
from simreader.training.step_options import Form, allowed_forms
from simreader.training.verify_step import Case, Proof, prove
from support.helpers import ROOT, SHAPES, plan_of, run_study, tiny_study, write_study
from support.odd_forms import Odd

CPU, SCHEDULE = torch.device("cpu"), Schedule(1, 6, 4, 1, 0.25, 3, 4)
ADAMW = (("beta1", 0.9), ("beta2", 0.99), ("warmup", 0.1), ("weight_decay", 0.01))
without_gpu = pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine with no GPU")


def offer(monkeypatch, *offered):
    monkeypatch.setattr(forms, "allowed_forms", lambda *_: list(offered))


def one_model(**compute):
    study = tiny_study(experiments={}, compute={"device": "cpu", **compute})
    study["models"]["grid"]["architecture"] = "lstm"
    return study


@pytest.mark.parametrize("kind", SHAPES)
@pytest.mark.parametrize("form", [Form(), Form(True, False, True)], ids=lambda form: form.name)
@pytest.mark.parametrize("is_lean", [True, False], ids=["sgd", "tied adamw"])
def test_sound_forms_pass_and_repeat(kind, form, is_lean, monkeypatch):
    monkeypatch.setattr("simreader.training.verify_step._SECONDS_OF_TIMING", 0.001)
    schedule = SCHEDULE if is_lean else replace(SCHEDULE, optimiser="adamw", options=ADAMW)
    proof = prove(Case(replace(SHAPES[kind], tied=not is_lean), schedule, 300), form, CPU)
    assert (proof.fault, proof.repeats) == ("", True)
    assert proof.error > 1e-3 if form.mixed_precision else proof.error < 1e-4


def test_a_job_takes_the_fastest_sound_form_keeps_the_answer_and_records_it(monkeypatch, caplog):
    odd = [Odd(oddity=each) for each in ("wrong", "slow", "unsteady", "sound", "crashes")]
    offer(monkeypatch, *odd)
    study = one_model()
    (job,) = run_study(study).of_step("train")
    assert read_record(Path(job.folder))["step"] == ["sound"]
    assert "The step in wrong fails on cpu: it misses the plain step by 1.0%" in caplog.text
    assert "The step in crashes fails on cpu: it crashed with status -9" in caplog.text

    monkeypatch.delattr(choice, "prove_apart")
    study["models"]["grid"]["seed"] = 2
    (job,) = run_study(study).of_step("train")
    assert read_record(Path(job.folder))["step"] == ["sound"]


def test_a_form_that_gives_no_number_is_rejected():
    assert "misses" in prove(Case(SHAPES["srn"], SCHEDULE, 300), Odd(oddity="nan"), CPU).fault


def test_a_form_that_hangs_is_given_up(monkeypatch):
    monkeypatch.setattr(choice, "SECONDS_A_PROOF", 0.01)
    (proof,) = choice.prove_apart([(Case(SHAPES["srn"], SCHEDULE, 300), Form())], CPU)
    assert proof.fault == "it hung"


def test_without_a_sound_form_a_job_fails_unless_the_study_insists(monkeypatch, caplog):
    offer(monkeypatch, Form(), Form(True))
    monkeypatch.setattr(choice, "prove_apart", lambda tasks, _: [Proof("it is wrong")] * len(tasks))
    with pytest.raises(SimreaderError, match=r"No form .* In float32, it is wrong"):
        run_study(one_model())
    assert not choice.ANSWERS.exists()
    run_study(one_model(mixed_precision=False))
    assert "Training takes float32 all the same" in caplog.text


@pytest.mark.parametrize(
    ("given", "is_new", "expected"),
    [
        ({}, True, "float32; float32, graph; bfloat16; bfloat16, graph; bfloat16, fused loss; bfloat16, fused loss, graph"),
        ({}, False, "float32; float32, graph"),
        ({"mixed_precision": True, "cuda_graphs": False}, False, "bfloat16; bfloat16, fused loss"),
        ({"mixed_precision": False, "fused_loss": True, "cuda_graphs": True}, True, "float32, graph"),
    ],
)  # fmt: skip
def test_settings_that_a_user_gave_win(given, is_new, expected, monkeypatch):
    monkeypatch.setattr(forms, "has_bfloat16", lambda device: is_new)
    allowed = allowed_forms(torch.device("cuda"), SHAPES["lstm"], SCHEDULE, Compute(**given))
    assert "; ".join(form.name for form in allowed) == expected


@pytest.mark.parametrize("has_it", [False, True])
@pytest.mark.parametrize("asked", [None, True])
def test_a_cpu_takes_bfloat16_only_if_asked_and_able(has_it, asked, monkeypatch):
    monkeypatch.setattr(forms, "has_bfloat16", lambda device: has_it)
    (form,) = allowed_forms(CPU, SHAPES["lstm"], SCHEDULE, Compute(mixed_precision=asked))
    assert form == Form(bool(has_it and asked))


def test_check_gpu_rejects_faulty_forms_and_projects_the_hours(monkeypatch):
    offer(monkeypatch, *(Odd(oddity=each) for each in ("raises", "slow", "wrong")))
    study = one_model()
    _, table, hours = check_gpu(write_study(study))
    raises, slow, wrong = table.splitlines()[1:]
    assert raises.endswith("rejected: RuntimeError: no kernel image")
    assert wrong.endswith("rejected: it misses the plain step by 1.0%")
    *_, repeats, milliseconds, verdict = slow.split()
    assert (repeats, verdict) == ("yes", "taken")
    (job,) = plan_of(study).of_step("train")
    projected = float(hours.split("about ")[1].split()[0])
    assert projected == pytest.approx(job.cost["steps"] * float(milliseconds) / 3.6e6, rel=0.02)


@without_gpu
def test_check_gpu_without_one_says_why():
    with pytest.raises(SimreaderError, match=r"cannot: PyTorch .*(without CUDA|finds no GPU)"):
        list(check_gpu(write_study(tiny_study())))


@without_gpu
@pytest.mark.parametrize("packed", [1, 2])
@pytest.mark.parametrize("giver", ["slurm", "seat"])
def test_a_job_that_cannot_use_its_gpu_fails_at_once(giver, packed, monkeypatch):
    study = one_model(device="auto", models_per_job=packed)
    study["models"]["grid"]["seed"] = [1, 2]
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    monkeypatch.setenv("SLURM_JOB_GPUS" if giver == "slurm" else SHARE_GPUS, "0")
    if giver == "seat":

        def too_old():
            raise RuntimeError("The NVIDIA driver on your system is too old. Please update it.")

        monkeypatch.setattr(torch.version, "cuda", "13.0")
        monkeypatch.setattr(torch.cuda, "get_device_capability", too_old)
    cause = "driver on your system is too old" if giver == "seat" else "PyTorch"
    with pytest.raises(SimreaderError, match=f"is to run on a GPU, and cannot: .*{cause}.*cuda12"):
        run_study(study)
    assert not list(Path().glob("results/models/*/[!.]*"))


def test_a_build_without_cuda_says_that_the_machines_card_is_idle(monkeypatch, caplog):
    monkeypatch.setattr(torch.version, "cuda", None)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    monkeypatch.setenv(SHARE_GPUS, "1")
    run_study(one_model(device="auto"))
    assert "This machine has a GPU, which stays idle" in caplog.text


def nvidia_smi(monkeypatch, script):
    Path("nvidia-smi").write_text(f"#!/bin/sh\n{script}\n")
    Path("nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path.cwd()}{os.pathsep}{os.environ['PATH']}")


def test_the_parts_of_a_split_card_count_as_cards(monkeypatch):
    listing = """GPU 0: NVIDIA A100-SXM4-40GB (UUID: GPU-aa)
  MIG 3g.20gb     Device  0: (UUID: MIG-b1)
  MIG 3g.20gb     Device  1: (UUID: MIG-GPU-aa/2/0)
GPU 1: NVIDIA A100-SXM4-40GB (UUID: GPU-cc)"""
    nvidia_smi(monkeypatch, f"echo '{listing}'")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    assert visible_cards() == ["MIG-b1", "MIG-GPU-aa/2/0", "GPU-cc"]


@pytest.mark.parametrize(
    ("answer", "kind"),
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
def test_the_build_fits_the_driver_and_the_cards(answer, kind, monkeypatch):
    nvidia_smi(monkeypatch, answer)
    Path("micromamba").write_text("#!/bin/sh\nexit 1\n")
    Path("micromamba").chmod(0o755)
    monkeypatch.delenv("SIMREADER_ENV", raising=False)
    monkeypatch.setenv("SIMREADER_HOME", str(Path.cwd()))
    done = subprocess.run([ROOT / "run", "exec", "true"], capture_output=True, text=True)
    assert f"building the {kind} environment" in done.stderr

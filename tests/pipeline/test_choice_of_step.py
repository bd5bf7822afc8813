"""The choice among the step's options, in a job and in `simreader check --gpu`."""

from pathlib import Path

import pytest

from simreader.core.errors import SimreaderError
from simreader.models.record import ModelRecord
from simreader.runner.check_gpu import check_gpu
from simreader.training import select_step
from simreader.training.step_options import StepCase, StepOptions
from simreader.training.verify_step import Verification
from support.helpers import SHAPES, plan_of, run_study, write_study
from support.odd_forms import Odd
from support.training_setups import CPU, SCHEDULE, offer_step_options, one_model_study


def test_a_job_takes_the_last_sound_options_keeps_the_answer_and_records_it(monkeypatch, caplog):
    oddities = ("plainer", "sound", "unsteady", "wrong", "crashes")
    offer_step_options(monkeypatch, *(Odd(oddity=oddity) for oddity in oddities))
    study = one_model_study()
    (job,) = run_study(study).of_step("train")
    assert ModelRecord.load(Path(job.folder)).step == ("sound",)
    assert "The step in wrong fails on cpu: it misses the plain step by 1.0%" in caplog.text
    assert (
        "The step in crashes fails on cpu: it crashed with status -9. The next job" in caplog.text
    )

    offer_step_options(monkeypatch, *(Odd(oddity=oddity) for oddity in oddities[:-1]))
    monkeypatch.delattr(select_step, "verify_in_subprocess")
    study["models"]["grid"]["seed"] = 2
    (job,) = run_study(study).of_step("train")
    assert ModelRecord.load(Path(job.folder)).step == ("sound",)


def test_a_step_that_hangs_is_given_up(monkeypatch):
    monkeypatch.setattr(select_step, "TIMEOUT_SECONDS", 0.01)
    case = StepCase(shape=SHAPES["srn"], schedule=SCHEDULE, words=300)
    (result,) = select_step.verify_in_subprocess([(case, StepOptions())], CPU)
    assert (result.fault, result.is_conclusive) == ("it hung", False)


def test_without_sound_options_a_job_fails_unless_the_study_insists(monkeypatch, caplog):
    def reject_all(tasks, device):
        return [Verification(fault="it is wrong") for _ in tasks]

    offer_step_options(monkeypatch, StepOptions(), StepOptions(cuda_graphs=True))
    monkeypatch.setattr(select_step, "verify_in_subprocess", reject_all)
    with pytest.raises(SimreaderError, match=r"No form .* In float32, it is wrong"):
        run_study(one_model_study())
    with pytest.raises(SimreaderError, match="No form"):
        run_study(one_model_study(fused_loss=False))
    run_study(one_model_study(mixed_precision=False))
    assert "Training takes float32 all the same" in caplog.text


def test_check_gpu_rejects_a_step_whose_dropout_is_wrong(monkeypatch):
    offer_step_options(monkeypatch, Odd(oddity="noisy"))
    paragraphs = check_gpu(write_study(one_model_study()))
    next(paragraphs)
    assert "rejected: with dropout, it misses the plain step" in next(paragraphs)
    with pytest.raises(SimreaderError, match="No form that the study allows passed"):
        next(paragraphs)


def test_check_gpu_rejects_faulty_options_and_projects_the_hours(monkeypatch):
    offer_step_options(monkeypatch, Odd(oddity="raises"), Odd(oddity="slow"), Odd(oddity="wrong"))
    study = one_model_study()
    _, table, hours = check_gpu(write_study(study))
    raises, slow, wrong = table.splitlines()[1:]
    assert raises.endswith("rejected: RuntimeError: no kernel image")
    assert wrong.endswith("rejected: it misses the plain step by 1.0%")
    *_, repeats, milliseconds, verdict = slow.split()
    assert (repeats, verdict) == ("yes", "taken")
    (job,) = plan_of(study).of_step("train")
    projected = float(hours.split("about ")[1].split()[0])
    assert projected == pytest.approx(job.cost.steps * float(milliseconds) / 3.6e6, rel=0.02)

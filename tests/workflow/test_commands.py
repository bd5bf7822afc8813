"""`simreader check`, `models` and `prune` do as they say, and jobs ask a cluster for what they need."""

import re
from pathlib import Path

from simreader.core.files import write_bytes
from simreader.runner.freshness import Freshness
from support.helpers import jobs_in, plan_of, run_study, simreader, tiny_study, write_study


def test_check_lists_what_would_run_and_trains_nothing():
    write_study(tiny_study())
    output = simreader("check").stdout
    assert re.search(r"train lstm +1 +\d", output)
    assert re.search(r"in all +15 ", output)
    assert not Path("results/models").exists()
    run_study(tiny_study())
    assert "Nothing would run" in simreader("check").stdout


def test_check_finds_a_faulty_formula():
    study = tiny_study()
    study["experiments"]["cognates"]["fit"] = {"formula": "effect ~ colour"}
    done = simreader("check", write_study(study, "mine.yaml"), check=False)
    assert done.returncode == 1
    assert "mine.yaml, experiments.cognates.fit.formula: there is no column 'colour'" in done.stdout


def test_check_and_snakemake_agree_on_what_would_run():
    study = tiny_study()
    run_study(study, "text", "corpus", "train")
    study["models"]["grid"]["seed"] = [1, 2]
    steps = sorted(job.step for job in Freshness(plan_of(study)).pending())
    assert steps == sorted(jobs_in(simreader("run", "-n").stdout).elements())


def test_prune_shows_and_asks_before_it_removes():
    study = tiny_study(experiments={})
    run_study(study)
    listing = simreader("models").stdout
    assert len(re.findall(r"trained +(lstm|srn) .* \d+\.\d+ +Generated data", listing)) == 2
    (srn,) = Path().glob("results/models/srn-*")
    study["models"]["grid"]["architecture"] = "lstm"
    write_study(study)
    by_folder = write_study({"name": "other", "models": {"it": {"folder": str(srn)}}}, "other.yaml")
    assert "No models" in simreader("prune", "config.yaml", by_folder, "--yes").stdout
    assert simreader("prune", "missing.yaml", "--yes", check=False).returncode == 1
    assert str(srn) in simreader("prune", "config.yaml", input="n\n").stdout
    assert srn.exists()
    simreader("prune", "config.yaml", input="y\n")
    assert [path.name[:4] for path in Path("results/models").iterdir()] == ["lstm"]


def requests(*arguments):
    """Return the rule and the resources of each job that would go to a cluster."""
    output = simreader("run", "-n", "--profile", "profiles/slurm", *arguments).stdout
    return re.findall(r"rule (\S+):.*?resources: (.*?)\n", output, re.DOTALL)


def test_on_a_cluster_only_training_and_adaptation_ask_for_a_gpu():
    study = tiny_study()
    study["models"]["grid"]["size"] = [8, 2048]
    study["experiments"]["relatives"] = {
        "type": "trial_order",
        "models": "grid",
        "stimuli": "demo-relatives",
        "rate": 2,
    }
    write_study(study)
    requested = requests("--config", "gpu_partition=cards")
    assert {rule for rule, asked in requested if "gpu=1" in asked} == {"train", "adapt"}
    assert {rule for rule, asked in requested if "slurm_partition=cards" in asked} == {
        "train",
        "adapt",
    }
    memory = sorted(
        int(re.search(r"mem_mb=(\d+)", asked)[1]) for rule, asked in requested if rule == "train"
    )
    # Both requests hold the same 6 GB for the card's libraries.
    assert memory[-1] - 6000 > 2 * (memory[0] - 6000)
    write_study(study | {"compute": {"device": "cpu"}})
    assert not [rule for rule, asked in requests() if "gpu" in asked]


def test_a_pack_asks_for_the_gpu_and_its_models_for_none():
    study = tiny_study(experiments={}, compute={"models_per_job": 2})
    study["models"]["grid"] |= {"architecture": "lstm", "seed": [1, 2]}
    write_study(study)
    requested = dict(requests())
    assert "gpu=1" in requested["pack"]
    assert "gpu" not in requested["packed"]


def test_the_profiles_cap_on_time_outlasts_other_keys_of_config():
    study = tiny_study()
    study["architectures"]["lstm"]["epochs"] = 3_000_000
    write_study(study)
    write_bytes(Path("mine/config.yaml"), b"config: {longest_minutes: 77}")
    output = simreader("run", "-n", "--profile", "mine", "--config", "gpu_partition=cards").stdout
    assert max(map(int, re.findall(r"runtime=(\d+)", output))) == 77

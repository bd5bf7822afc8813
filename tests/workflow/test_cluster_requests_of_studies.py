"""What Snakemake really asks a cluster for, with no limit on cores, fits one node."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from simreader.runner.check_requests import requests_of
from support.helpers import ROOT, tiny_study, write_study

REASON = "Batch job submission failed: Invalid account or account/partition combination specified"


@pytest.mark.parametrize("study", ["papers", "l2-readers-full"])
def test_every_request_of_a_full_size_study_fits_a_node_without_being_cut_down(study, capfd):
    requests = requests_of(ROOT / f"studies/{study}.yaml", "profiles/slurm")
    assert "may need" not in capfd.readouterr().err
    assert {"train", "score", "adapt", "preparation (group)"} <= set(requests.rule)
    assert not requests.rule.str.startswith("download").any(), "nodes may have no internet"
    assert requests.cores.between(1, 32).all()
    assert requests.mem_mb.between(1000, 64_000).all()
    assert requests.minutes.between(5, 1440).all()
    assert set(requests.query("gpus > 0").rule) <= {"train", "trial", "pack", "adapt"}


def test_a_hundred_corpora_go_in_small_groups_and_the_reason_for_a_refusal_is_shown(monkeypatch):
    study = tiny_study(experiments={})
    study["corpora"] = {"plain": {"mix": {"en": 1}}}
    seeds = list(range(1, 101))
    study["models"] = {"counted": {"corpus": "plain", "ngram": 2, "seed": seeds}}
    scripts = dict.fromkeys("sacct sacctmgr scancel scontrol sinfo squeue sshare".split(), "true")
    scripts["sbatch"] = f'echo "$@" >>calls; echo "sbatch: error: {REASON}" >&2; exit 1'
    for name, script in scripts.items():
        Path(name).write_text(f"#!/bin/sh\n{script}\n")
        Path(name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path.cwd()}{os.pathsep}{os.environ['PATH']}")
    write_study(study, "study.yaml")

    requests = requests_of(Path("study.yaml"), "profiles/slurm")
    groups = requests.query("rule == 'preparation (group)'")
    assert 2 <= len(groups) <= 5
    assert not requests.rule.isin(["text", "corpus"]).any()

    command = [sys.executable, "-m", "simreader", "run"]
    command += ["--profile", "profiles/slurm", "--retries=0", "--slurm-no-account"]
    command += ["--seconds-between-status-checks=1", "--slurm-init-seconds-before-status-checks=1"]
    done = subprocess.run([*command, "--configfile", "study.yaml"], capture_output=True, text=True)
    assert done.returncode
    assert f"failed: Slurm refused the job: {REASON}\n" in done.stdout + done.stderr
    call = Path("calls").read_text()
    assert re.findall(r"--cpus-per-task=(\d+)", call) == ["1"]
    assert re.findall(r"--mem (\d+)", call) == [str(groups.mem_mb.max())]

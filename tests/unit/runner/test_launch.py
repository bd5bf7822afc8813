"""`simreader run` gives Snakemake the packaged workflow, and then the user's own arguments."""

from pathlib import Path

import pytest

from simreader.runner.launch import snakemake_command
from support.helpers import ROOT


@pytest.mark.parametrize(
    ("arguments", "takes_all_cores"),
    [([], True), (["--cores", "2"], True), (["--jobs=9"], False), (["--executor", "slurm"], False)],
)
def test_this_machines_cores_do_not_limit_a_clusters_jobs(arguments, takes_all_cores):
    command = snakemake_command(arguments)
    assert ("all" in command) == takes_all_cores
    assert command[len(command) - len(arguments) :] == arguments


def test_the_users_own_slurm_profile_comes_before_the_packaged_one():
    arguments = ["--profile", "profiles/slurm"]
    assert snakemake_command(arguments)[-1] == str(ROOT / "profiles/slurm")
    Path("profiles/slurm").mkdir(parents=True)
    assert snakemake_command(arguments)[-1] == "profiles/slurm"

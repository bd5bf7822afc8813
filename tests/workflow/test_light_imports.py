"""Start-up is most of a small job's cost, so each step imports only the libraries that it uses."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("modules", "unwanted"),
    [
        ("runner.workflow_run", "torch rpy2 pandas numpy matplotlib snakemake"),
        (
            "training.train scoring.words",
            "pydantic ruamel regex rpy2 matplotlib snakemake filelock",
        ),
        ("cli runner.fork_client", "typer logging pathlib dataclasses simreader.core"),
        ("cli runner.step training.train", "pandas ruamel regex"),
        (
            "stats.fits experiments.contrast.figure experiments.priming.effects runner.preflight",
            "torch rpy2",
        ),
    ],
)
def test_stages_import_only_what_they_use(modules, unwanted):
    names = ", ".join(f"simreader.{name}" for name in modules.split())
    code = f"import sys, {names}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not set(unwanted.split()) & set(loaded)

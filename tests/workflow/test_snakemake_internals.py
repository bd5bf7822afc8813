"""Snakemake still has all that `internals.py` relies on.

The other tests of this folder show that its changes to removal and to reruns take effect.
"""

import re
import subprocess
from pathlib import Path

import pytest
import snakemake

from snakemake_logger_plugin_simreader import internals, slurm
from support.helpers import ROOT

PUBLIC_USES = ("from snakemake.utils import min_version", "workflow.cores")


def test_no_other_file_reaches_into_snakemake():
    rules = [ROOT / "Snakefile", *ROOT.glob("rules/*.smk")]
    for path in [*rules, *ROOT.glob("workflow_scripts/**/*.py")]:
        if path.samefile(internals.__file__) or path.samefile(slurm.__file__):
            continue
        text = path.read_text()
        for use in PUBLIC_USES:
            text = text.replace(use, "")
        assert not re.search(r"(from|import) snakemake(_executor\w+)?\b", text), path
        if path in rules:
            assert not re.search(r"\bworkflow\.\w", text), path


def test_the_options_that_we_name_exist():
    options = internals.CommandLine(["--cores", "1"]).options
    for name in [*internals.OPTIONS_WITH_OWN_OUTPUT, *internals.OPTIONS_WITHOUT_WORK]:
        assert hasattr(options, name)
    assert vars(options.max_jobs_per_timespan) == internals.DEFAULT_RATE_LIMIT


@pytest.mark.parametrize(
    ("arguments", "has_view"),
    [("--cores 1", True), ("--keep-going", True), ("--dry-r", False), ("--verbose", False)],
)
def test_only_a_plain_run_of_jobs_gets_the_view(arguments, has_view):
    assert internals.CommandLine(arguments.split()).simply_runs_jobs() == has_view


def test_snakemake_still_says_the_phrases_that_we_listen_for():
    source = "".join(path.read_text() for path in Path(snakemake.__file__).parent.rglob("*.py"))
    phrases = [*internals.RUN_FAILED_PHRASES, *internals.STOPPING_PHRASES]
    for phrase in [*phrases, internals.NO_BACKUP_PHRASE]:
        assert phrase in source


@pytest.mark.parametrize("status", [3, -9])
def test_an_exit_status_is_read_from_a_jobs_error(status):
    error = subprocess.CalledProcessError(status, "false")
    assert internals.exit_status_in(str(error)) == status

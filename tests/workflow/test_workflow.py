"""The workflow starts from a checkout or a wheel, and names a fault before it does any work."""

import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from support.helpers import ROOT, pending, simreader, tiny_study, write_study


def test_the_papers_study_plans_270_models_and_a_dry_run_writes_nothing():
    jobs = pending("--configfile", ROOT / "studies/papers.yaml")
    assert jobs["train"] + jobs["packed"] == 270 + 3 + 1  # L2, and one without augmentation
    assert (jobs["packed"], jobs["import"]) == (3 * jobs["pack"], 1)
    assert not Path("results").exists()


def test_a_mistyped_study_file_is_named():
    done = simreader("run", "--configfile", "studdy.yaml", check=False)
    assert done.returncode and "no study file was found at studdy.yaml" in done.stdout
    assert "Traceback" not in done.stdout


def test_a_target_after_the_study_file_gets_one_line_that_says_to_put_it_first():
    done = simreader(
        "run", "--configfile", write_study(tiny_study(), "study.yaml"), "fetch", check=False
    )
    assert done.returncode == 1
    (message,) = done.stdout.splitlines()
    assert "Put targets first, as in `simreader run TARGET --configfile study.yaml`" in message


def test_lint_finds_only_the_explained_exceptions():
    """See docs/architecture.md."""
    output = simreader("run", "--lint", "--configfile", ROOT / "config.yaml", check=False).stdout
    findings = set(re.findall(r"^ +\* (.*):$", output, re.MULTILINE))
    assert findings == {
        "Specify a conda environment or container for each rule.",
        *(
            f"Shell command directly uses variable {name} from outside of the rule"
            for name in ("STEP", "STUDY")
        ),
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "config.yaml, line 1, nme: unknown key. Did you mean 'name'?"),
        (("--config", "nmae=x"), "--config nmae: unknown key. Did you mean 'name'?"),
    ],
)
def test_a_faulty_study_gets_one_line_and_no_traceback(arguments, message):
    Path("config.yaml").write_text("nme: x\n")
    done = simreader("run", *arguments, check=False)
    assert done.returncode == 1
    assert f"simreader: {message}" in done.stdout
    assert "Traceback" not in done.stdout


def test_a_broken_lme4_is_found_before_any_training():
    Path("library/lme4").mkdir(parents=True)
    Path("library/lme4/DESCRIPTION").write_text("Package: lme4\nVersion: 0.1\n")
    write_study(tiny_study())
    done = simreader("run", check=False, env={"R_LIBS": str(Path("library").resolve())})
    assert done.returncode == 1
    assert "R could not be started with lme4" in done.stdout
    assert not Path("results/texts").exists()


def test_the_wheel_carries_the_workflow_and_its_resources():
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", str(Path.cwd())]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    zipfile.ZipFile(next(Path().glob("*.whl"))).extractall("site")
    shutil.copy(ROOT / "studies/cognates.yaml", "config.yaml")
    shutil.copy(ROOT / "studies/cognates.tsv", ".")
    output = simreader("run", "-n", env={"PYTHONPATH": str(Path("site").resolve())}).stdout
    assert "site/simreader/workflow" in output
    assert re.search(r"^train +12$", output, re.MULTILINE)
    assert Path("site/simreader/stats/R/fit.R").exists()


FAKE_MICROMAMBA = """#!/bin/sh
echo building
mkdir -p "$6/bin" && printf '#!/bin/sh\\n' > "$6/bin/python" && chmod +x "$6/bin/python"
"""
FAKE_CURL = """#!/bin/sh
case "$2" in
    https://github.com/mamba-org/*.sha256) sha256sum < "$CHECKSUM_OF" ;;
    https://github.com/mamba-org/*) cp micromamba "$4" ;;
esac
"""


def test_run_fetches_micromamba_once_and_rebuilds_when_the_pins_change():
    """With stand-ins for curl and micromamba. CI runs the real set-up."""
    shutil.copytree(ROOT / "envs", "envs")
    shutil.copy(ROOT / "run", "run")
    Path("bin").mkdir()
    for tool in "bash cat chmod cp cut dirname echo mkdir mv rm sha256sum touch uname".split():
        if not shutil.which(tool):
            pytest.skip(f"needs {tool}")
        Path("bin", tool).symlink_to(shutil.which(tool))
    Path("micromamba").write_text(FAKE_MICROMAMBA)
    Path("bin/curl").write_text(FAKE_CURL)
    Path("bin/curl").chmod(0o755)

    def run(checksum_of="micromamba"):
        env = {
            "PATH": str(Path("bin").resolve()),
            "HOME": str(Path.cwd()),
            "CHECKSUM_OF": checksum_of,
        }
        return subprocess.run(
            ["./run", "exec", "echo", "a b"], env=env, capture_output=True, text=True
        )

    assert "does not match its checksum" in run(checksum_of="run").stderr
    first = run()
    assert (first.stdout, "fetching micromamba" in first.stderr) == ("a b\n", True)
    assert run().stderr == ""
    Path("envs/requirements.txt").write_text("another==1\n")
    assert re.findall("fetching|building the", run().stderr) == ["building the"]

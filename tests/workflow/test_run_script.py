"""`./run` sets up what a GPU's compiler needs, and builds nothing that cannot use the card."""

import os
import platform
import subprocess
from pathlib import Path

import pytest

from support.helpers import ROOT

COMPILE = 'echo "int main(void) { return 0; }" | "$CC" -x c - -o program && ./program'


@pytest.mark.skipif(platform.system() != "Linux", reason="Triton runs only there")
def test_a_compiler_is_named_for_triton_unless_the_user_has_named_one(monkeypatch):
    monkeypatch.delenv("CC", raising=False)
    subprocess.run([ROOT / "run", "exec", "sh", "-c", COMPILE], check=True)
    monkeypatch.setenv("CC", "my-compiler")
    named = subprocess.check_output([ROOT / "run", "exec", "printenv", "CC"], text=True)
    assert named == "my-compiler\n"


def test_on_arm_the_build_for_old_drivers_is_refused(monkeypatch):
    for name, script in {"uname": "echo aarch64", "micromamba": "exit 1"}.items():
        Path(name).write_text(f"#!/bin/sh\n{script}\n")
        Path(name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path.cwd()}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("SIMREADER_ENV", "cuda12")
    monkeypatch.setenv("SIMREADER_HOME", str(Path.cwd()))
    done = subprocess.run([ROOT / "run", "exec", "true"], capture_output=True, text=True)
    assert done.returncode
    assert "driver 580 or later" in done.stderr
    assert "building" not in done.stderr

"""The Slurm profile on a real one-node cluster on loopback: `./run test -m slurm`.

It needs root and Debian's `slurmctld`, `slurmd` and `munge`, and refuses to run where Slurm is
already set up. It removes what it starts.
"""

import os
import re
import shutil
import socket
import stat
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from helpers import ROOT, run_study, working_in, write_study

pytestmark = pytest.mark.slurm
ETC = Path("/etc/slurm")
CONFIGURATION = """ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthInfo=socket={state}/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
GresTypes=gpu
ReturnToService=2
MinJobAge=3600
StateSaveLocation={state}/controller
SlurmdSpoolDir={state}/node
SlurmctldPidFile={state}/controller.pid
SlurmdPidFile={state}/node.pid
NodeName={host} NodeAddr=127.0.0.1 CPUs=8 RealMemory=20000 Gres=gpu:2
PartitionName=cpu Nodes=ALL Default=YES State=UP
PartitionName=cards Nodes=ALL State=UP
"""


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


def until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return found


@pytest.fixture
def cluster():
    assert os.geteuid() == 0, "needs root"
    assert shutil.which("slurmctld"), "needs: apt-get install slurmctld slurmd munge"
    assert not (ETC / "slurm.conf").exists(), "this machine has a Slurm of its own"
    state, daemons = Path(tempfile.mkdtemp(prefix="slurm")), []
    try:
        for card in range(2):  # stand-ins, which are /dev/null
            os.mknod(state / f"gpu{card}", stat.S_IFCHR | 0o666, os.makedev(1, 3))
        (state / "key").write_bytes(os.urandom(128))
        (state / "key").chmod(0o600)
        (ETC / "slurm.conf").write_text(
            CONFIGURATION.format(host=socket.gethostname().split(".")[0], state=state)
        )
        (ETC / "gres.conf").write_text(f"Name=gpu File={state}/gpu[0-1]\n")
        places = [f"--{name}={state}/munge.{name}" for name in ("socket", "pid-file", "seed-file")]
        daemons.append(
            subprocess.Popen(["munged", "-F", "--force", f"--key-file={state}/key", *places])
        )
        until((state / "munge.socket").exists, 20)
        daemons += [subprocess.Popen([daemon, "-D"]) for daemon in ("slurmctld", "slurmd")]
        until(lambda: "idle" in output_of("sinfo"), 60)
        yield
        subprocess.run(["scancel", "--user=root"], check=False)
    finally:
        for daemon in reversed(daemons):
            daemon.terminate()
            daemon.wait()
        for name in ("slurm.conf", "gres.conf"):
            (ETC / name).unlink(missing_ok=True)
        shutil.rmtree(state)


def cut_of_the_demo():
    study = YAML(typ="safe").load(ROOT / "config.yaml")
    study["models"] = {"grid": {"corpus": "balanced", "architecture": ["lstm", "srn"], "size": 16}}
    study["experiments"] = {"cognates": study["experiments"]["cognates"] | {"snapshots": False}}
    study["architectures"]["lstm"]["epochs"] = 40  # long enough to be cancelled
    return study | {"compute": {"threads": 1}}


def test_a_cancelled_job_resumes_and_the_numbers_are_those_of_a_local_run(cluster):
    write_study(cut_of_the_demo(), "study.yaml")
    command = [sys.executable, "-m", "simreader", "run", "--profile", "profiles/slurm"]
    command += ["--slurm-no-account", "--slurm-status-command", "squeue"]
    command += [
        "--slurm-init-seconds-before-status-checks",
        "2",
        "--seconds-between-status-checks",
        "2",
    ]
    command += ["--config", "gpu_partition=cards", "--configfile", "study.yaml"]
    with Path("output").open("w") as output:
        run = subprocess.Popen(command, stdout=output, stderr=subprocess.STDOUT)
    try:
        until(lambda: output_of("squeue", "-h") or run.poll() is not None)
        Path("study.yaml").write_text("}{ no longer a study")
        until(
            lambda: list(Path().glob("results/models/lstm-*/curve.tsv")) or run.poll() is not None
        )
        job = re.search(r"^(\d+) .*lstm", output_of("squeue", "-h", "-o", "%i %k"), re.MULTILINE)
        assert job, Path("output").read_text()
        subprocess.run(["scancel", job[1]], check=True)
        assert run.wait(600) == 0, Path("output").read_text()
    finally:
        run.kill()

    assert "Resuming in epoch" in next(Path().glob("results/logs/train/lstm-*")).read_text()
    jobs = [
        line.split("|")
        for line in output_of("squeue", "-h", "-t", "all", "-o", "%k|%P|%m|%l").splitlines()
    ]
    assert all((partition == "cards") == ("train" in name) for name, partition, _, _ in jobs)
    assert len({(memory, limit) for name, _, memory, limit in jobs if "lstm" in name}) == 2
    assert len(jobs) < 12, "short jobs are grouped"

    def tables():
        return {path: path.read_text() for path in Path("results/demo").rglob("*.tsv")}

    on_cluster = tables()
    Path("local").mkdir()
    with working_in("local"):
        run_study(cut_of_the_demo())
        assert tables() == on_cluster

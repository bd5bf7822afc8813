"""The Slurm profile works on a real one-node cluster on loopback: `./run test -m slurm`.

It needs root and Debian's `slurmctld`, `slurmd` and `munge`. Its cluster is known only by
SLURM_CONF, as on many real ones. It removes what it starts.
"""

import os
import re
import shutil
import socket
import stat
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from simreader.config.load import load_study
from simreader.runner.launch import snakemake_command
from support.helpers import ROOT, run_study, tiny_study, working_in, write_study
from support.small_papers import PAPERS, shrunken, use_small_mirror

pytestmark = pytest.mark.slurm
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
NodeName={host} NodeAddr=127.0.0.1 CPUs=8 RealMemory=20000 Gres=gpu:old:1,gpu:new:1 Features=fast
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
PartitionName=cpu Nodes=ALL Default=YES State=UP
PartitionName=urgent Nodes=ALL State=UP PriorityTier=2
PartitionName=cards Nodes=ALL State=UP
"""


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


def until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (answer := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return answer


@pytest.fixture
def cluster(monkeypatch):
    assert os.geteuid() == 0, "needs root"
    assert shutil.which("slurmctld"), "needs: apt-get install slurmctld slurmd munge"
    assert not Path("/etc/slurm/slurm.conf").exists(), "this machine has a Slurm of its own"
    state = Path(tempfile.mkdtemp(prefix="slurm"))
    daemons = []
    try:
        for card in range(2):  # stand-ins, which are /dev/null
            os.mknod(state / f"gpu{card}", stat.S_IFCHR | 0o666, os.makedev(1, 3))
        (state / "key").write_bytes(os.urandom(128))
        (state / "key").chmod(0o600)
        monkeypatch.setenv("SLURM_CONF", str(state / "slurm.conf"))
        (state / "slurm.conf").write_text(
            CONFIGURATION.format(host=socket.gethostname().split(".")[0], state=state)
        )
        (state / "gres.conf").write_text(
            f"Name=gpu Type=old File={state}/gpu0\nName=gpu Type=new File={state}/gpu1\n"
        )
        places = [f"--{name}={state}/munge.{name}" for name in ("socket", "pid-file", "seed-file")]
        daemons.append(
            subprocess.Popen(["munged", "-F", "--force", f"--key-file={state}/key", *places])
        )
        until((state / "munge.socket").exists, 20)
        daemons += [subprocess.Popen([daemon, "-D"]) for daemon in ("slurmctld", "slurmd")]
        until(lambda: "idle" in output_of("sinfo"), 60)
        yield
        subprocess.run(["scancel", "--user=root"], check=False)
        until(lambda: not output_of("squeue", "-h"), 90)
    finally:
        for daemon in reversed(daemons):
            daemon.terminate()
            daemon.wait()
        shutil.rmtree(state)


def cut_of_the_demo():
    study = YAML(typ="safe").load(ROOT / "config.yaml")
    study["models"] = {
        "one": {"corpus": "balanced", "architecture": "lstm", "size": 16, "seed": 1},
        "grid": {"corpus": "balanced", "architecture": "srn", "size": 16, "seed": [1, 2]},
    }
    changes = {"snapshots": False, "models": ["one", "grid"]}
    study["experiments"] = {"cognates": study["experiments"]["cognates"] | changes}
    study["architectures"]["srn"] = {"type": "srn", "epochs": 2, "batch_size": 32}
    study["architectures"]["lstm"]["epochs"] = 20  # long enough to be pre-empted
    return study | {"compute": {"threads": 1, "device": "cpu", "models_per_job": 2}}


def start(*arguments, module="snakemake_logger_plugin_simreader"):
    arguments = [*arguments, "--profile", "profiles/slurm"]
    arguments += ["--slurm-no-account", "--slurm-status-command", "squeue"]
    arguments += [
        "--slurm-init-seconds-before-status-checks=2",
        "--seconds-between-status-checks=2",
    ]
    command = snakemake_command([*arguments, "--configfile", "study.yaml"], module)
    with Path("output").open("w") as output:
        return subprocess.Popen(command, stdout=output, stderr=subprocess.STDOUT)


def said():
    return Path("output").read_text()


def jobs(*fields):
    columns = ",".join(f"{field}:|" for field in fields)
    return [
        line.split("|")[:-1]
        for line in output_of("squeue", "-h", "-t", "all", "-O", columns).splitlines()
    ]


@pytest.mark.parametrize(
    ("setting", "field"),
    [("gpu_gres=gpu:new:1", "tres-per-node"), ("gpu_model=new", "tres-per-job")],
)
def test_a_job_gets_the_gpu_that_was_asked_for_and_fails_at_once_on_a_stand_in(
    cluster, setting, field
):
    study = cut_of_the_demo() | {"experiments": {}, "compute": {"models_per_job": 2}}
    del study["models"]["one"]
    run_study(write_study(study, "study.yaml"), "text", "corpus")
    run = start(
        "models", "--retries=0", "--config", setting, "gpu_partition=cards", "gpu_constraint=fast"
    )
    assert run.wait(300) != 0
    assert "This job is to run on a GPU, and cannot: PyTorch" in said()
    ((comment, partition, feature, cards),) = jobs("comment", "partition", "feature", field)
    assert comment.startswith("rule_pack")
    assert (partition, feature) == ("cards", "fast")
    assert re.search("gpu:new(:1)?$", cards)


def test_a_preempted_job_resumes_and_the_numbers_are_those_of_a_local_run(cluster):
    write_study(cut_of_the_demo(), "study.yaml")
    run = start()
    try:
        until(lambda: output_of("squeue", "-h") or run.poll() is not None)
        Path("study.yaml").write_text("}{ no longer a study")
        until(
            lambda: list(Path().glob("results/models/lstm-*/curve.tsv")) or run.poll() is not None
        )
        subprocess.run(
            ["sbatch", "-p", "urgent", "-c", "8", "--mem=100", "--wrap", "true"], check=True
        )
        assert run.wait(600) == 0, said()
    finally:
        run.kill()

    assert "Resuming in epoch" in next(Path().glob("results/logs/train/lstm-*")).read_text()
    submitted = jobs("comment", "state", "minmemory")
    first, second = sorted((state, memory) for name, state, memory in submitted if "lstm" in name)
    assert (first[0], second[0]) == ("COMPLETED", "PREEMPTED")
    assert first[1] != second[1], "a retry gets more memory"
    assert not [name for name, _, _ in submitted if "rule_packed" in name]
    # Short jobs are grouped, and a group's name lists the first five of its rules.
    names = [name for name, _, _ in submitted]
    assert len(names) <= 14, names
    assert not [name for name in names if re.match(r"rule_(text|corpus|effects|fit|figure)", name)]
    assert any("effects_" in name and "figure_" in name for name in names), names

    def tables():
        return {path: path.read_text() for path in Path("results/demo").rglob("*.tsv")}

    on_cluster = tables()
    Path("local").mkdir()
    with working_in("local"):
        run_study(cut_of_the_demo())
        assert tables() == on_cluster


def set_partition(state):
    """Have the usual partition start its jobs (`UP`), or only queue them (`DOWN`)."""
    subprocess.run(["scontrol", "update", "PartitionName=cpu", f"State={state}"], check=True)


def ids_of(part_of_comment, *states):
    return [
        job_id
        for job_id, comment, state in jobs("jobid", "comment", "state")
        if part_of_comment in comment and (not states or state in states)
    ]


def test_a_restarted_run_submits_nothing_twice_and_a_cancelled_job_ends_the_wait(cluster):
    write_study(tiny_study(experiments={}, compute={"device": "cpu"}), "study.yaml")
    set_partition("DOWN")
    run = start("models")
    try:
        until(lambda: ids_of("preparation", "PENDING"))
        run.kill()
        run.wait()

        run = start("models")
        until(lambda: "An earlier run has left jobs" in said())
        set_partition("UP")
        until(lambda: ids_of("preparation", "RUNNING", "COMPLETED"))
        set_partition("DOWN")
        until(lambda: ids_of("lstm", "PENDING") and ids_of("srn", "PENDING"))
        run.kill()
        run.wait()

        # One job of the earlier run is cancelled while this run waits for it, and one is finished.
        run = start("models")
        until(lambda: "An earlier run has left jobs" in said())
        subprocess.run(["scancel", *ids_of("srn")], check=True)
        set_partition("UP")
        assert run.wait(300) != 0
        assert re.search(r"train srn\S+ failed: Slurm's job \d+ was cancelled", said())
        assert re.search(r"\] train lstm", said())
        assert [len(ids_of(part)) for part in ("preparation", "lstm", "srn")] == [1, 1, 1]

        # The next run submits what was cancelled, and does not retry it when that is cancelled too.
        set_partition("DOWN")
        run = start("models")
        subprocess.run(["scancel", *until(lambda: ids_of("srn", "PENDING"))], check=True)
        assert run.wait(120) != 0
        assert "was cancelled, and so is not tried again" in said()
        assert [len(ids_of(part)) for part in ("preparation", "lstm", "srn")] == [1, 1, 2]
    finally:
        run.kill()


def smallest_papers():
    """Return `papers.yaml` with nine small models, and the main fit of one experiment of a kind."""
    study = shrunken(load_study(PAPERS, {}).content)
    study["models"]["grid"] |= {"corpus": ["balanced", "unbalanced"], "size": 16, "seed": 1}
    study["models"]["L2"]["seed"] = 1
    experiments = {}
    for name in ("cognates", "illusion", "stories", "relatives", "datives"):
        experiments[name] = study["experiments"][name] | {"fits": {}}
    for name in ("cognates", "illusion"):
        experiments[name]["fit"] |= {"formula": "effect ~ architecture + (1 | item)"}
    return study | {"experiments": experiments, "compute": {"models_per_job": 3, "device": "cpu"}}


def megabytes_by_job():
    """Add up the peaks of each job's living processes, which is at least what they hold now."""
    megabytes = Counter()
    for process, job_id in re.findall(r"(?m)^(\d+) +(\d+)", output_of("scontrol", "listpids")):
        with suppress(OSError):
            status = Path(f"/proc/{process}/status").read_text()
            megabytes[job_id] += sum(map(int, re.findall(r"VmHWM:\s+(\d+)", status))) / 1000
    return megabytes


def test_the_shrunken_papers_run_and_each_job_stays_under_its_request(cluster, shared, monkeypatch):
    study = smallest_papers()
    use_small_mirror(study, shared / "data", monkeypatch)
    write_study(study, "study.yaml")
    monkeypatch.setenv("PYTHONPATH", f"{ROOT / 'workflow_scripts'}{os.pathsep}{ROOT / 'tests'}")
    peaks = Counter()
    run = start("--jobs=3", "--retries=0", module="support.small_papers")
    try:
        while run.poll() is None:
            peaks |= megabytes_by_job()
            time.sleep(0.4)
    finally:
        run.kill()

    shares = {}
    for job_id, comment, memory in jobs("jobid", "comment", "minmemory"):
        asked = float(memory[:-1]) * {"M": 1, "G": 1024}[memory[-1]]
        print(f"{peaks[job_id]:6.0f} of {asked:6.0f} MB  {comment}")
        shares[comment] = peaks[job_id] / asked
    assert run.returncode == 0, said()
    assert Path("results/papers/report.html").exists()
    assert min(shares.values()) > 0, "a job was not measured"
    assert max(shares.values()) < 1, shares

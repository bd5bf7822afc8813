"""Many tests need these small studies, and these ways to run them."""

import os
import re
import subprocess
import sys
from collections import Counter
from contextlib import chdir as working_in
from pathlib import Path

import numpy as np
import pytest
import torch
from ruamel.yaml import YAML

from simreader.core.model_specs import NetworkSpec, Tokeniser
from simreader.corpora.vocabulary import Vocabulary
from simreader.models.networks import build_network
from simreader.models.store import Model
from simreader.runner.freshness import Freshness
from simreader.runner.plan_study import plan_study
from simreader.runner.step import run_job

__all__ = ["working_in"]

ROOT = Path(__file__).resolve().parents[2]
SHAPES = {
    "srn": NetworkSpec(type="srn", size=16, layers=1, dropout=0.2),
    "lstm": NetworkSpec(type="lstm", size=16, layers=2, dropout=0.2),
    "gru": NetworkSpec(type="gru", size=16, layers=2, dropout=0.2),
    "transformer": NetworkSpec(
        type="transformer", size=16, layers=2, dropout=0.2, heads=4, window=6
    ),
}
# A null test fails by chance this often, whatever its seed. Planted effects lie far beyond it.
BY_CHANCE = 1e-4
NULL_SEEDS = [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 12))]
ITEMS = """item\tcondition\tsentence
1\tcognate\tThe king bought the [piano].
1\tcontrol\tThe king bought the [chair].
2\tcognate\tThe queen sold the [lamp].
2\tcontrol\tThe queen sold the [rope].
3\tcognate\tThe baker found the [ring].
3\tcontrol\tThe baker found the [desk].
"""


def tiny_study(**changes):
    """Return a study of two models that train in a moment, and one experiment."""
    return {
        "name": "tiny",
        "texts": {
            "en": {
                "language": "en",
                "sources": ["demo-english"],
                "sentences": 600,
                "lowercase": True,
                "min_count": 1,
            },
            "nl": {
                "language": "nl",
                "sources": ["demo-dutch"],
                "sentences": 600,
                "lowercase": True,
                "min_count": 1,
            },
        },
        "corpora": {"both": {"mix": {"nl": 0.5, "en": 0.5}}},
        "architectures": {
            "lstm": {"type": "lstm", "learning_rate": 5, "epochs": 2, "batch_size": 8, "bptt": 12},
            "srn": {"type": "srn", "epochs": 2, "batch_size": 32},
        },
        "models": {
            "grid": {"corpus": ["both"], "architecture": ["lstm", "srn"], "size": [8], "seed": 1}
        },
        "experiments": {
            "cognates": {
                "type": "contrast",
                "models": "grid",
                "stimuli": "demo-cognates",
                "effect": "control - cognate",
            }
        },
    } | changes


def adaptive_study(model, **experiment):
    """Return a study of one stored model, and one experiment called `it`."""
    study = tiny_study(name="study", experiments={"it": {"models": "one", **experiment}})
    study["texts"]["native"] = {"language": "en", "sources": ["demo-native"]}
    return study | {"models": {"one": {"folder": str(model)}}}


def write_study(study, path="config.yaml"):
    """Write a study file, and return its path."""
    YAML().dump(study, Path(path))
    return Path(path)


def plan_of(study):
    """Write a study to config.yaml, and return its plan."""
    return plan_study(write_study(study))


def changed_steps(before, after):
    """Return the steps that would run for the plan `after`, once the plan `before` has run."""
    changed = {}
    for job in after.jobs.values():
        is_new = job.id not in before.jobs or before.jobs[job.id].key != job.key
        if is_new or any(need in changed for need in job.needs):
            changed[job.id] = job.step
    return set(changed.values())


def run_study(study, *steps):
    """Run the due jobs of these steps, or of all, in this process, and return the plan.

    That is much quicker than through Snakemake. `study` is a dict or the path of a study file.
    """
    plan = plan_study(study) if isinstance(study, Path) else plan_of(study)
    freshness = Freshness(plan)
    jobs = plan.of_step(*steps) if steps else plan.jobs.values()
    for job in jobs:
        if freshness.is_due(job):
            run_job(plan, job)
    return plan


def contrast_scoring(plan):
    """Return the job in which a study's models read its one contrast."""
    (job,) = (job for job in plan.of_step("score") if job.name.startswith("contrast"))
    return job


def simreader(*arguments, check=True, stderr=subprocess.STDOUT, env=None, **options):
    """Run the command, with `env` added to the environment, and return the finished process."""
    done = subprocess.run(
        [sys.executable, "-m", "simreader", *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=stderr,
        text=True,
        env=os.environ | (env or {}),
        **options,
    )
    if check:
        assert done.returncode == 0, done.stdout
    return done


def jobs_in(output):
    """Count the jobs that a run or a dry run lists, by the first word of their rules or ids."""
    rules = re.findall(r"^ *(?:local)?rule (\S+):$", output, re.MULTILINE)
    rules += re.findall(r"^\[ *\d+/\d+\] (\S+)", output, re.MULTILINE)
    return Counter(rule.split("_")[0] for rule in rules if rule not in ("all", "figures", "models"))


def pending(*arguments):
    """Count the jobs that a run with these arguments would start."""
    return jobs_in(simreader("run", "--dry-run", *arguments).stdout)


def random_model(shape, words=(), size=50, lowercase=False):
    """Return an untrained model whose predictions are far from uniform."""
    known = ["<eos>", "<unk>", *words]
    known += [f"w{number}" for number in range(len(known), size)]
    torch.manual_seed(0)
    network = build_network(shape, len(known))
    with torch.no_grad():
        network.embedding.weight *= 10
        network.output.weight *= 10
        network.output.bias.normal_()
    return Model(network.eval(), Vocabulary(known), Tokeniser(lowercase=lowercase))


def random_sentences(lengths, size=50, seed=0):
    """Return sentences of these lengths, as ids of known words."""
    random = np.random.default_rng(seed)
    return [random.integers(2, size, length).astype(np.int32) for length in lengths]

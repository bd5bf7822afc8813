"""What many tests need: small studies, and ways to run them."""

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
    "srn": NetworkSpec("srn", 16, 1, 0.2),
    "lstm": NetworkSpec("lstm", 16, 2, 0.2),
    "gru": NetworkSpec("gru", 16, 2, 0.2),
    "transformer": NetworkSpec("transformer", 16, 2, 0.2, heads=4, window=6),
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
    """Two models that train in a moment, and one experiment."""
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
    """One stored model, and one experiment called `it`."""
    study = tiny_study(name="study", experiments={"it": {"models": "one", **experiment}})
    study["texts"]["native"] = {"language": "en", "sources": ["demo-native"]}
    return study | {"models": {"one": {"folder": str(model)}}}


def write_study(study, path="config.yaml"):
    yaml = YAML()
    yaml.dump(study, Path(path))
    return Path(path)


def plan_of(study):
    return plan_study(write_study(study))


def changed_steps(before, after):
    """The steps that would run for one plan, once the other has run."""
    changed = set()
    for job in after.jobs.values():
        if job.key != getattr(before.jobs.get(job.id), "key", None) or changed & set(job.needs):
            changed.add(job.id)
    return {after.jobs[each].step for each in changed}


def run_study(study, *steps):
    """Run a study's jobs in this process, which is much quicker than through Snakemake."""
    plan = plan_study(study) if isinstance(study, Path) else plan_of(study)
    for job in filter(
        Freshness(plan).is_due, plan.of_step(*steps) if steps else plan.jobs.values()
    ):
        run_job(plan, job)
    return plan


def contrast_scoring(plan):
    """The job in which a study's models read its one contrast."""
    (job,) = (job for job in plan.of_step("score") if job.name.startswith("contrast"))
    return job


def simreader(*arguments, check=True, **options):
    done = subprocess.run(
        [sys.executable, "-m", "simreader", *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=options.pop("stderr", subprocess.STDOUT),
        text=True,
        env=os.environ | options.pop("env", {}),
        **options,
    )
    assert done.returncode == 0 or not check, done.stdout
    return done


def jobs_in(output):
    """How many jobs of each rule a run or a dry run lists."""
    rules = re.findall(r"^ *(?:local)?rule (\S+):$", output, re.MULTILINE)
    rules += re.findall(r"^\[ *\d+/\d+\] (\S+)", output, re.MULTILINE)
    return Counter(rule.split("_")[0] for rule in rules if rule not in ("all", "figures", "models"))


def pending(*arguments):
    return jobs_in(simreader("run", "--dry-run", *arguments).stdout)


def random_model(shape, words=(), size=50, lowercase=False):
    """An untrained model whose predictions are far from uniform."""
    known = ["<eos>", "<unk>", *words]
    known += [f"w{number}" for number in range(len(known), size)]
    torch.manual_seed(0)
    network = build_network(shape, len(known))
    with torch.no_grad():
        network.embedding.weight *= 10
        network.output.weight *= 10
        network.output.bias.normal_()
    return Model(network.eval(), Vocabulary(known), Tokeniser(lowercase))


def random_sentences(lengths, size=50, seed=0):
    random = np.random.default_rng(seed)
    return [random.integers(2, size, length).astype(np.int32) for length in lengths]

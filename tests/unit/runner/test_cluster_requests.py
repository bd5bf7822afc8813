"""What a job asks a cluster for follows its size, and stays within the profile's limits."""

import random
from collections import defaultdict
from graphlib import TopologicalSorter

import pytest

from simreader.core import SimreaderError
from simreader.core.specs import ComputeSpec
from simreader.planning.cost import JobCost
from simreader.planning.plan import Job, Plan
from simreader.runner.cluster import ClusterSettings, Requests
from support.helpers import plan_of, tiny_study


def job_with(step, name, cost, needs=()):
    return Job(
        step=step,
        name=name,
        rule=step,
        key="",
        folder=name if step in ("text", "corpus", "train") else None,
        outputs=[name],
        other_outputs=[],
        needs=list(needs),
        files={},
        task="",
        spec_class="",
        spec_fields={},
        cost=cost,
        is_fit=False,
    )


def requests_for(jobs, threads=None, **settings):
    plan = Plan(
        study="tiny",
        jobs={job.id: job for job in jobs},
        compute=ComputeSpec(),
        threads=threads,
        config={},
        plugins={},
        custom_rules=[],
    )
    return Requests(plan, ClusterSettings.from_config(settings))


@pytest.mark.parametrize(
    ("settings", "resources"),
    [
        ({}, {"gpu": 1}),
        ({"gpu_partition": "cards"}, {"slurm_partition": "cards", "gpu": 1}),
        ({"gpu_gres": "gpu:a100:1"}, {"gres": "gpu:a100:1"}),
    ],
)
def test_a_job_asks_for_exactly_one_card(settings, resources):
    assert ClusterSettings.from_config(settings).gpu_request() == resources


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"gpu_gres": "gpu:1", "gpu_model": "a100"}, "give `gpu_gres` or `gpu_model`"),
        ({"node_memory_gb": "128G"}, "`node_memory_gb` is '128G'"),
        ({"node_cores": 0}, "`node_cores` is '0'"),
        ({"longest_minutes": "24:00:00"}, "`longest_minutes` is '24:00:00'"),
    ],
)
def test_a_setting_that_cannot_be_meant_is_refused_by_name(settings, message):
    with pytest.raises(SimreaderError, match=message):
        ClusterSettings.from_config(settings)


@pytest.mark.parametrize(
    ("settings", "cores", "memory_mb"),
    [({}, 32, 64_000), ({"node_cores": 128, "node_memory_gb": 100}, 48, 100_000)],
)
def test_not_even_a_retry_asks_for_more_than_a_node_has(settings, cores, memory_mb):
    job = job_with("train", "large", JobCost(memory_mb=30_000))
    requests = requests_for([job], threads=48, **settings)
    assert requests.model_threads() == cores
    assert 30_000 < requests.memory_mb(job, attempt=1, on_gpu=False) < 31_000
    assert requests.memory_mb(job, attempt=5, on_gpu=False) == memory_mb


def test_a_job_that_may_not_fit_a_node_is_named(caplog):
    jobs = [job_with("train", f"m{gb}", JobCost(memory_mb=gb * 1000)) for gb in (60, 90, 95)]
    requests = requests_for(jobs)
    for job in jobs:
        requests.warn_if_over_a_node(job, on_gpu=False)
    (message,) = caplog.messages
    assert message.startswith("`train m90` may need 90 GB, and asks for the 64 GB")


def random_jobs(generator):
    jobs = []
    for number in range(80):
        step = generator.choice(["text", "corpus", "train", "effects", "fit", "figure", "report"])
        needs = generator.sample([job.id for job in jobs], min(number, generator.randint(0, 3)))
        cost = JobCost(seconds=generator.choice([2, 10, 60, 2000]))
        jobs.append(job_with(step, f"{generator.choice('ab')}.{number}", cost, needs))
    return jobs


@pytest.mark.parametrize("seed", range(30))
def test_no_group_waits_for_itself_or_outlasts_the_limit(seed):
    generator = random.Random(seed)
    jobs = random_jobs(generator)
    longest = generator.choice([10, 60, 1440])
    requests = requests_for(jobs, longest_minutes=longest)
    submitted_as = {job.id: requests.group_name(job) or job.id for job in jobs}
    order = TopologicalSorter()
    minutes = defaultdict(int)
    for job in jobs:
        name = submitted_as[job.id]
        order.add(name, *({submitted_as[need] for need in job.needs} - {name}))
        minutes[name] += requests.minutes(job, attempt=5, threads=1, on_gpu=False)
    order.prepare()  # which raises if there is a cycle
    assert max(minutes.values()) <= longest
    assert len(minutes) < len(jobs) or longest == 10


@pytest.mark.parametrize("group", ["counted", "forgetful"])
def test_scoring_asks_for_the_memory_of_its_ngram_model(group):
    def memory_mb(tokens):
        study = tiny_study()
        study["corpora"] = {"large": {"mix": {"en": 1}, "size": tokens, "shares": "words"}}
        study["models"] = {
            "counted": {"corpus": "large", "ngram": 5},
            "forgetful": {"like": "counted", "memory": 2},
        }
        contrast = {"type": "contrast", "stimuli": "cognates-en-2", "effect": "control - cognate"}
        study["experiments"] = {"words": contrast | {"models": group}}
        return max(job.cost.memory_mb for job in plan_of(study).of_step("score"))

    # Loading a 5-gram model was measured at up to 150 bytes for each token of its corpus.
    assert memory_mb(31_000_000) - memory_mb(1_000_000) > 30 * 150

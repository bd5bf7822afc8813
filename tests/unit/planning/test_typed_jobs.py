"""A job's settings and cost keep their types, also in the frozen plan that a run follows."""

from simreader.core.model_specs import TrainingSpec
from simreader.planning.cost import JobCost
from simreader.planning.plan import Plan
from simreader.stats.specs import FitSpec
from support.helpers import plan_of, tiny_study


def test_a_thawed_plan_has_the_same_specs_and_costs():
    plan = plan_of(tiny_study())
    thawed = Plan.thaw(plan.freeze())
    assert list(thawed.jobs) == list(plan.jobs)
    for job in thawed.jobs.values():
        assert isinstance(job.cost, JobCost)
        assert job.cost == plan.jobs[job.id].cost
        assert job.spec.key == job.key
        assert job.is_fit == isinstance(job.spec, FitSpec)
        assert job.trains == isinstance(job.spec, TrainingSpec)

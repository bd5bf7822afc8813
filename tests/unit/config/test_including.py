"""A study that is made of other studies."""

from pathlib import Path

import pytest

from simreader.core.errors import SimreaderError
from support.helpers import plan_of, tiny_study, write_study


def test_it_has_their_jobs_and_shares_their_models():
    first = tiny_study(scorecard="roslund-2022")
    second = tiny_study(scorecard=["choi-2022"])
    second["experiments"] = {"other": second["experiments"]["cognates"]}
    write_study(first, "a.yaml")
    write_study(second, "b.yaml")
    plan = plan_of({"name": "both", "include": ["a.yaml", "b.yaml"]})
    assert [job.name for job in plan.of_step("effects")] == ["cognates", "other"]
    assert plan.outputs("train") == plan_of(first).outputs("train")
    assert len(plan.of_step("scorecard")[0].spec.claims) == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"include": "lost.yaml"}, "config.yaml, line 2, include: there is no study file 'lost.yaml'"),
        ({"include": "sub/a.yaml"}, "in the same folder"),
        ({"include": "config.yaml"}, "includes itself"),
        ({"corpora": {"both": {"mix": {"en": 1}}}}, r"config.yaml, line \d+, corpora.both: an included study"),
        ({"texts": 3}, "texts: should hold keys"),
        ({"include": "faulty.yaml"}, r"faulty.yaml, line \d+, texts.en.vocabulary"),
    ],
)  # fmt: skip
def test_a_fault_names_the_file_that_has_it(change, message):
    Path("sub").mkdir()
    write_study(tiny_study(), "a.yaml")
    write_study(tiny_study(), "sub/a.yaml")
    faulty = tiny_study()
    faulty["texts"]["en"]["vocabulary"] = -1
    write_study(faulty, "faulty.yaml")
    with pytest.raises(SimreaderError, match=message):
        plan_of({"name": "both", "include": "a.yaml"} | change)

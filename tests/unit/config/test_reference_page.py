"""The study file's reference page, which is made from the schema."""

from pathlib import Path

import pytest

from simreader.config.common_keys import COMMON_KEYS, EXAMPLE_STUDY
from simreader.config.reference import reference_page, section_with_key
from simreader.runner.plan_study import plan_study
from simreader.runner.study_reference import built_in_schema
from support.helpers import ROOT


@pytest.fixture(scope="module")
def schema():
    return built_in_schema()


def test_the_reference_page_is_current(schema):
    """Rewrite it with `python -m simreader.runner.study_reference > docs/reference/study.md`."""
    assert (ROOT / "docs/reference/study.md").read_text() == reference_page(schema)


def test_each_common_key_is_in_the_schema(schema):
    for place in COMMON_KEYS:
        keys = place.split(".")
        assert keys[-1] in section_with_key(schema, keys).model_fields


@pytest.mark.parametrize("place", ["title", "texts.en.tongue", "experiments.it.fit.formulae"])
def test_a_key_that_does_not_exist_is_noticed(schema, place):
    with pytest.raises(LookupError):
        section_with_key(schema, place.split("."))


def test_the_study_that_the_examples_come_from_is_valid():
    Path("study.yaml").write_text(EXAMPLE_STUDY)
    plan = plan_study(Path("study.yaml"))
    assert {job.name for job in plan.of_step("effects")} >= {"cognates", "reading"}

"""A generated 2 x 2 x group study gives the same estimates from every lab's files."""

import pandas as pd
import pytest

from support.helpers import run_study, working_in
from support.lab_files import FACTORS, PLANTED, WRITERS, generate_trials
from support.study_tables import table

TRIALS = generate_trials(readers_in_group=8)
# That all formats give the same trials is tested more quickly, in the unit tests of `materials`.
QUICK_FORMATS = ("ibex", "wide")


def estimates_from(name):
    """Save the study in one format, analyse its people alone, and return the table of estimates."""
    saved = WRITERS[name](TRIALS)
    groups = {saved.readers.get(trial.reader, trial.reader): trial.group for trial in TRIALS}
    pd.Series(groups, name="group").rename_axis("Participant").to_csv("participants.csv")
    people = saved.times | {"readers": "participants.csv", "groups": "group"}
    experiment = {
        "type": "contrast",
        "stimuli": saved.stimuli,
        "factors": FACTORS,
        "people": people | {"exclude": {"wrong": True}},
    }
    run_study({"name": "study", "experiments": {"it": experiment}}, "effects", "fit", "estimates")
    return table("estimates")


@pytest.fixture(scope="module")
def from_plain_table(tmp_path_factory):
    with working_in(tmp_path_factory.mktemp("plain")):
        return estimates_from("long")


def test_the_planted_effects_are_found(from_plain_table):
    findings = from_plain_table.query("role == 'finding'").set_index("term")
    with_long, with_l2 = PLANTED["reduced and long"], PLANTED["reduced and L2"]
    planted = {
        "form": PLANTED["reduced"] + with_long / 2 + with_l2 / 2,
        "form:phrase": -with_long,
        "form:people": -with_l2,
    }
    for term, effect in planted.items():
        assert findings.ci_low[term] < effect < findings.ci_high[term]
        assert findings.p[term] < 0.01


@pytest.mark.parametrize(
    "name",
    [
        name if name in QUICK_FORMATS else pytest.param(name, marks=pytest.mark.slow)
        for name in WRITERS
        if name != "long"
    ],
)
def test_every_format_gives_the_estimates_of_the_plain_table(from_plain_table, name):
    pd.testing.assert_frame_equal(estimates_from(name), from_plain_table, rtol=1e-6, atol=1e-8)

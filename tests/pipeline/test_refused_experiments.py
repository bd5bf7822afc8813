"""Contrasts and separations that cannot work are refused before anything runs."""

import pytest

from simreader.core.errors import SimreaderError
from support.contrast_studies import study_of, with_separation
from support.helpers import plan_of


@pytest.mark.parametrize(
    ("study", "message"),
    [
        (study_of(snapshots=True), r"cognates\.snapshots: none of the models' groups"),
        (study_of({"entries": "separate"}), r"stimuli.*items that have a `language`"),
        (study_of(people="demo-people-en", effect="cognate"), "must be a difference"),
        (study_of(people=["demo-people-en", "demo-people-nl"]), "needs a `label`"),
        (with_separation(study_of(), effects="cognate"), "Did you mean 'cognates'"),
        (with_separation(study_of(), texts="nl"), "should be two texts"),
        (with_separation(study_of({"mix": {"en": 1}})), "trained on 'nl' and 'en'"),
    ],
)
def test_what_cannot_work_is_refused_in_planning(study, message):
    with pytest.raises(SimreaderError, match=message):
        plan_of(study)

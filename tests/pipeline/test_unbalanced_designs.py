"""Designs that are no full Latin square get the counts and the fits that suit them.

All times are generated.
"""

import pandas as pd
import pytest

from simreader.experiments.contrast.people.methods import _describe_readers
from support.factorial_studies import TARGET, factorial_study, simulated_words
from support.helpers import run_study
from support.study_tables import table


def readers_in_methods():
    counts = table("people.exclusions").fillna({"reason": ""}).query("unit == 'readers'")
    return list(_describe_readers(counts))


def test_a_reader_without_a_usable_time_is_not_counted_as_analysed(tiny_model):
    times = simulated_words(readers=4, items=4).assign(correct=1)
    times.loc[times.reader == "p0", "correct"] = 0
    times.loc[times.reader == "p1", "rt"] = 30
    times.loc[(times.reader == "p2") & (times["item"] == 0), "correct"] = 0
    run_study(factorial_study(tiny_model, times, {"exclude": {"wrong": True}}), "effects")
    assert readers_in_methods()[-1] == "That left 2 readers."
    assert list(table("people.participants").loc[0, ["tested", "analysed"]]) == [4, 2]
    assert list(table("people.dropped").what) == [
        "2 of 4 readers of L1",
        "1 of 8 trials of L1 (12.5%)",
    ]


def test_the_readers_of_two_regions_tables_are_counted_once_each(tiny_model):
    times = simulated_words(readers=4, items=4)
    times = times[(times.position == TARGET + 1) | (times.reader != "p0")]
    study = factorial_study(tiny_model, times)
    study["experiments"]["it"]["people"] = [
        {"path": "times.csv", "where": {"position": position}, "region": region}
        for position, region in enumerate(["target", "after"], TARGET)
    ]
    run_study(study, "effects")
    assert readers_in_methods() == ["All 4 readers were analysed."]


def test_a_regions_length_is_the_sum_of_the_users_own_for_its_words(tiny_model):
    times = simulated_words(readers=4, items=4)
    study = factorial_study(tiny_model, times.assign(length=times.word.str.len()), regions=["both"])
    items = pd.read_csv("items.csv")
    items.assign(sentence=items.sentence.str.replace("] [", " ")).to_csv("items.csv", index=False)
    run_study(study, "effects")
    assert set(table("people.effects").length) == {len("lamp") + len("today")}


@pytest.mark.parametrize(
    ("between", "random_terms"),
    [
        ("item", "(contrast | reader) + (1 | item)"),
        ("reader", "(1 | reader) + (contrast | item)"),
    ],
)
def test_an_effect_between_items_or_readers_has_no_slope_for_them(
    tiny_model, between, random_terms
):
    times = simulated_words(readers=8, items=8).query(f"position == {TARGET}")
    times["condition"] = ["ab"[number % 2] for number in pd.factorize(times[between])[0]]
    settings = {"factors": None, "stimuli": None, "regions": None, "effect": "a - b"}
    run_study(factorial_study(tiny_model, times, {"groups": None}, **settings), "effects", "fit")
    assert set(table("people.fit").formula) == {f"log_rt ~ contrast + {random_terms}"}


def test_an_effect_where_a_factor_has_one_level_is_stated_as_of_that_level(tiny_model):
    times = simulated_words(readers=8, items=8, groups=["L1"])
    times = times[(times.position < 7) | times.condition.str.endswith("Long")]
    study = factorial_study(tiny_model, times, stimuli=None, regions=[6, 7])
    run_study(study, "effects", "fit", "estimates")
    effects = table("estimates").query("term == 'ambiguity' and role == 'finding'")
    assert list(effects.distance.fillna("both")) == ["both", "Long"]

"""People are described and left out as a paper reports it. All of them are generated."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from simreader.core.errors import SimreaderError
from simreader.experiments.contrast.people.methods import _describe_readers
from simreader.experiments.contrast.people.participants import participants_table
from simreader.runner.preflight import preflight
from support.factorial_studies import TARGET, factorial_study, simulated_words, write_items
from support.helpers import plan_of, run_study
from support.study_tables import table


def few_words():
    return simulated_words(readers=8, items=4)


def write_readers(count=8):
    readers = pd.DataFrame({"Participant": [f"P{number}" for number in range(count)]})
    readers.assign(
        L1=["nl", "de"] * 4 if count == 8 else "nl", LexTALE=50 + 5 * readers.index
    ).to_csv("readers.csv", index=False)


def test_each_exclusion_is_counted_among_what_is_left(tiny_model):
    times = few_words().drop(columns="group").assign(correct=1)
    times.loc[times["item"] == 0, "correct"] = 0
    times.loc[times.reader == "p3", "correct"] = 0
    times.loc[(times.reader == "p4") & (times["item"] == 1), "correct"] = 0
    times.loc[(times.reader == "p5") & (times["item"] == 2), "rt"] = 3000
    fillers = times[times["item"] == 0].assign(condition="filler", correct=1)
    write_readers()
    exclude = {
        "below": {"lextale": 55},
        "accuracy": 0.5,
        "item_accuracy": 0.5,
        "wrong": True,
        "longer_than": 2000,
    }
    people = {"readers": "readers.csv", "groups": "L1", "exclude": exclude}
    run_study(factorial_study(tiny_model, pd.concat([times, fillers]), people), "effects")

    assert list(table("people.dropped")[["what", "why"]].itertuples(index=False, name=None)) == [
        ("1 of 4 readers of de", "the reader has under 50% right"),
        ("1 of 4 readers of nl", "the reader's `lextale` is under 55"),
        ("1 of 4 items of people", "the item has under 50% right"),
        ("1 of 9 trials of nl (11.1%)", "a wrong answer"),
        ("2 of 18 times of de (11.1%)", "too long"),
        ("8 trials", "the condition 'filler' is not in the factors' cells"),
    ]
    assert len(table("people.effects")) == 2 * (18 - 1) - 2
    participants = table("people.participants").set_index("people")
    assert list(participants.loc["nl", ["tested", "analysed", "lextale_mean", "lextale_sd"]]) == [
        4,
        3,
        70,
        10,
    ]
    assert table("people.accuracy").set_index("item").share_correct["1"] == pytest.approx(5 / 6)
    counts = table("people.exclusions").fillna({"reason": ""}).query("unit == 'readers'")
    assert list(_describe_readers(counts))[-1] == "That left 6 readers (3 in “de” and 3 in “nl”)."


def test_an_item_that_most_answer_wrongly_is_named(tiny_model):
    times = few_words().assign(correct=lambda rows: (rows["item"] != 1).astype(int))
    run_study(factorial_study(tiny_model, times, {"exclude": {"wrong": True}}), "effects")
    (warning,) = table("people.dropped").query("category == 'warning'").itertuples()
    assert warning.what == "item 1" and "only 0%" in warning.why


def test_the_limits_hold_for_words_and_not_for_their_sum(tiny_model):
    write_items()
    Path("items.csv").write_text(Path("items.csv").read_text().replace("] [", " "))
    times = few_words().assign(rt=1500)
    times.loc[TARGET - 1, "rt"] = 2500
    people = {"groups": None, "exclude": {"longer_than": 2000}}
    run_study(factorial_study(tiny_model, times, people, regions=["both"]), "effects")
    assert list(table("people.effects").rt) == [3000] * 31
    assert list(table("people.dropped").what) == ["1 of 32 times of people (3.1%)"]


@pytest.mark.parametrize("in_one_file", [True, False])
def test_readers_of_two_groups_who_share_a_number_are_two_people(tiny_model, in_one_file):
    times = few_words().assign(reader=lambda rows: rows.reader.str[1:].astype(int) % 4)
    study = factorial_study(tiny_model, times)
    if not in_one_file:
        entries = [
            {"path": "times.csv", "where": {"group": name}, "label": name} for name in ("L1", "L2")
        ]
        study["experiments"]["it"]["people"] = entries
    run_study(study, "effects")
    assert table("people.effects").reader.nunique() == 8


def test_residual_times_are_what_each_readers_line_leaves(tiny_model):
    times = few_words()
    times = pd.concat(
        [times, times.assign(condition="filler", rt=times.rt + 5 * times.word.str.len())],
        ignore_index=True,
    )
    run_study(factorial_study(tiny_model, times, {"residual": "length"}), "effects")
    rows = table("people.effects").query("reader == 'p2' and region == 'after'")
    of_reader = times[times.reader == "p2"]
    line = np.polyfit(of_reader.word.str.len(), of_reader.rt, 1)
    np.testing.assert_allclose(rows.residual_rt, rows.rt - np.polyval(line, len("today")))
    assert set(table("people.means").unit) == {"residual ms"}


def test_a_wide_tables_columns_are_the_regions_in_order(tiny_model):
    words = few_words()
    wide = words.pivot(
        index=["reader", "group", "item", "condition"], columns="position", values="rt"
    )
    wide = (
        wide.rename(columns="S{}.RT".format).reset_index().rename(columns={"reader": "Participant"})
    )
    run_study(factorial_study(tiny_model, wide, {"wide": ["S5.RT", "S6.RT"]}), "effects")
    assert list(table("people.effects").groupby("region", sort=False).rt.sum()) == list(
        words.groupby("position").rt.sum()[[5, 6]]
    )


def test_words_that_came_at_once_are_one_region_or_are_refused(tiny_model):
    words = few_words()
    chunks = words.assign(position=words.position.map({1: 1, 2: 1, 3: 2, 4: 2, 5: 3, 6: 3, 7: 4}))
    chunks = chunks.groupby(
        ["reader", "group", "item", "condition", "position"], as_index=False
    ).agg(word=("word", " ".join), rt=("rt", "sum"))
    with pytest.raises(SimreaderError, match="readers saw 'lamp today' at once"):
        run_study(factorial_study(tiny_model, chunks), "effects")
    Path("items.csv").write_text(Path("items.csv").read_text().replace("] [", " "))
    run_study(factorial_study(tiny_model, chunks, regions=["both"]), "effects")
    assert table("people.effects").rt.sum() == words.query("position in (5, 6)").rt.sum()


@pytest.mark.parametrize(
    ("people", "contrast", "message"),
    [
        ({"readers": "readers.csv"}, {}, r"readers\.csv lacks the reader 'p7'"),
        ({"groups": "grup"}, {}, "no column `grup`. Did you mean 'group'"),
        ({"exclude": {"items": 99}}, {}, "no item '99' to exclude"),
        ({"exclude": {"below": {"group": 1}}}, {}, "needs numbers, and `group` has text"),
        ({"exclude": {"shorter_than": 9000}}, {}, "no time is left"),
        ({"residual": "lenght"}, {}, "no column `lenght` for `residual`"),
        (
            {},
            {"factors": {"ambiguity": ["amb", "unambig"]}},
            "'amb_long' and 'amb_short' are both amb",
        ),
        (
            {},
            {"factors": {"ambiguity": ["amb", "no"], "distance": ["long", "short"]}},
            "no row has `ambiguity` 'no'",
        ),
        ({}, {"factors": {"group": ["L1", "L2"]}}, "as `groups`"),
        ({}, {"fits": {"raw": {"formula": "rt ~ ambiguity"}}}, "write `people_fits`"),
        ({}, {"people_fits": {"raw": {"formula": "rt ~ surprisal"}}}, "no column 'surprisal'"),
        ({}, {"factors": None}, "needs an `effect`, or `factors`"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_runs(tiny_model, people, contrast, message):
    write_readers(7)
    with pytest.raises(SimreaderError, match=message):
        preflight(
            plan_of(factorial_study(tiny_model, few_words(), people, **contrast)), ["effects"]
        )


def test_a_column_that_a_fit_takes_as_it_is_gets_no_warning(tiny_model):
    write_items(4)
    items = pd.read_csv("items.csv")
    items.assign(aspect=items.condition.str.partition("_")[0]).to_csv("items.csv", index=False)
    settings = {"models": "one", "factors": None, "effect": "amb_long - unamb_long"}
    for fits, count in [({}, 1), ({"own": {"formula": "surprisal ~ aspect"}}, 0)]:
        study = factorial_study(tiny_model, few_words(), fits=fits, **settings)
        run_study(study, "import", "score", "effects")
        assert list(table("dropped").what).count("your column `aspect`") == count


def test_the_table_of_participants_has_no_mean_of_their_ids():
    readers = pd.DataFrame({"people": "L2", "language": "", "reader": ["a", "b"], "left_out": ""})
    readers = readers.assign(
        matrikel=[7771003, 7771004], sona_id=[12, 15], vocabulary=[9000, 12000]
    )
    means = participants_table(readers).filter(like="_mean")
    assert means.to_dict("list") == {"vocabulary_mean": [10500]}

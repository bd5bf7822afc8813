"""Readers, units, positions and answers in tables of trials. All times are made up."""

from pathlib import Path

import pandas as pd
import pytest

from simreader.config.table_keys import TimesTable
from simreader.core.errors import SimreaderError
from simreader.materials.reading_times.eye_measures import eye_measure, skipped_in_first_pass
from simreader.materials.reading_times.trial_table import word_spans
from support.lab_files import read_times, table_spec


def save(path, **columns):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(columns).to_csv(path, index=False)
    return path


def session(path, items, first_time, condition="ab", **columns):
    times = [first_time + item for item in items]
    conditions = [condition[item % len(condition)] for item in items]
    save(path, subject=1, item=items, condition=conditions, rt=times, **columns)


def test_people_who_share_a_number_stay_apart_even_in_files_of_one_name():
    session("german/1.csv", [1, 2, 3], 300)
    session("spanish/1.csv", [1, 2, 3], 400, condition="ba")
    table = read_times("*/1.csv")
    assert list(table.cells.reader.unique()) == ["german/1-1", "spanish/1-1"]
    assert "different people" in table.warnings[0][1]
    assert set(read_times("*/1.csv", reader="reader").cells.reader) == {"1"}


def test_two_sessions_are_one_reader_unless_the_group_or_the_study_says_otherwise():
    session("a.csv", [1, 2, 3], 300)
    session("b.csv", [4, 5, 6], 400)
    table = read_times("*.csv")
    assert set(table.cells.reader) == {"1"}
    assert "reader: [file, reader]" in table.warnings[0][1]
    assert set(read_times("*.csv", reader=["file", "subject"]).cells.reader) == {"a-1", "b-1"}
    session("a.csv", [1, 2, 3], 300, group="L1")
    session("b.csv", [4, 5, 6], 400, group="L2")
    assert set(read_times("*.csv").cells.reader) == {"a-1", "b-1"}


def test_a_copy_of_a_file_counts_once_and_a_file_for_each_condition_is_unclear():
    session("a.csv", [1, 2], 300, condition="a")
    session("b.csv", [1, 2], 300, condition="a")
    assert list(read_times("*.csv").cells.rt) == ["301", "302"]
    session("b.csv", [1, 2], 400, condition="b")
    with pytest.raises(SimreaderError, match=r"b\.csv, row 2: reader 1 also read these items"):
        read_times("*.csv")


def test_files_must_agree_only_on_the_columns_that_are_used():
    save("a.csv", reader=1, item=[1], rt=300, notes="x")
    save("b.csv", reader=2, item=[1], rt=310)
    assert list(read_times("*.csv").cells.notes) == ["x", ""]
    save("b.csv", reader=2, item=[1], time=310)
    with pytest.raises(SimreaderError, match=r"Only one of a\.csv and b\.csv has a column `rt`"):
        read_times("*.csv")


@pytest.mark.parametrize(("unit", "times"), [("s", [0.31, 1.2345]), ("us", [310000, 1234500])])
def test_times_in_another_unit_are_refused_until_the_study_names_it(unit, times):
    path = save("times.csv", reader=1, item=[1, 2], rt=times)
    with pytest.raises(SimreaderError, match=r"row 2: the median `rt` of reader 1 .*`unit: s`"):
        read_times(path)
    assert list(read_times(path, unit=unit).numbers("rt")) == [310, 1234.5]
    assert list(read_times(path, unit="other").numbers("rt")) == times


def test_a_wrong_or_mixed_unit_is_refused_and_counts_are_not():
    path = save("times.csv", reader=[1, 2] * 3, item=[1, 1, 2, 2, 3, 3], rt=[310, 320000] * 3)
    with pytest.raises(SimreaderError, match=r"row 3: .* of reader 2 .* may mix units"):
        read_times(path)
    with pytest.raises(SimreaderError, match=r"310,000 ms, which cannot be"):
        read_times(path, unit="s")
    assert list(read_times(save(path, reader=1, item=[1, 2], rt=[0, 2])).cells.rt) == ["0", "2"]


def test_a_readers_only_time_says_nothing_of_their_unit():
    path = save("times.csv", reader=[1, 2, 3], item=1, rt=[310, 320, 600000])
    assert list(read_times(path).cells.rt) == ["310", "320", "600000"]


def test_a_position_0_is_the_first_word_unless_it_shows_no_word():
    columns = {"item": 1, "position": [0, 1, 2], "rt": [700, 310, 320]}
    cells = read_times(save("times.csv", word=["+", "Go", "on."], **columns)).cells
    assert cells[["position", "rt"]].to_numpy().tolist() == [["1", "310"], ["2", "320"]]
    with pytest.raises(SimreaderError, match="may count from the target"):
        read_times(save("times.csv", **columns))


def test_a_column_with_each_trials_target_is_not_the_word_that_was_shown():
    cells = read_times(save("times.csv", item=1, position=[1, 2], word="king", rt=300)).cells
    assert "word" not in cells
    assert set(cells.own_word) == {"king"}


@pytest.mark.parametrize(
    ("correct", "response", "marks"),
    [
        (["m", "m"], ["m", "x"], ["1", "0"]),
        (["no", "no"], ["no", "yes"], ["1", "0"]),  # One question has one right answer.
        (["yes", "no"], ["no", "yes"], ["1", "0"]),
        (["TRUE", "NA"], ["f", ""], ["1", ""]),
    ],
)
def test_correct_may_hold_marks_or_the_right_answers(correct, response, marks):
    path = save("times.csv", reader=[1, 2], item=1, rt=300, correct=correct, response=response)
    assert list(read_times(path).cells.correct) == marks


def test_a_wide_tables_regions_can_be_named_by_their_columns():
    path = save("times.csv", reader=1, item=[1], **{"S24.RT": 300, "S25.RT": 310})
    recode = {"region": {"S24.RT": "target", "S25.RT": "spillover1"}}
    cells = read_times(path, wide=["S24.RT", "S25.RT"], recode=recode).cells
    assert list(cells.region) == ["target", "spillover1"]


def test_wide_times_and_words_that_are_numbered_one_apart_are_refused():
    path = save("times.csv", item=[1], rt0=300, rt1=310, w1="Go", w2="on.")
    with pytest.raises(SimreaderError, match="the times start at `rt0`, and the words at `w1`"):
        read_times(path, wide={"rt": "rt#", "word": "w#"})
    cells = read_times(path, wide={"rt": ["rt0", "rt1"], "word": ["w1", "w2"]}).cells
    assert cells[["word", "rt"]].to_numpy().tolist() == [["Go", "300"], ["on.", "310"]]


def test_columns_of_factors_make_the_condition():
    path = save("times.csv", item=[1, 2], rt=300, form=["full", "filler"], size=["long", "NA"])
    assert list(read_times(path, condition=["form", "size"]).cells.condition) == [
        "full_long",
        "filler",
    ]


def test_a_stretch_of_words_knows_its_first_word():
    words = ["The old king", "left", "the city."]
    spans = word_spans(
        read_times(save("times.csv", item=1, position=[1, 2, 3], word=words, rt=300))
    )
    assert spans.to_numpy().tolist() == [[1, 3], [4, 1], [5, 2]]


@pytest.mark.parametrize("skipping", [{"IA_SKIP": [0, 1]}, {"IA_FIRST_FIX_PROGRESSIVE": [1, 0]}])
@pytest.mark.parametrize(
    ("column", "is_skipped"),
    [("IA_FIRST_RUN_DWELL_TIME", True), ("IA_REGRESSION_OUT", True), ("IA_DWELL_TIME", False)],
)
def test_a_word_first_met_on_the_way_back_has_no_first_pass(skipping, column, is_skipped):
    keys = {"path": "report.csv", "columns": {"rt": column}}
    save("report.csv", item=1, IA_ID=[1, 2], **{column: [0, 1]}, **skipping)
    sheet = table_spec(TimesTable(**keys))
    skipped = skipped_in_first_pass(read_times(**keys), sheet, eye_measure(sheet, "rt"))
    assert list(skipped) == [False, is_skipped]


@pytest.mark.parametrize("columns", [{}, {"trial": "TRIAL_INDEX"}])
def test_data_viewers_own_index_is_the_trial(columns):
    save("report.csv", Trial_Index_=[7], TRIAL_INDEX=2, item=1, IA_ID=1, IA_LABEL="the_king")
    cells = read_times("report.csv", columns=columns).cells
    assert cells[["trial", "word"]].to_numpy().tolist() == [["2", "the king"]]


def test_a_report_of_fixations_is_refused_by_name():
    with pytest.raises(SimreaderError, match="Interest Area Report"):
        read_times(save("report.csv", item=[1], CURRENT_FIX_DURATION=200))

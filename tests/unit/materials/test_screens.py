"""Tables of jsPsych and PsychoPy, which have a row for every screen. All are made up."""

from pathlib import Path

import pandas as pd
import pytest

from simreader.core.errors import SimreaderError
from support.lab_files import read_times


def jspsych(rows, **keys):
    table = pd.DataFrame(rows).assign(trial_type="html-keyboard-response", time_elapsed=1)
    table.rename_axis("trial_index").to_csv("data.csv")
    return read_times("data.csv", **keys).cells


def screens(item, *texts):
    return [{"item": item, "stimulus": text, "rt": 300, "response": " "} for text in texts]


def test_words_that_stay_in_view_are_each_read_once():
    cells = jspsych(screens(1, "The ___ ___", "The old ___", "The old king"))
    assert list(cells.word) == ["The", "old", "king"]


def test_one_wrong_answer_marks_the_trial_and_a_later_test_marks_none():
    rows = screens(1, "A", "b", "c.")
    rows += [{"item": 1, "rt": 900, "response": "f", "correct": mark} for mark in (False, True)]
    rows += [*screens(2, "D", "e", "f."), {"stimulus": "Now a word test", "rt": 4000}]
    rows.append({"stimulus": "platery", "rt": 800, "response": "j", "correct": False})
    assert list(jspsych(rows).correct) == ["0", "0", "0", "", "", ""]


def test_a_table_with_one_row_for_each_trial_keeps_all_whatever_their_key():
    rows = [{"item": item, "rt": 500, "response": key} for item, key in enumerate("ffj", 1)]
    cells = jspsych(rows)
    assert list(cells["item"]) == ["1", "2", "3"]
    assert "position" not in cells


def test_a_plugins_numbered_columns_are_wide_times():
    rows = [
        {"id": 1, "rt1": -1, "rt2": -1, "rt3": -1},  # a fixation cross
        {"id": 1, "rt1": 310, "rt2": 320, "rt3": -1},
        {"id": 1, "rt": 900, "correct": True},
    ]
    cells = jspsych(rows, columns={"item": "id"}, wide="rt#", missing=-1)
    assert cells[["position", "correct"]].to_numpy().tolist() == [["1", "1"], ["2", "1"]]
    assert list(cells.rt.astype(float)) == [310, 320]


def test_the_older_names_of_the_plugins_lists_are_known():
    cells = jspsych([{"item": 1, "spr_words": '[null,"Go","on."]', "spr_rts": "[700,310,320]"}])
    assert cells[["word", "rt"]].to_numpy().tolist() == [["Go", "310"], ["on.", "320"]]


def test_lists_and_json_that_are_not_whole_are_refused():
    with pytest.raises(SimreaderError, match="row 2: there are 3 times for 2 words"):
        jspsych([{"item": 1, "sentence": "Go on.", "rt": "[700,310,320]"}])
    Path("data.json").write_text('[{"trial_type": "spr",\n"rt": 3')
    with pytest.raises(SimreaderError, match=r"data\.json, line 2: this is not whole JSON"):
        read_times("data.json")


def test_psychopys_keyboard_is_not_guessed_where_two_are_pressed_alike():
    columns = {"item": [1, 2], "a.rt": [0.31, "None"], "b.rt": [0.4, 0.5], "trials.thisRepN": 0}
    pd.DataFrame(columns).to_csv("p7.csv", index=False)
    with pytest.raises(SimreaderError, match=r"not clear which column .* b_rt, a_rt"):
        read_times("p7.csv")
    cells = read_times("p7.csv", columns={"rt": "b.rt"}).cells
    assert cells[["reader", "rt"]].to_numpy().tolist() == [["p7", "400"], ["p7", "500"]]
    assert list(read_times("p7.csv", wide=["a.rt", "b.rt"]).cells.rt) == ["310", "400", "500"]

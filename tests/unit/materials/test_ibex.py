"""Results of Ibex and PCIbex: their words, their answers and their readers. All are made up."""

from pathlib import Path

import pytest

from simreader.core.specs import Arrangement, InputFile, TableSpec, Trimming
from simreader.materials.reading_times.trial_table import read_trial_table
from simreader.materials.reading_times.trimming import reasons_to_leave_out
from support.ibex_files import ibex_trial, pcibex_trial

ANNA = (1700000000, "a" * 32)
BEN = (1700000500, "b" * 32)
WORDS = ["The", "king", "left."]
TIMES = [310, 320, 330]


def read(lines, **options):
    Path("results.csv").write_text("\n".join(lines))
    sheet = TableSpec(file=InputFile(identity="", path="results.csv"), **options)
    return read_trial_table(sheet).cells


def marks(cells):
    return list(cells.drop_duplicates(["reader", "item"]).correct)


def test_a_logged_column_neither_replaces_the_word_shown_nor_is_lost():
    logged = {"word": "king", "position": 2, "Value": "high", "rt": 5}
    cells = read(pcibex_trial(ANNA, 1, WORDS, TIMES, logged))
    assert (list(cells.word), list(cells.position)) == (WORDS, ["1", "2", "3"])
    assert list(cells.rt.astype(int)) == TIMES
    kept = cells[["own_word", "own_position", "own_value", "own_rt"]]
    assert kept.drop_duplicates().to_numpy().tolist() == [["king", "2", "high", "5"]]


@pytest.mark.parametrize("words", [["said", '"stop', 'it now."'], ["said,", '"stop"', "again"]])
def test_quotes_are_part_of_a_word(words):
    lines = pcibex_trial(ANNA, 1, words, TIMES, {"text": " ".join(words)})
    assert list(read(lines).word) == words


def test_a_file_that_a_spreadsheet_has_saved_again_has_the_same_words():
    lines = pcibex_trial(ANNA, 1, ["QUOTED", "COMMA", "end"], TIMES, {})
    saved = [line.replace("QUOTED", '"""stop"""').replace("COMMA", '"well,"') for line in lines]
    assert list(read(saved).word) == ['"stop"', "well,", "end"]


def test_results_that_were_sent_twice_count_once(caplog):
    again = (ANNA[0] + 9, ANNA[1])
    later = (ANNA[0] + 900, ANNA[1])  # someone else at the same computer
    senders = {ANNA: TIMES, again: TIMES, later: [310, 320, 331]}
    lines = []
    for sender, times in senders.items():
        lines += ibex_trial(sender, 1, WORDS, times)
    cells = read(lines)
    assert list(cells.reader.unique()) == ["1700000000-aaaaaaaa", "1700000900-aaaaaaaa"]
    assert "were sent before, at row 15" in caplog.text


def test_ibexs_marks_drop_inattentive_readers_and_wrong_trials():
    answers = {ANNA: [[1], [1, 0], ["NULL"], [1]], BEN: [[0, 1], ["0.0"], [], ["1.0"]]}
    lines = []
    for delay, (sender, trials) in enumerate(answers.items()):
        times = [time + delay for time in TIMES]
        for item, trial_marks in enumerate(trials, 1):
            lines += ibex_trial(sender, item, WORDS, times, trial_marks)
    cells = read(lines)
    assert marks(cells) == ["1", "0", "", "1", "0", "0", "", "1"]
    rows = cells.assign(rt=cells.rt.astype(float))
    reasons = reasons_to_leave_out(rows, Trimming(accuracy=0.6, wrong=True), {}, {})
    assert list(reasons[::3]) == [
        "",
        "a wrong answer",
        "",
        "",
        *["the reader has under 60% right"] * 4,
    ]


@pytest.mark.parametrize(
    ("name", "rename"),
    [("correct_answer", ()), ("correct", ()), ("Key", (("key", "correct_answer"),))],
)
def test_pcibexs_responses_are_compared_with_the_logged_right_answer(name, rename):
    space = ("Key", "next", "PressedKey", " ")
    trials = [
        ("yes", [("Scale", "q", "Choice", "Yes"), space]),
        ("no", [("Selector", "q", "Selection", "no")]),
        ("yes", [("Key", "q", "PressedKey", "no")]),
        ("yes", [("Key", "q", "Key", "NA")]),  # too late
        ("", [space]),
    ]
    lines = [
        line
        for item, (right, elements) in enumerate(trials, 1)
        for line in pcibex_trial(ANNA, item, WORDS, TIMES, {name: right}, elements)
    ]
    assert marks(read(lines, arrangement=Arrangement(rename=rename))) == ["1", "1", "0", "0", ""]


def test_a_mark_that_pcibex_worked_out_is_taken_as_it_is():
    variable = [
        line
        for item, mark in enumerate(["true", "false"], 1)
        for line in pcibex_trial(ANNA, item, WORDS, TIMES, {}, [("Var", "correct", "Final", mark)])
    ]
    assert marks(read(variable)) == ["1", "0"]
    logged = pcibex_trial(ANNA, 1, WORDS, TIMES, {"correct": 0}, [("Scale", "q", "Choice", 0)])
    assert marks(read(logged)) == ["0"]

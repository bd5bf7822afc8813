"""Results of Ibex and PCIbex: their words, their answers and their readers. All are made up."""

from pathlib import Path

import pytest

from simreader.core.specs import Arrangement, InputFile, TableSpec, Trimming
from simreader.materials.reading_times.trial_table import read_trial_table
from simreader.materials.reading_times.trimming import reasons_to_leave_out
from support.ibex_files import FIRST_COLUMNS, MAZE_COLUMNS, block, ibex_trial, pcibex_trial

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


def test_a_file_that_a_spreadsheet_has_saved_with_semicolons_has_the_same_times():
    lines = [line.replace(",", ";") + ";;" for line in ibex_trial(ANNA, 1, WORDS, TIMES)]
    assert list(read(lines).rt.astype(int)) == TIMES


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


def test_trials_without_a_group_are_items_of_their_own():
    lines = ibex_trial(ANNA, 1, WORDS, TIMES) + ibex_trial(ANNA, 2, WORDS, TIMES)
    lines = [line.replace(",a,1,", ",a,NULL,").replace(",a,2,", ",a,NULL,") for line in lines]
    cells = read(lines + ibex_trial(ANNA, 5, WORDS, TIMES))
    assert list(cells["item"][::3]) == ["n5", "n6", "5"]
    assert "group" not in cells


def test_the_sentences_of_one_trial_are_counted_through_without_an_empty_last_word():
    lines = ibex_trial(ANNA, 1, ["He", "came."], [300, 301])
    lines += ibex_trial(ANNA, 1, ["She", "left.", ""], [302, 303, 304])
    cells = read(lines)
    assert list(cells.position) == ["1", "2", "3", "4"]
    assert list(cells.word) == ["He", "came.", "She", "left."]


def test_what_describes_a_reader_reaches_the_trials_that_did_not_log_it():
    lines = []
    for sender, name, times in [(ANNA, "anna", TIMES), (BEN, "ben", [1, 20, 300])]:
        lines += pcibex_trial(sender, 1, WORDS, times, {})
        lines += pcibex_trial(sender, 2, WORDS, times, {"ID": name, "kind": "critical"})
    cells = read(lines, columns=(("reader", "ID"),))
    assert list(cells.reader[::3]) == ["anna", "anna", "ben", "ben"]
    assert list(cells.kind[::3]) == ["", "critical", "", "critical"]


def test_a_maze_has_times_only_for_right_and_real_choices():
    start = [*ANNA, "Maze", 9, 0, "a", 1]
    choices = [
        [0, "The", "x-x-x", 0, "yes", 900, "s", 900],
        [1, "king", "ago", 1, "yes", 610, "s", 610],
        [2, "left", "of", 0, "no", 420, "s", None],
        [3, "early.", "sat.", 0, "no", None, "s", None],
    ]
    cells = read(block([*FIRST_COLUMNS, *MAZE_COLUMNS], [[*start, *row] for row in choices]))
    assert list(cells.position) == ["1", "2", "3", "4"]
    assert list(cells.rt) == ["", "610", "", ""]
    assert list(cells.choice_correct) == ["1", "1", "0", "0"]
    assert set(cells.correct) == {"0"}


def test_ibexs_simple_comments_name_the_columns_too():
    comment = "# ...First 7... [8] Word number -- [9] Word -- [10] Reading time -- [11] Newline?"
    start = "1700000000,aaaa,DashedSentence,5,0,a,1"
    cells = read([comment, f"{start},1,The,310,False", comment, f"{start},2,king,320,False"])
    assert cells[["item", "condition", "word", "rt"]].to_numpy().tolist() == [
        ["1", "a", "The", "310"],
        ["1", "a", "king", "320"],
    ]

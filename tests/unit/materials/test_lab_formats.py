"""A program's results are read through its row in the table of formats."""

from pathlib import Path

import pytest

from simreader.core.errors import SimreaderError
from simreader.core.specs import InputFile, TableSpec
from simreader.materials.lab_formats.catalogue import LAB_FORMATS, LabFormat
from simreader.materials.tables.sheets import read_sheet
from support.lab_files import read_times


def read(text):
    Path("results.dat").write_text(text)
    return read_sheet(TableSpec(file=InputFile(identity="", path="results.dat")), ["item", "rt"])


def test_a_new_program_needs_only_its_row(monkeypatch):
    def read_log(path, text):
        lines = dict(enumerate(text.splitlines(), 1))
        del lines[1]
        return {
            number: dict(cell.split("=") for cell in line.split()) for number, line in lines.items()
        }

    row = LabFormat(matches=lambda text: text.startswith("LOG"), read=read_log)
    monkeypatch.setitem(LAB_FORMATS, "log", row)
    table = read("LOG\nitem=1 rt=300\nitem=2 rt=slow note=late\n")
    assert table.cells.to_numpy().tolist() == [["1", "300", ""], ["2", "slow", "late"]]
    with pytest.raises(SimreaderError, match=r"results\.dat, row 3: `rt` is 'slow'"):
        table.numbers("rt")


def test_lingers_words_count_from_1_and_one_wrong_answer_marks_the_trial():
    lines = [
        "7 e 5 a 0 The - 300",
        "7 e 5 a 1 cat - 310",
        "7 e 5 a ? Y 0 900",
        "7 e 5 a ? Y 1 900",
        "7 e 2 b 0 Go - 200",
    ]
    cells = read("\n".join(lines)).cells
    assert list(cells.index) == [1, 2, 5]
    assert list(cells.position) == ["1", "2", "1"]
    assert list(cells.trial) == ["1", "1", "2"]
    assert list(cells.correct) == ["0", "0", ""]


def test_lingers_typed_answers_and_ratings_are_no_marks_and_its_choices_are():
    lines = [
        "7 e 1 a 0 The_old_king subject 300",
        "7 e 1 a ? {the king } 1 900",
        "7 e 1 a %hard 5 {} 900",
        "7 filler 1 - 0 Go - 200",
        "7 filler 1 - !q2 {a b} 0 900",
    ]
    cells = read("\r\n".join(lines)).cells
    assert cells[["item", "condition", "word", "correct"]].to_numpy().tolist() == [
        ["1", "a", "The old king", ""],
        ["filler-1", "filler", "Go", "0"],
    ]


def test_lingers_experiments_with_the_same_numbers_are_not_pooled():
    Path("7.dat").write_text("7 e1 1 a 0 The - 300\n7 e2 1 b 0 A - 310\n")
    with pytest.raises(SimreaderError, match=r"row 2: item 1 of 'e2' .* `where: {experiment: e2}`"):
        read_times("7.dat")
    assert list(read_times("7.dat", item=["experiment", "item"]).cells["item"]) == ["e1-1", "e2-1"]


def test_lingers_items_keep_the_blocks_that_readers_saw():
    Path("items").write_text(
        "% A note\n# e 1 a\nThe_king@np\nleft.\n? Did he? Y\n\n# e 2 a\n他|来了\n"
    )
    table = read_sheet(TableSpec(file=InputFile(identity="", path="items")), ["item", "sentence"])
    assert list(table.cells.sentence) == ["The king | left.", "他 来了"]

"""A program's results are read through its row in the table of formats."""

from pathlib import Path

import pytest

from simreader.core.errors import SimreaderError
from simreader.core.specs import InputFile, TableSpec
from simreader.materials.lab_formats.catalogue import LAB_FORMATS, LabFormat
from simreader.materials.tables.sheets import read_sheet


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

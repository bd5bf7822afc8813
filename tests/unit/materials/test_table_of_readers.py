"""A table of readers is joined to their trials as labs type it, or is refused at its own row."""

from pathlib import Path

import pytest

from simreader.config.schema import Table
from simreader.core.errors import SimreaderError
from simreader.materials.reading_times.readers import with_readers
from support.lab_files import read_times, table_spec

TRIALS = "reader,item,rt\n1,1,300\n2,1,400\n"


def joined(readers, trials=TRIALS, groups=()):
    Path("times.csv").write_text(trials)
    Path("readers.csv").write_text(readers)
    sheet = table_spec(Table(path="readers.csv"))
    return with_readers(read_times("times.csv"), sheet, groups)[0]


@pytest.mark.parametrize(
    ("readers", "trials"),
    [
        ("Subject,age\n002,30\n１,20.5\n", TRIALS),
        ("reader,age\n1,20.5\n2,30\n2,30\n", TRIALS),
        ("reader,age\n1,20.5\n01,30\n", TRIALS.replace("\n2,", "\n01,")),
        ("reader;age\n1;20,50\n2;\n", "reader,item,rt,age\n1,1,300,20.5\n2,1,400,30\n"),
    ],
)
def test_each_reader_gets_their_own_row(readers, trials):
    assert list(joined(readers, trials).numbers("age")) == [20.5, 30]


def test_a_readers_region_is_not_that_of_a_word():
    cells = joined("reader,region,rt\n1,North,350\n2,South,450\n").cells
    assert "region" not in cells
    assert cells[["reader_region", "rt"]].to_numpy().tolist() == [
        ["North", "300"],
        ["South", "400"],
    ]


@pytest.mark.parametrize(
    ("readers", "message"),
    [
        ("reader,l1\n1,de\n2,\n", "readers.csv, row 3: `l1` is empty"),
        ("reader,l1\n1,de\n2,de\n1,nl\n", "readers.csv, row 4: reader 1 is there twice"),
    ],
)
def test_a_fault_is_named_by_its_row_among_the_readers(readers, message):
    with pytest.raises(SimreaderError, match=message):
        joined(readers, groups=["l1"])

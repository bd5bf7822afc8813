"""The parts of the copy that a report is written from. `test_report_privacy.py` runs a study."""

from pathlib import Path

import pandas as pd
import pytest

from simreader.core.tables import read_table, write_table
from simreader.report.disguise import Disguise


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("rt ~ I(list == '1') + (1 | reader)", "rt ~ I(list == '1') + (1 | reader)"),
        ("rt ~ I(x^2) + I(reader != 12)", "rt ~ I(x^2) + I(reader != 'anon3')"),
        ("reader12:I(x^2); reader=1", "readeranon3:I(x^2); reader=anon2"),
        ("`reader` is always '2' here; 12 rows", "`reader` is always 'anon1' here; 12 rows"),
    ],
)
def test_readers_who_are_called_by_numbers_leave_other_numbers_alone(text, expected):
    disguise = Disguise()
    disguise.add(pd.Series(["2", "1", "12"], name="reader"))
    assert disguise.in_text(text) == expected


def test_numbers_of_every_form_stay_numbers_in_a_table_that_is_copied_as_text():
    table = pd.DataFrame({"estimate": [-8.2e-05, -1.5, -3e12, -float("inf")], "word": "-1e5+A1"})
    write_table(Path("fit.tsv"), table)
    write_table(Path("copy.tsv"), read_table(Path("fit.tsv"), as_text=True))
    assert Path("copy.tsv").read_text() == Path("fit.tsv").read_text()
    assert "'-1e5+A1" in Path("copy.tsv").read_text()
    pd.testing.assert_frame_equal(read_table(Path("copy.tsv")), table, check_dtype=False)

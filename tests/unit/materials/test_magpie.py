"""magpie shows and times an empty word for each stray space in a sentence."""

from pathlib import Path

import pytest

from simreader.core.errors import SimreaderError
from support.lab_files import read_times


def read(sentence, times):
    header = "submission_id,experiment_duration,experiment_start_time,item,sentence,times"
    Path("magpie.csv").write_text(f"{header}\n1,9,1,1,{sentence},{times}\n")
    return read_times("magpie.csv").cells


@pytest.mark.parametrize(
    ("sentence", "times"),
    [
        (" I was afraid", "999|310|320|330"),
        ('"I  was afraid"', "310|999|320|330"),
        ("I was afraid ", "310|320|330|999"),
    ],
)
def test_the_time_of_an_empty_word_is_taken_out(sentence, times):
    cells = read(sentence, times)
    assert dict(zip(cells.word, cells.rt, strict=True)) == {
        "I": "310",
        "was": "320",
        "afraid": "330",
    }


def test_a_spare_time_without_a_space_to_explain_it_is_refused():
    with pytest.raises(SimreaderError, match="4 times for 3 words"):
        read("I was afraid", "999|310|320|330")

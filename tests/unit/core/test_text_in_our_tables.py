"""Words come back from our own tables as they went in, and no spreadsheet runs them."""

import random
from pathlib import Path

import pandas as pd

from simreader.core.tables import read_table, write_table


def test_our_own_tables_keep_text_as_text():
    chance = random.Random(0)
    words = ["null", "NA", "nan", "None", '"', "=1+1", "-", "@a", "007", "'=x", "+a", "TRUE"]
    words += ["".join(chance.choices("='\"\t\n-+@1 a", k=4)) for _ in range(500)]
    write_table(Path("t.tsv"), pd.DataFrame({"word": words, "n": -1.5}))
    assert list(read_table(Path("t.tsv")).word) == words
    as_a_spreadsheet_sees_it = pd.read_csv("t.tsv", sep="\t", keep_default_na=False).word
    assert not as_a_spreadsheet_sees_it.str.match(r"[=@].|[+-].*[=a]").any()

"""Tables as users save them give the clean file's result, or a message that names the cause."""

import csv
import unicodedata
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simreader.core.errors import SimreaderError
from simreader.core.specs import InputFile, TableSpec
from simreader.materials.tables.sheets import read_sheet
from simreader.materials.tables.user_table import UserTable
from support.strategies import WORDS, quick
from support.table_files import HEADER, ROWS, as_csv, assert_clean, read_content

CLEAN = [HEADER, *ROWS]
VARIANTS = {
    "commas": as_csv(CLEAN, lineterminator="\n"),
    "tabs from Excel": as_csv(CLEAN, "\t"),
    "tabs by hand": "\n".join("\t".join(row) for row in CLEAN),
    "byte-order mark": "\ufeff" + as_csv(CLEAN),
    "old Mac": as_csv(CLEAN, lineterminator="\r"),
    "decimal commas": as_csv([[*row[:3], row[3].replace(".", ",")] for row in CLEAN], ";"),
    "sep line": "sep=;\n" + as_csv(CLEAN, ";"),
    "title": '"My" items, by item; 2024\n\n' + as_csv(CLEAN, ";"),
    "empty rows": as_csv([[], HEADER, [""] * 4, ROWS[0], [], ROWS[1], [" "] * 4]),
    "spaces": as_csv([[f" {cell}\u00a0" for cell in row] for row in CLEAN]),
    "header case": as_csv([["Item", "CONDITION", "Sentence", "Rating"], *ROWS]),
    "R row names": as_csv([[n, *row] for n, row in zip(["", "1", "2"], CLEAN, strict=True)], quoting=csv.QUOTE_ALL),
    "empty last columns": as_csv([[*row, "", ""] for row in CLEAN]),
    "decomposed accents": unicodedata.normalize("NFD", as_csv(CLEAN)),
    "items from pandas": as_csv([HEADER, ["1.0", *ROWS[0][1:]], ROWS[1]]),
    "header twice": as_csv([HEADER, ROWS[0], HEADER, ROWS[1]]),
}  # fmt: skip


@pytest.mark.parametrize("name", VARIANTS)
def test_variants_read_alike(name):
    assert_clean(read_content(VARIANTS[name]))


def test_the_users_own_column_names():
    content = as_csv([["Item No.", "condition", "Zin", "rating"], *ROWS])
    assert_clean(read_content(content, columns=(("item", "Item No."), ("sentence", "Zin"))))


def test_a_lone_quote_in_a_tsv_loses_no_row():
    table = read_content('item\tcondition\tsentence\n1\ta\t" Go [home]\n2\ta\tNo [way] "\n')
    assert list(table.cells.sentence) == ['" Go [home]', 'No [way] "']


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (as_csv(CLEAN).encode("cp1252"), "line 2: the text is not in the UTF-8"),
        (as_csv(CLEAN).encode("utf-16"), "not in the UTF-8"),
        (as_csv(CLEAN).encode("utf-16-le"), "not in the UTF-8"),
        ("item,condition,sentence\n1,a,Well, go\n", "row 2: there are more cells"),
        ('item,condition,sentence\n1,a,"Go" he said\n', "row 2: a cell opens with a quote"),
        ('item,condition,sentence\n1,a,"Go\n2,a,b\n', "row 2: a cell opens with a quote"),
        ("item,condition,sentence\n\n1,,Go\n", "row 3: `condition` is empty"),
        (
            "item,cond,sentence\n1,a,Go\n",
            "column `condition`. The nearest has: item, cond, sentence",
        ),
        ("item,Item,condition,sentence\n1,1,a,Go\n", "two columns are called 'item'"),
        ("item,condition,sentence\n", "no rows"),
        ("", "no header row"),
    ],
)
def test_what_cannot_be_read_safely_is_named(content, message):
    with pytest.raises(SimreaderError, match=f"items.csv.*{message}"):
        read_content(content)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["350", "1,234"], "row 3.*decimals or for thousands"),
        (["350", "1.234"], "row 3.*decimals or for thousands"),
        (["1.5", "2.5", "3,5"], "row 4.*another decimal mark"),
        (["1", "1.234,5"], "row 3.*not a plain number"),
    ],
)
def test_ambiguous_numbers_are_refused(values, message):
    with pytest.raises(SimreaderError, match=message):
        read_content(as_csv([HEADER, *(["1", "a", "b", value] for value in values)], ";")).numbers(
            "rating"
        )


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["１２", "３．５", "－４"], [12, 3.5, -4]),
        (["1 200", "13\u202f000,5", "7"], [1200, 13000.5, 7]),
        (["−1.5", "2", "−3"], [-1.5, 2, -3]),
        (["1 2", "3 4", "5"], ["1 2", "3 4", "5"]),
    ],
)
def test_a_users_own_column_of_numbers_is_not_taken_for_text(cells, expected):
    assert list(UserTable("t", pd.DataFrame({"x": cells})).values("x")) == expected


def test_text_that_is_called_xls_is_text():
    assert len(read_content(as_csv(CLEAN, "\t"), "report.xls").cells) == 2


def test_a_label_in_two_spellings():
    rows = [[1, "long.", "A.", "anna"], [2, "long", "B.", "anna"], [3, "ｌｏｎｇ", "C.", "anna"]]
    header = [*HEADER[:3], "reader"]
    assert set(read_content(as_csv([header, *rows])).cells.condition) == {"long"}
    with pytest.raises(SimreaderError, match="row 5: `reader` is 'Anna', and elsewhere 'anna'"):
        read_content(as_csv([header, *rows, [4, "long", "D.", "Anna"]]))


def test_repeated_columns_are_numbered_past_the_names_that_are_taken():
    cells = read_content("item,condition,sentence,x,x,x_1\n1,a,Go,p,q,r\n").cells
    assert cells.iloc[0, 3:].to_dict() == {"x_2": "p", "x_3": "q", "x_1": "r"}


def test_one_column_can_serve_as_two_of_ours():
    columns = (("item", "Code"), ("condition", "Code"))
    cells = read_content("Code,sentence\nk,Go\n", columns=columns).cells
    assert cells.iloc[0].to_dict() == {"item": "k", "condition": "k", "sentence": "Go"}


@quick
@given(
    st.lists(st.lists(WORDS.map(" ".join), min_size=3, max_size=3), min_size=1, max_size=4),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8-sig", "utf-16"]),
    st.sampled_from(["", "My items\n\n"]),
)
def test_a_saved_table_is_read_back(rows, separator, quoting, ending, encoding, title):
    header = ["sentence", "note", "more"]
    text = as_csv([header, *rows], separator, quoting=quoting, lineterminator=ending)
    Path("t.csv").write_bytes((title + text).encode(encoding))
    file = InputFile(identity="", path="t.csv", encoding=encoding)
    assert read_sheet(TableSpec(file=file), header).cells.to_numpy().tolist() == rows

"""`simreader score` gives a table back as it came, in every format, with the scores beside it."""

import datetime
import io
import subprocess
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simreader import api
from simreader.cli.app import main
from simreader.core import progress
from simreader.sheets.reading import read_file
from simreader.sheets.sheet import Layout, Sheet
from simreader.sheets.writing import write_file
from support.strategies import quick

SENTENCES = ["The king, sadly, sold the lamp.", "The queen bought the piano."]
ITEMS = 'item,Sentence,Target\n007,"The king, sadly, sold the lamp.",lamp\n8,The queen bought the piano.,piano\n'
ONLY_SURPRISAL = ("--measure", "surprisal")


@pytest.fixture
def run(tiny_model, capsys):
    """Return a function that runs a command on the tiny model, and gives what it printed."""

    def run_command(command, *arguments):
        with pytest.raises(SystemExit) as stop:
            main([command, str(tiny_model), *map(str, arguments)])
        printed = capsys.readouterr().out
        return stop.value.code or printed

    return run_command


@pytest.fixture
def expected(tiny_model):
    """Return the surprisal of `lamp` and `piano`, from the same sentences with the stop apart."""
    words = api.score(api.load_model(tiny_model), [text[:-1] + " ." for text in SENTENCES])
    return list(words.surprisal[words.word.isin(["lamp", "piano"])])


def as_table(printed):
    return pd.read_csv(io.StringIO(printed), sep="\t", dtype={"item": str})


def write_workbook(path, **rows_by_tab):
    workbook = openpyxl.Workbook()
    for tab, rows in rows_by_tab.items():
        sheet = workbook.create_sheet(tab)
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet for cell in row if isinstance(cell.value, str)):
            cell.data_type = "s"
    workbook.save(path)


def test_a_workbook_comes_back_with_its_headings_values_and_types(run, expected):
    rows = [
        ["Item no.", "Zin", None, "Doel", 2024, "note", "note", "seen", "when", "Length"],
        ["007", SENTENCES[0], "x", "lamp", 1.125, "=1+1", " café ", True, datetime.datetime(2024, 2, 1, 9, 30), 4],
        [8, SENTENCES[1], None, "piano", None, "#N/A", "NA", False, datetime.datetime(2024, 1, 2), 0.1 + 0.7],
    ]  # fmt: skip
    write_workbook("items.xlsx", Notes=[["Pilot"]], Exp=[["Items"], [], *rows])
    options = ["--sentence", "Zin", "--target", "doel", "--frequency", "en"]
    assert (
        run("score", "items.xlsx", *options, "--out", "out.xlsx") == "Wrote 2 rows to out.xlsx.\n"
    )
    sheet = openpyxl.load_workbook("out.xlsx")["Exp"]
    for row, written in zip(rows, sheet.values, strict=True):
        assert [(type(value), value) for value in written[:10]] == [
            (type(value), value) for value in row
        ]
    assert sheet["F2"].data_type == sheet["F3"].data_type == "s"
    scored = pd.read_excel("out.xlsx")
    assert list(scored.surprisal) == pytest.approx(expected, abs=1e-4)
    assert list(scored.length_new) == [4, 5]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("items.csv", ITEMS),
        ("items.txt", ITEMS),
        ("items.csv", "\ufeffSentence\n\n" + ITEMS.replace("\n", "\r\n") + ",,\r\n"),
        ("items.csv", f"item;Sentence;Target\n007;{SENTENCES[0]};6\n8;{SENTENCES[1]};5.0\n"),
        ("items.txt", "item\tSentence\n007\tThe king, sadly, sold the [lamp].\n8\tThe queen bought the [piano].\n"),
        ("items.txt", f'"item" "Sentence" "Target"\n"1" "007" "{SENTENCES[0]}" "LAMP."\n"2" "8" "{SENTENCES[1]}" "piano"\n'),
    ],
)  # fmt: skip
def test_a_text_table_gives_the_same_scores_however_it_was_saved(run, expected, name, content):
    Path(name).write_bytes(content.encode())
    scored = as_table(run("score", name, *ONLY_SURPRISAL))
    assert list(scored["item"]) == ["007", "8"]
    assert list(scored.word) == ["lamp", "piano"]
    assert list(scored.surprisal) == pytest.approx(expected, abs=1e-4)


def test_a_file_with_semicolons_comes_back_with_them_and_with_decimal_commas(run, expected):
    Path("in.csv").write_text("sentence;rating;note\nThe queen bought the [piano].;3,50;é\n")
    run("score", "in.csv", *ONLY_SURPRISAL, "--out", "out.csv")
    assert Path("out.csv").read_bytes().startswith("\ufeffsentence;rating;note;word;".encode())
    assert ";3,50;é;piano;" in Path("out.csv").read_text()
    scored = pd.read_csv("out.csv", sep=";", decimal=",")
    assert scored.surprisal[0] == pytest.approx(expected[1], abs=1e-4)


def test_a_file_with_semicolons_and_decimal_points_keeps_its_points(run, expected):
    Path("in.csv").write_text("sentence;rating\nThe queen bought the [piano].;3.5\n")
    run("score", "in.csv", *ONLY_SURPRISAL, "--out", "out.csv")
    assert pd.read_csv("out.csv", sep=";").surprisal[0] == pytest.approx(expected[1], abs=1e-4)


def test_a_text_files_numbers_become_numbers_in_a_workbook_unless_they_are_labels(run):
    Path("in.csv").write_text(
        "sentence,a,b,c,d\nThe [king],1,007,1.1,2.50\nThe [lamp],NA,8,1.10,3\n"
    )
    run("score", "in.csv", *ONLY_SURPRISAL, "--out", "out.xlsx")
    _, first, second = openpyxl.load_workbook("out.xlsx").active.values
    assert (first[1:5], second[1:5]) == ((1, "007", "1.1", 2.5), (None, "8", "1.10", 3))


def test_a_formula_stays_text_in_a_csv_file_and_a_label_stays_as_it_is(run):
    Path("in.csv").write_text("sentence,=a,b,c,d\nThe [king],=1+1,+RC,-1.5,@SUM(A1)\n")
    run("score", "in.csv", *ONLY_SURPRISAL, "--out", "out.csv")
    header, row = Path("out.csv").read_text().splitlines()
    assert header.startswith("sentence,'=a,b,")
    assert row.startswith("The [king],'=1+1,+RC,-1.5,'@SUM(A1),king,")


def test_a_merged_context_holds_for_all_its_rows():
    workbook = openpyxl.Workbook()
    for row in [["item", "context", "sentence"], [1, "He came.", "a"], [None, None, "b"]]:
        workbook.active.append(row)
    workbook.active.merge_cells("A2:A3")
    workbook.active.merge_cells("B2:B3")
    workbook.save("in.xlsx")
    table = read_file(Path("in.xlsx"), Layout()).table
    assert table.to_numpy().tolist() == [[1, "He came.", "a"], [1, "He came.", "b"]]


def test_an_r_file_keeps_its_types():
    frame = "data.frame(sentence = c('a', 'b'), n = c(1L, NA), f = factor(c('x', 'y')), day = as.Date('2024-02-01') + 0:1, z = I(matrix(c(0.5, NA))))"
    subprocess.run(["Rscript", "--vanilla", "-e", f"saveRDS({frame}, 'in.rds')"], check=True)
    table = read_file(Path("in.rds"), Layout()).table
    days = [datetime.date(2024, 2, 1), datetime.date(2024, 2, 2)]
    assert table.to_numpy().tolist() == [
        ["a", 1, "x", days[0], 0.5],
        ["b", None, "y", days[1], None],
    ]


CELLS = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(-(10**12), 10**12),
    st.integers(-(10**9), 10**9).map(lambda number: number / 1000),
    st.text("=+-@'\" ,;1aé#\n", min_size=1, max_size=6).filter(str.strip),
)


@quick
@given(st.lists(CELLS, min_size=1, max_size=4))
def test_any_cell_survives_a_workbook(cells):
    table = pd.DataFrame({"sentence": "The king", "cell": pd.Series(cells, dtype=object)})
    Path("out.xlsx").unlink(missing_ok=True)
    write_file(Path("out.xlsx"), table, Sheet.of_frame(table))
    assert list(read_file(Path("out.xlsx"), Layout()).table["cell"]) == cells


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (ITEMS, ["--out", "in.csv"], "in.csv exists already"),
        (ITEMS, ["--out", "out.ods"], "should end in .xlsx, .csv or .tsv"),
        (ITEMS, ["--target", "Targt"], "no column `Targt`. Did you mean 'Target'?"),
        (ITEMS, ["--sheet", "Exp"], "is not a workbook"),
        (ITEMS, ["--measure", "suprisal"], "Did you mean 'surprisal'?"),
        (ITEMS, ["--adapt-to", "in.csv"], "--adapt-to needs --adapt RATE"),
        (ITEMS.replace(",piano", ",the"), [], "in.csv, row 3, `target`: the target 'the' occurs 2 times"),
        (ITEMS.replace(",piano", ",harp"), [], "row 3, `target`: the target 'harp' is not a word"),
        ("item,zin\n1,The king\n", [], "no column `sentence`. Choose from: item, zin. Name"),
        ("type,zin\nword,king\nsentence,The king\nword,lamp\n", [], "no column `sentence`"),
        ("This sentence is short\nSo is this one\n", [], "needs a name that ends in .txt"),
        ("item,sentence\n1,The king, sadly\n", [], "row 2: there are more cells"),
        ('item,sentence\n1,"The king\n2,The lamp\n', [], "row 2: a cell opens with a quote"),
        ("item,sentence\n1,The king\n2,\n", [], "row 3: `sentence` is empty"),
        ("item,sentence\n1,The [king\n", [], "row 2: the brackets do not pair up"),
        ("sentence,sentence\na,b\n", [], "two columns are called 'sentence'"),
        ("\n", [], "in.csv is empty"),
        ("item,sentence\n", [], "has no rows under its header"),
        ("sentence\ncafé\n", [], "line 2: the text is not in the UTF-8 encoding"),
    ],
)  # fmt: skip
def test_a_mistake_is_named_and_nothing_is_written(run, content, options, message):
    Path("in.csv").write_bytes(content.encode("cp1252"))
    assert message in run("score", "in.csv", *options)
    assert [path.name for path in Path().iterdir()] == ["in.csv"]
    assert Path("in.csv").read_bytes() == content.encode("cp1252")


def test_one_of_two_sheets_must_be_named(run):
    write_workbook("in.xlsx", A=[["sentence"], ["The king"]], B=[["sentence"], ["The lamp"]])
    assert "'A' and 'B' have sentences. Name one with --sheet" in run("score", "in.xlsx")
    scored = as_table(run("score", "in.xlsx", "--sheet", "B", *ONLY_SURPRISAL))
    assert list(scored.word) == ["The", "lamp"]


def test_a_plain_file_is_no_table_although_it_has_commas_and_the_word_sentence(run):
    Path("in.txt").write_text("Word, sentence, text\nThe sentence\n")
    assert list(as_table(run("score", "in.txt")).sentence) == [1, 1, 1, 2, 2]


def test_adapting_to_one_file_learns_nothing_from_the_other(run, tiny_model):
    Path("primes.txt").write_text("The king sold the lamp.\n" * 3)
    Path("tests.txt").write_text("The king sold the lamp.\n" * 2)
    printed = run("score", "tests.txt", "--adapt", 2, "--adapt-to", "primes.txt")
    first, second = as_table(printed).surprisal.to_numpy().reshape(2, 5)
    in_order = api.adapt(api.load_model(tiny_model), ["The king sold the lamp."] * 4, rate=2)
    np.testing.assert_allclose([first, second], [in_order.surprisal[-5:]] * 2, atol=1e-4)
    assert first.sum() < in_order.surprisal[:5].sum()


def test_predict_writes_each_row_once_for_each_word(run, tiny_model):
    Path("in.csv").write_text("item,Frame,target\na,The king sold the,lamp\nb,The,queen\n")
    run("predict", "in.csv", "--top", 3, "--out", "out.xlsx")
    words = pd.read_excel("out.xlsx")
    assert list(words) == ["item", "Frame", "target", "rank", "word", "probability"]
    assert list(words["item"]) == list("aaabbb")
    direct = api.predict(api.load_model(tiny_model), ["The king sold the", "The"], top=3)
    assert list(words.word) == list(direct.word)


def test_only_long_work_shows_its_progress(tiny_model, capsys, monkeypatch):
    model = api.load_model(tiny_model)
    api.score(model, SENTENCES)
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(progress, "SECONDS_BEFORE_SHOWING", 0)
    api.score(model, ["The [king]", "The [lamp]"], measures="rank")
    api.adapted(model, SENTENCES, rate=1)
    api.predict(model, SENTENCES)
    printed = capsys.readouterr()
    assert printed.out == ""
    for step in ("Scoring", "Ranking", "Adapting", "Predicting"):
        assert f"{step}: 100%" in printed.err

"""Tables as users save them give the clean file's result, or a message that names the cause."""

import csv
import io
import random
import unicodedata
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from simreader.core.errors import SimreaderError
from simreader.core.specs import InputFile, TableSpec
from simreader.core.tables import read_table, write_table
from simreader.materials.audit import _design_faults
from simreader.materials.tables.sheets import UserTable, read_sheet
from simreader.stats.lme4 import start_r

HEADER = ["item", "condition", "sentence", "rating"]
ROWS = [
    ["1", "NA", '"Well," she said; the [café] is null.', "1.5"],
    ["02", "None", "It's [nan] | =1+1", "12.25"],
]


def saved(rows, separator=",", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **options).writerows(rows)
    return text.getvalue()


def read(content, name="items.csv", **options):
    if content is not None:
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_sheet(TableSpec(InputFile("", name), **options), HEADER[:3])


CLEAN = [HEADER, *ROWS]
VARIANTS = {
    "commas": saved(CLEAN, lineterminator="\n"),
    "tabs from Excel": saved(CLEAN, "\t"),
    "tabs by hand": "\n".join("\t".join(row) for row in CLEAN),
    "byte-order mark": "\ufeff" + saved(CLEAN),
    "old Mac": saved(CLEAN, lineterminator="\r"),
    "decimal commas": saved([[*row[:3], row[3].replace(".", ",")] for row in CLEAN], ";"),
    "sep line": "sep=;\n" + saved(CLEAN, ";"),
    "title": '"My" items, by item; 2024\n\n' + saved(CLEAN, ";"),
    "empty rows": saved([[], HEADER, [""] * 4, ROWS[0], [], ROWS[1], [" "] * 4]),
    "spaces": saved([[f" {cell}\u00a0" for cell in row] for row in CLEAN]),
    "header case": saved([["Item", "CONDITION", "Sentence", "Rating"], *ROWS]),
    "R row names": saved([[n, *row] for n, row in zip(["", "1", "2"], CLEAN, strict=True)], quoting=csv.QUOTE_ALL),
    "empty last columns": saved([[*row, "", ""] for row in CLEAN]),
    "decomposed accents": unicodedata.normalize("NFD", saved(CLEAN)),
    "items from pandas": saved([HEADER, ["1.0", *ROWS[0][1:]], ROWS[1]]),
    "header twice": saved([HEADER, ROWS[0], HEADER, ROWS[1]]),
}  # fmt: skip


def assert_clean(table):
    assert table.cells[HEADER[:3]].to_numpy().tolist() == [row[:3] for row in ROWS]
    assert table.numbers("rating").tolist() == [1.5, 12.25]


@pytest.mark.parametrize("name", VARIANTS)
def test_variants_read_alike(name):
    assert_clean(read(VARIANTS[name]))


def test_a_workbook_with_a_sheet_of_notes():
    table = pd.DataFrame(ROWS, columns=HEADER).astype({"rating": float})
    with pd.ExcelWriter("items.xlsx") as book:
        pd.DataFrame({"notes": ["none"]}).to_excel(book, sheet_name="Notes")
        table.to_excel(book, sheet_name="Items", index=False, startrow=2, startcol=1)
    assert_clean(read(None, "items.xlsx"))
    with pd.ExcelWriter("items.xlsx", mode="a") as book:
        table[:1].to_excel(book, sheet_name="Old", index=False)
    with pytest.raises(SimreaderError, match=r"'Items' and .*'Old'.*sheet:"):
        read(None, "items.xlsx")
    assert_clean(read(None, "items.xlsx", sheet="Items"))


def test_the_users_own_column_names():
    content = saved([["Item No.", "condition", "Zin", "rating"], *ROWS])
    assert_clean(read(content, columns=(("item", "Item No."), ("sentence", "Zin"))))


def test_a_lone_quote_in_a_tsv_loses_no_row():
    table = read('item\tcondition\tsentence\n1\ta\t" Go [home]\n2\ta\tNo [way] "\n')
    assert list(table.cells.sentence) == ['" Go [home]', 'No [way] "']


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (saved(CLEAN).encode("cp1252"), "line 2: the text is not in the UTF-8"),
        (saved(CLEAN).encode("utf-16"), "not in the UTF-8"),
        (saved(CLEAN).encode("utf-16-le"), "not in the UTF-8"),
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
        read(content)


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
        read(saved([HEADER, *(["1", "a", "b", value] for value in values)], ";")).numbers("rating")


def test_our_own_tables_keep_text_as_text():
    chance = random.Random(0)
    words = ["null", "NA", "nan", "None", '"', "=1+1", "-", "@a", "007", "'=x", "+a", "TRUE"]
    words += ["".join(chance.choices("='\"\t\n-+@1 a", k=4)) for _ in range(500)]
    write_table(Path("t.tsv"), pd.DataFrame({"word": words, "n": -1.5}))
    assert list(read_table(Path("t.tsv")).word) == words
    as_a_spreadsheet_sees_it = pd.read_csv("t.tsv", sep="\t", keep_default_na=False).word
    assert not as_a_spreadsheet_sees_it.str.match(r"[=@].|[+-].*[=a]").any()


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


@pytest.mark.parametrize(
    "call",
    [
        "write.csv(d, f)",
        "write.csv2(d, f)",
        "write.table(d, f)",
        "write.table(d, f, sep = '\\t')",
        "write.table(d, f, sep = ',', row.names = FALSE)",
    ],
)
def test_tables_as_r_writes_them(call):
    from rpy2.rinterface import evalr

    start_r()
    evalr(f"""local({{f <- "r.txt"; d <- data.frame(item = 1:2, condition = c("NA", "b"), kind = c(NA, "x"),
        sentence = c('"No", she said; NA "yes"', 'a, NA, b'), rating = c(1.5, NA)); {call}}})""")
    table = read(None, "r.txt")
    assert table.cells.iloc[:, :4].to_numpy().tolist() == [
        ["1", "NA", "", '"No", she said; NA "yes"'],
        ["2", "b", "x", "a, NA, b"],
    ]
    assert list(table.numbers("rating").fillna(0)) == [1.5, 0]


def test_merged_cells_and_the_missing_values_of_spss():
    import openpyxl

    book = openpyxl.Workbook()
    for row in (["Items"], HEADER, [7, "a", "One.", "#NULL!"], [None, "b", "Two.", 2]):
        book.active.append(row)
    book.active.merge_cells("A1:D1")
    book.active.merge_cells("A3:A4")
    book.save("items.xlsx")
    table = read(None, "items.xlsx")
    assert (dict(table.cells["item"]), list(table.numbers("rating").fillna(0))) == (
        {3: "7", 4: "7"},
        [0, 2],
    )


def test_merged_cells_of_an_ods_file():
    def cell(text, attributes=""):
        return f'<table:table-cell office:value-type="string" {attributes}><text:p>{text}</text:p></table:table-cell>'

    gap = '<table:table-cell table:number-columns-repeated="2"/>'
    down, covered = 'table:number-rows-spanned="2"', "<table:covered-table-cell/>"
    rows = [
        [*map(cell, [*HEADER[:3], "context"])],
        [cell(1, down), cell("a"), cell("One."), cell("Before.", down)],
        [covered, cell("b"), cell("Two."), covered],
        [cell(2), cell("a"), cell("Three.")],
    ]
    body = '<table:table-row table:number-rows-repeated="3"><table:table-cell/></table:table-row>'
    body += "".join(f"<table:table-row>{gap}{''.join(row)}</table:table-row>" for row in rows)
    names = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile("items.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr(
            "content.xml",
            f"<office:document-content {names}><office:body><office:spreadsheet>"
            f'<table:table table:name="Items">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    cells = read(None, "items.ods").cells
    assert dict(cells["item"]) == {5: "1", 6: "1", 7: "2"}
    assert list(cells.context) == ["Before.", "Before.", ""]


def test_the_audit_names_items_with_a_context_in_only_some_conditions():
    rows = [
        [1, "a", "[One]", "Hi."],
        [1, "b", "[Two]", ""],
        [2, "a", "[A]", ""],
        [2, "b", "[B]", ""],
    ]
    items = read(saved([[*HEADER[:3], "context"], *rows])).cells
    [(kind, _, details)] = _design_faults("items.csv", items, ["a", "b"])
    assert kind == "uneven context" and details.endswith("in 1")


def test_matrices_and_named_vectors_in_a_data_frame_that_r_saved():
    start_r()
    from rpy2.rinterface import evalr

    evalr("""local({
        d <- data.frame(item = 1:3, condition = "a", sentence = "One.")
        d$z <- scale(d$item); d$w <- scale(d["item"]); d$m <- cbind(4:6, 7:9); d$p <- poly(d$item, 1)
        d$mean <- tapply(c(5, 6, 7), c("c", "b", "a"), mean)
        saveRDS(d, "items.rds")
    })""")
    table = read(None, "items.rds")
    assert list(table.numbers("z")) == list(table.numbers("w")) == [-1, 0, 1]
    assert [list(table.numbers(n)) for n in ("m_1", "m_2")] == [[4, 5, 6], [7, 8, 9]]
    assert list(table.numbers("p")) == pytest.approx([-(0.5**0.5), 0, 0.5**0.5])
    assert list(table.numbers("mean")) == [7, 6, 5]


def test_text_that_is_called_xls_is_text():
    assert len(read(saved(CLEAN, "\t"), "report.xls").cells) == 2


def test_a_label_in_two_spellings():
    rows = [[1, "long.", "A.", "anna"], [2, "long", "B.", "anna"], [3, "ｌｏｎｇ", "C.", "anna"]]
    header = [*HEADER[:3], "reader"]
    assert set(read(saved([header, *rows])).cells.condition) == {"long"}
    with pytest.raises(SimreaderError, match="row 5: `reader` is 'Anna', and elsewhere 'anna'"):
        read(saved([header, *rows, [4, "long", "D.", "Anna"]]))

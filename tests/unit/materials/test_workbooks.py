"""A workbook's table is found among its sheets, and its merged cells are filled in."""

import zipfile

import openpyxl
import pandas as pd
import pytest

from simreader.core.errors import SimreaderError
from support.table_files import HEADER, ROWS, assert_clean, read_file


def test_a_workbook_with_a_sheet_of_notes():
    table = pd.DataFrame(ROWS, columns=HEADER).astype({"rating": float})
    with pd.ExcelWriter("items.xlsx") as book:
        pd.DataFrame({"notes": ["none"]}).to_excel(book, sheet_name="Notes")
        table.to_excel(book, sheet_name="Items", index=False, startrow=2, startcol=1)
    assert_clean(read_file("items.xlsx"))
    with pd.ExcelWriter("items.xlsx", mode="a") as book:
        table[:1].to_excel(book, sheet_name="Old", index=False)
    with pytest.raises(SimreaderError, match=r"'Items' and .*'Old'.*sheet:"):
        read_file("items.xlsx")
    assert_clean(read_file("items.xlsx", sheet="Items"))


def test_merged_cells_and_the_missing_values_of_spss():
    book = openpyxl.Workbook()
    for row in (["Items"], HEADER, [7, "a", "One.", "#NULL!"], [None, "b", "Two.", 2]):
        book.active.append(row)
    book.active.merge_cells("A1:D1")
    book.active.merge_cells("A3:A4")
    book.save("items.xlsx")
    table = read_file("items.xlsx")
    assert dict(table.cells["item"]) == {3: "7", 4: "7"}
    assert list(table.numbers("rating").fillna(0)) == [0, 2]


def test_merged_cells_of_an_ods_file():
    def cell(text, attributes=""):
        return f'<table:table-cell office:value-type="string" {attributes}><text:p>{text}</text:p></table:table-cell>'

    gap = '<table:table-cell table:number-columns-repeated="2"/>'
    down = 'table:number-rows-spanned="2"'
    covered = "<table:covered-table-cell/>"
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
    cells = read_file("items.ods").cells
    assert dict(cells["item"]) == {5: "1", 6: "1", 7: "2"}
    assert list(cells.context) == ["Before.", "Before.", ""]

"""A small table of awkward items, and ways to save it and to read it back."""

import csv
import io
from pathlib import Path

from simreader.core.specs import InputFile, TableSpec
from simreader.materials.tables.sheets import read_sheet

HEADER = ["item", "condition", "sentence", "rating"]
ROWS = [
    ["1", "NA", '"Well," she said; the [café] is null.', "1.5"],
    ["02", "None", "It's [nan] | =1+1", "12.25"],
]


def as_csv(rows, separator=",", **options):
    """Return the text of a file with these rows. The options are those of `csv.writer`."""
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **options).writerows(rows)
    return text.getvalue()


def read_file(path, **options):
    """Read a file of items. The options are those of `TableSpec`."""
    return read_sheet(TableSpec(file=InputFile(identity="", path=path), **options), HEADER[:3])


def read_content(content, path="items.csv", **options):
    """Save text or bytes, and read them as a file of items."""
    Path(path).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_file(path, **options)


def assert_clean(table):
    assert table.cells[HEADER[:3]].to_numpy().tolist() == [row[:3] for row in ROWS]
    assert table.numbers("rating").tolist() == [1.5, 12.25]

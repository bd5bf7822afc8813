"""Test suites as they are read from their files."""

from zipfile import ZipFile

import pytest

from simreader.core.errors import SimreaderError
from simreader.core.specs import InputFile
from simreader.experiments.suites.suite_files import read_suites


def read_zipped_table(row):
    with ZipFile("suites.zip", "w") as archive:
        archive.writestr("agreement.csv", f"sentence_good,sentence_bad\n{row}\n")
    return read_suites([InputFile(identity="", path="suites.zip")], most_items=None)


def test_a_table_of_pairs_is_read_from_an_archive():
    (suite,) = read_zipped_table("He leaves.,He leave.")
    assert suite.name == "agreement"
    assert list(suite.items.values()) == [{"good": {1: "He leaves."}, "bad": {1: "He leave."}}]


def test_a_faulty_table_in_an_archive_is_named_by_its_place_there():
    with pytest.raises(SimreaderError, match=r"^suites\.zip/agreement\.csv, row 2: `sentence_bad`"):
        read_zipped_table("He leaves.,")

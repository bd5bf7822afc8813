"""Reads the item sets that come with simreader."""

import re
from typing import NamedTuple

from simreader.core.specs import InputFile, TableSpec
from simreader.corpora.registry import RESOURCES, registry
from simreader.materials.datasets import read_materials
from simreader.materials.stimuli import COLUMNS, check_items

# Each set's number of sentences in each condition
SETS = {
    "cognates-en-2": {"cognate": 40, "control": 40},
    "cognates-poort": {"cognate": 32, "control": 32},
    "homographs-en-2": {"homograph": 16, "control": 16},
    "illusion-en-2": {"grammatical": 24, "ungrammatical": 24},
    "illusion-nl-2": {"grammatical": 24, "ungrammatical": 24},
    "relatives-en-2": {"ambiguous": 40, "unambiguous": 40, "filler": 80},
}


class MarkedSentence(NamedTuple):
    before: list[str]
    word: str
    after: list[str]


def read_set(name):
    """Return a set's cells, once they have passed the checks on any user's items."""
    path = RESOURCES / registry()[name].bundled
    table = read_materials(TableSpec(file=InputFile(identity="", path=str(path))), COLUMNS)
    check_items(table, within=[], unmarked=["filler"])
    return table.cells


def item_pairs(name):
    """Yield each item's sentences in the set's first two conditions."""
    by_item = read_set(name).pivot(index="item", columns="condition", values="sentence")
    for sentences in by_item[list(SETS[name])[:2]].dropna().to_numpy():
        yield [_split_at_brackets(sentence) for sentence in sentences]


def _split_at_brackets(sentence):
    before, word, after = re.split(r"[][]", sentence)
    return MarkedSentence(before.split(), word, after.split())

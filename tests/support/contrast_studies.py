"""Variants of the tiny study, with LSTMs alone."""

from pathlib import Path

from simreader.core.tables import read_table
from support.helpers import tiny_study

IN_TURN = {"order": ["nl", "en"]}


def study_of(corpus=(), grid=(), **cognates):
    study = tiny_study()
    study["corpora"]["both"] |= dict(corpus)
    study["models"]["grid"] |= {"architecture": "lstm", **dict(grid)}
    study["experiments"]["cognates"] |= cognates
    return study


def with_separation(study, **settings):
    experiment = {"type": "separation", "models": "grid", "texts": ["nl", "en"], **settings}
    return study | {"experiments": {"apart": experiment, **study["experiments"]}}


def tiny_table(name):
    return read_table(Path(f"results/tiny/tables/{name}.tsv"))

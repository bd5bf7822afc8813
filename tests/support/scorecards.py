"""Makes a scorecard from a file of claims and some made-up tables."""

from pathlib import Path

import pandas as pd

from simreader.core.specs import InputFile, TableSpec
from simreader.core.tables import read_table, write_table
from simreader.scorecard.specs import Scorecard
from simreader.scorecard.table import write_scorecard

TABLES = {
    "it.paper": {
        "corpus": ["in turn", "in turn", "joined"],
        "term": ["a", "b", "a"],
        "estimate": [1.0, 0.1, -1.0],
        "ci_low": [0.5, -0.2, -1.5],
        "ci_high": [1.5, 0.4, -0.5],
        "converged": [True, False, True],
    },
    "it.model": {
        "corpus": ["in turn"] * 2,
        "term": ["a", "b"],
        "estimate": [1.0, 0.1],
        "ci_low": [-0.1, -0.3],
        "ci_high": [2.1, 0.5],
    },
    "it.failed": dict.fromkeys(["term", "estimate", "ci_low", "ci_high"], (None,))
    | {"message": ["too few rows"]},
    "it.effects": {"rate": [0, 0.2, 0.2, 2, 200], "loss": [5, 3, 4, 3.6, None]},
}


def sheet(path):
    return TableSpec(InputFile("", str(path)))


def scorecard_of(path, is_generated=False, tables=TABLES):
    for name, columns in tables.items():
        write_table(Path(f"{name}.tsv"), pd.DataFrame(columns))
    files = tuple(f"{name}.tsv" for name in tables)
    spec = Scorecard(
        study="study",
        name="scorecard",
        notes=(),
        claims=(sheet(path),),
        evidence=files,
        is_generated=is_generated,
    )
    write_scorecard(spec)
    return read_table(spec.table(), as_text=True).fillna("")

"""Golden values for the scores, effects, fits and figure data of every kind of experiment.

If a number here changes on purpose, raise that step's method version, and write the new values:
`SIMREADER_REWRITE_GOLDEN=1 ./run test tests/pipeline/test_golden_tables.py`.
"""

import hashlib
import json
import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from support.helpers import ROOT, run_study, tiny_study, working_in

GOLDEN = ROOT / "tests/fixtures/golden-tables.json"
# These follow an optimiser's path, and so the processor, more than they follow the data.
# `each_word` holds numbers as text, and the tables of words pin those.
UNPINNED = r"(.* )?(converged|singular|message|optimiser|each_word)$"
# These rest on estimated variances, which an optimiser finds less exactly than it finds a mean.
OF_INFERENCE = r"(.* )?(df|t|p|ci_low|ci_high|chisq_p)$"
PAIRS = [
    ("the king sold the lamp .", "the king the sold lamp ."),
    ("the baker found the rope .", "baker the found the rope ."),
    ("queen the the sold desk .", "the queen sold the desk ."),
]


def study_of_every_kind():
    """Return a study with gentle rates, at which rounding does not grow from step to step."""
    study = tiny_study()
    study["texts"]["native"] = {"language": "en", "sources": "demo-native", "sentences": 600}
    study["corpora"]["native"] = {"mix": {"native": 1}}
    study["architectures"]["lstm"] |= {"learning_rate": 1, "layers": 1}
    study["architectures"]["srn"]["learning_rate"] = 0.2
    study["models"]["grid"] |= {"seed": [1, 2], "snapshots": 1}
    study["models"]["one"] = {"corpus": "native", "architecture": "lstm", "size": 8, "seed": 1}
    study["experiments"]["cognates"] |= {"frequency": True, "snapshots": True}
    study["experiments"] |= {
        "illusion": {
            "type": "contrast",
            "models": "grid",
            "stimuli": "demo-illusion-en",
            "effect": "ungrammatical - grammatical",
            "people": "demo-people-en",
        },
        "apart": {
            "type": "separation",
            "models": "grid",
            "texts": ["nl", "en"],
            "effects": "cognates",
        },
        "stories": {
            "type": "reading_times",
            "text": "demo-stories",
            "times": "demo-times",
            "spillover": 1,
            "frequency": "native",
            "random_slopes": False,
            "models": "one",
            "rate": 0.2,
        },
        "relatives": {
            "type": "trial_order",
            "stimuli": "demo-relatives",
            "orders": 1,
            "models": "one",
            "rate": 0.2,
        },
        "datives": {
            "type": "priming",
            "models": "one",
            "stimuli": "demo-datives",
            "targets": "demo-datives",
            "fillers": "native",
            "primes": 10,
            "filler_sentences": 10,
            "samples": 3,
            "rates": 0.2,
        },
        "pairs": {"type": "suites", "models": "grid", "suites": "pairs.jsonl"},
    }
    pairs = ({"UID": "order", "sentence_good": good, "sentence_bad": bad} for good, bad in PAIRS)
    Path("pairs.jsonl").write_text("\n".join(map(json.dumps, pairs)))
    return study


def fingerprint(column):
    """Return a hash of a column, or a summary if it holds floats.

    The summary is their count, their mean size, and a mean that depends on their order and signs.
    """
    if not pd.api.types.is_float_dtype(column):
        text = "\n".join(map(str, column))
        return hashlib.sha256(text.encode()).hexdigest()[:8]
    values = column.dropna().to_numpy()
    if len(values) == 0:
        return [0]
    mean_size = abs(values).mean()
    weighted_mean = (values * np.cos(np.arange(len(values)))).mean()
    return [len(values), float(f"{mean_size:.6g}"), float(f"{weighted_mean:.6g}")]


def column_fingerprints(path):
    table = pd.read_csv(path, sep="\t")
    fingerprints = {}
    for name, column in table.items():
        if re.match(UNPINNED, name):
            fingerprints[name] = None
        elif re.match(OF_INFERENCE, name):
            # Degrees of freedom can be whole on one processor and not on the next.
            fingerprints[name] = fingerprint(column.astype(float))
        else:
            fingerprints[name] = fingerprint(column)
    return fingerprints


def read_golden():
    return json.loads(GOLDEN.read_text())


def write_golden(tables):
    """Write one line for each table, so that a diff shows which have changed."""
    lines = [f"{json.dumps(name)}: {json.dumps(columns)}" for name, columns in tables.items()]
    GOLDEN.write_text("{\n" + ",\n".join(lines) + "\n}\n")


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    """Run the study, and return the fingerprints of each table that it writes."""
    tables = {}
    with working_in(tmp_path_factory.mktemp("golden")):
        run_study(study_of_every_kind())
        for path in sorted(Path("results").rglob("*.tsv")):
            if path.name != "curve.tsv":
                tables[f"{path.parent.name}/{path.name}"] = column_fingerprints(path)
    if os.environ.get("SIMREADER_REWRITE_GOLDEN"):
        write_golden(tables)
    return tables


def test_the_tables_and_the_scores_hashes_are_the_same(tables):
    assert list(tables) == list(read_golden())


@pytest.mark.parametrize("name", read_golden())
def test_golden_table(tables, name):
    golden = read_golden()[name]
    assert list(tables[name]) == list(golden)
    for column, expected in golden.items():
        actual = tables[name][column]
        if isinstance(expected, list):
            count, *means = expected
            assert actual[0] == count, column
            mean_size = means[0] if means else 0
            relative_tolerance = 2e-2 if re.match(OF_INFERENCE, column) else 2e-3
            tolerance = 1e-5 + relative_tolerance * mean_size
            assert actual[1:] == pytest.approx(means, abs=tolerance), column
        else:
            assert actual == expected, column

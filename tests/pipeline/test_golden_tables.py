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


def every_kind():
    """Gentle rates, at which rounding does not grow from step to step."""
    study = tiny_study()
    study["texts"]["native"] = {"language": "en", "sources": "demo-native", "sentences": 600}
    study["corpora"]["native"] = {"mix": {"native": 1}}
    study["architectures"]["lstm"] |= {"learning_rate": 1, "layers": 1}
    study["architectures"]["srn"]["learning_rate"] = 0.2
    study["models"]["grid"] |= {"seed": [1, 2], "snapshots": 1}
    study["models"]["one"] = {"corpus": "native", "architecture": "lstm", "size": 8, "seed": 1}
    study["experiments"]["cognates"] |= {"frequency": True, "snapshots": True}
    adapting = {"models": "one", "rate": 0.2}
    study["experiments"] |= {
        "illusion": {"type": "contrast", "models": "grid", "stimuli": "demo-illusion-en", "effect": "ungrammatical - grammatical", "people": "demo-people-en"},
        "apart": {"type": "separation", "models": "grid", "texts": ["nl", "en"], "effects": "cognates"},
        "stories": {"type": "reading_times", "text": "demo-stories", "times": "demo-times", "spillover": 1, "frequency": "native", "random_slopes": False, **adapting},
        "relatives": {"type": "trial_order", "stimuli": "demo-relatives", "orders": 1, **adapting},
        "datives": {"type": "priming", "models": "one", "stimuli": "demo-datives", "targets": "demo-datives", "fillers": "native", "primes": 10, "filler_sentences": 10, "samples": 3, "rates": 0.2},
        "pairs": {"type": "suites", "models": "grid", "suites": "pairs.jsonl"},
    }  # fmt: skip
    pairs = ({"UID": "order", "sentence_good": good, "sentence_bad": bad} for good, bad in PAIRS)
    Path("pairs.jsonl").write_text("\n".join(map(json.dumps, pairs)))
    return study


def fingerprint(column):
    """Of numbers: how many, their mean size, and a mean that depends on their order and signs."""
    if not pd.api.types.is_float_dtype(column):
        return hashlib.sha256("\n".join(map(str, column)).encode()).hexdigest()[:8]
    values = column.dropna().to_numpy()
    weighted = values * np.cos(np.arange(len(values)))
    means = [abs(values).mean(), weighted.mean()] if len(values) else []
    return [len(values), *(float(f"{each:.6g}") for each in means)]


def described(path):
    table = pd.read_csv(path, sep="\t")
    # Degrees of freedom can be whole on one processor and not on the next.
    table = table.astype(dict.fromkeys(table.columns[table.columns.str.match(OF_INFERENCE)], float))
    loose = table.columns.str.match(UNPINNED)
    return {
        n: None if skip else fingerprint(table[n]) for n, skip in zip(table, loose, strict=True)
    }


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    with working_in(tmp_path_factory.mktemp("golden")):
        run_study(every_kind())
        tables = {
            f"{path.parent.name}/{path.name}": described(path)
            for path in sorted(Path("results").rglob("*.tsv"))
            if path.name != "curve.tsv"
        }
    if os.environ.get("SIMREADER_REWRITE_GOLDEN"):
        lines = (f"{json.dumps(name)}: {json.dumps(each)}" for name, each in tables.items())
        GOLDEN.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    return tables


def test_the_tables_and_the_scores_hashes_are_the_same(found):
    assert list(found) == list(json.loads(GOLDEN.read_text()))


@pytest.mark.parametrize("name", json.loads(GOLDEN.read_text()))
def test_golden_table(found, name):
    golden = json.loads(GOLDEN.read_text())[name]
    assert list(found[name]) == list(golden)
    for column, values in golden.items():
        if isinstance(values, list):
            assert found[name][column][0] == values[0], column
            share = 2e-2 if re.match(OF_INFERENCE, column) else 2e-3
            room = 1e-5 + share * max(values[1:2], default=0)
            assert found[name][column][1:] == pytest.approx(values[1:], abs=room), column
        else:
            assert found[name][column] == values, column

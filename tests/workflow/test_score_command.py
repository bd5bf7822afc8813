"""`simreader score`, against neural-complexity's numbers and on awkward text."""

import io
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd

from support.helpers import simreader


def run_score(*arguments):
    output = simreader("score", *arguments, stderr=subprocess.PIPE).stdout
    return pd.read_csv(io.StringIO(output), sep="\t", keep_default_na=False)


def test_score_matches_neural_complexity(shared):
    folder = shared / "reference/lstm"
    expected = pd.read_csv(folder / "expected.tsv", sep="\t", keep_default_na=False)
    simreader("import-model", folder / "weights.safetensors", folder / "vocab.txt", "model")
    stored = Path("model/weights.safetensors").read_bytes()
    plain = run_score("model", folder / "sentences.txt", "--pretokenized")
    assert plain.iloc[:, :4].equals(expected.iloc[:, :4])
    measures = ["surprisal", "entropy"]
    np.testing.assert_allclose(plain[measures], expected[measures], atol=1e-3)
    for column, options in {"adapted": [], "adapted_carry": ["--carry-gradients"]}.items():
        adapted = run_score("model", folder / "sentences.txt", "--adapt", "2", *options)
        np.testing.assert_allclose(adapted.surprisal, expected[column], atol=1e-3)
    assert Path("model/weights.safetensors").read_bytes() == stored


def test_score_prints_a_row_for_each_word_as_typed(tiny_model):
    Path("text").write_bytes('The  KING\tnull " sold,\r\n\r\nNA =1+1\r\n'.encode("utf-8-sig"))
    table = run_score(tiny_model, "text")
    columns = "sentence position word unknown surprisal entropy entropy_reduction"
    assert list(table) == columns.split()
    assert list(table.word) == ["The", "KING", "null", '"', "sold,", "NA", "=1+1"]
    assert list(table.sentence) == [1, 1, 1, 1, 1, 2, 2]
    assert list(table.unknown) == [0, 0, 1, 1, 1, 1, 1]

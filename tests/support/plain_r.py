"""Runs R as a user would, without simreader."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import pandas as pd
import pytest

from simreader.core.tables import read_table


def r_table(code, folder="."):
    """The data frame that the code ends with."""
    script = f"write.csv({{{code}}}, 'from-r.csv')"
    done = subprocess.run(["Rscript", "--vanilla", "-e", script], cwd=folder, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return pd.read_csv(Path(folder, "from-r.csv"))


def assert_repeats(script):
    """The exported script and its data, alone in a folder, give the table beside the script."""
    ours, code = read_table(script.with_suffix(".tsv")).dropna(subset="term"), script.read_text()
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(script.with_name(code.split('FILE <- "')[1].partition('"')[0]), folder)
        last = "write.csv(do.call(rbind, Filter(function(x) 'se' %in% names(x), results)), 'r.csv')"
        Path(folder, "fit.R").write_text(f"{code}\n{last}\n")
        done = subprocess.run(["Rscript", "--vanilla", "fit.R"], cwd=folder, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        theirs = pd.read_csv(Path(folder, "r.csv"))
    assert len(ours) and list(theirs.term) == list(ours.term), script
    for column in ("estimate", "se", "ci_low", "ci_high"):
        assert max(abs(theirs[column].to_numpy() - ours[column]) / ours.se) < 0.02, (script, column)
    assert list(theirs.p) == pytest.approx(list(ours.p), abs=0.002), script

"""These helpers run R as a user would, without simreader."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import pandas as pd
import pytest

from simreader.core.tables import read_table

_SAVE_COEFFICIENTS = """
coefficient_tables <- Filter(function(result) 'se' %in% names(result), results)
write.csv(do.call(rbind, coefficient_tables), 'from-r.csv')
"""


def _run_rscript(*arguments, folder):
    """Run R in a folder, and return the table that it writes to `from-r.csv`."""
    process = subprocess.run(["Rscript", "--vanilla", *arguments], cwd=folder, capture_output=True)
    assert process.returncode == 0, process.stderr.decode()
    return pd.read_csv(Path(folder, "from-r.csv"))


def r_table(code, folder="."):
    """Return the data frame that the code ends with."""
    return _run_rscript("-e", f"write.csv({{{code}}}, 'from-r.csv')", folder=folder)


def assert_script_repeats_fit(script):
    """Assert that an exported script and its data, alone in a folder, give the table beside it."""
    table = read_table(script.with_suffix(".tsv")).dropna(subset="term")
    code = script.read_text()
    data_file = code.split('FILE <- "')[1].partition('"')[0]
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(script.with_name(data_file), folder)
        Path(folder, "fit.R").write_text(code + _SAVE_COEFFICIENTS)
        repeated = _run_rscript("fit.R", folder=folder)
    assert len(table) > 0, script
    assert list(repeated.term) == list(table.term), script
    for column in ("estimate", "se", "ci_low", "ci_high"):
        gaps_in_errors = abs(repeated[column].to_numpy() - table[column]) / table.se
        assert max(gaps_in_errors) < 0.02, (script, column)
    assert list(repeated.p) == pytest.approx(list(table.p), abs=0.002), script

"""These helpers run R as a user would, without simreader."""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import pandas as pd
import pytest

from simreader.core.tables import read_table, write_table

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
    data_file = code.split('data <- read_data("')[1].partition('"')[0]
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


def assert_script_repeats_estimates(script):
    """Assert that the script of a table of estimates, with only the columns listed for it, gives it."""
    table = read_table(script.with_suffix(".tsv"))
    columns_by_table = json.loads(script.with_suffix(".json").read_text())["columns"]
    with tempfile.TemporaryDirectory() as folder:
        for path, columns in columns_by_table.items():
            name = Path(path).name
            rows = read_table(script.with_name(name), as_text=True, columns=columns)
            write_table(Path(folder, name), rows)
        Path(folder, "it.R").write_text(script.read_text() + "write.csv(estimates, 'from-r.csv')")
        repeated = _run_rscript("it.R", folder=folder)
    assert list(repeated.question) == list(table.question), script
    # Our search of a large fit is finer than lme4's, so the last digits can differ.
    allowed_gaps = 0.005 * (table.ci_high - table.ci_low).fillna(0) + 1e-8
    for column in ("estimate", "ci_low", "ci_high"):
        assert list(repeated[column].isna()) == list(table[column].isna()), (script, column)
        gaps = abs(repeated[column] - table[column]).fillna(0)
        assert all(gaps <= allowed_gaps), (script, column)
    for column in ("p", "p_adjusted"):
        expected = pytest.approx(list(table[column]), abs=0.002, nan_ok=True)
        assert list(repeated[column]) == expected, (script, column)

"""These helpers make tables of fits from rows, and replace parts of our R code."""

from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from simreader.core.tables import read_table, write_table
from simreader.stats.fits import fit_table
from simreader.stats.r_session import r_interface
from simreader.stats.specs import FitSpec

# The replicated paper's formula, which has no term for models.
PAPERS_FORMULA = (
    "effect ~ architecture * log_size + (architecture + log_size | item) "
    "+ (architecture + log_size | seed)"
)


def fit_rows(rows, formula, **settings):
    """Write the rows as a study's table and fit them. Return the spec and its main table."""
    path = Path("results/study/tables/effects.tsv")
    write_table(path, rows)
    spec = FitSpec(study="study", name="fit", notes=(), data=str(path), formula=formula, **settings)
    fit_table(spec)
    return spec, read_table(spec.table())


def fit_seeds(responses, **settings):
    """Pool the means of each model's responses, which are given under its label and seed.

    Return the spec, and its main table by label.
    """
    rows = [
        {"label": label, "model": f"{label}{seed}", "y": y, "chance": 0.5}
        for (label, seed), values in responses.items()
        for y in values
    ]
    spec, table = fit_rows(
        pd.DataFrame(rows), "y ~ 1", by=("label", "model"), pools_seeds=True, **settings
    )
    return spec, table.set_index("label")


@contextmanager
def replaced_in_r(name, code):
    """Replace a function of our R code for a while, by code that can call it as `original`."""
    r = r_interface()
    original = r.globalenv[name]
    r.globalenv[name] = r.evalr(f"local({{ original <- {name}; {code} }})")
    try:
        yield
    finally:
        r.globalenv[name] = original

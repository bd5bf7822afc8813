"""A saved fit is restored without a search, and gives the numbers of the fit itself."""

from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from simreader.core.tables import read_table, write_table
from simreader.stats.fits import fit_table
from simreader.stats.intervals import cell_intervals
from simreader.stats.optima import read_optima
from simreader.stats.specs import FitSpec
from support.fitting import replaced_in_r
from support.simulated_effects import null_data


def saved_fit(random_term, engine="auto"):
    """Return the spec of a fit that has been made, and its rows."""
    write_table(Path("effects.tsv"), null_data(0, sizes=[0]))
    spec = FitSpec(
        study="study",
        name="it.fit",
        notes=(),
        data="effects.tsv",
        formula=f"effect ~ architecture + {random_term} + (1 | model)",
        engine=engine,
        counts_seeds=True,
    )
    fit_table(spec)
    return spec, read_table(Path("effects.tsv"))


def architecture_means(spec, rows, optima):
    spare = replace(spec, formula="effect ~ 1")
    return cell_intervals(
        rows, ["architecture"], "effect", main=spec, optima=optima, spare=spare
    ).table


@pytest.mark.parametrize(
    ("random_term", "engine"),
    [
        ("(architecture | item)", "lme4"),
        ("(architecture || item)", "lme4"),
        ("(1 | item)", "crossproducts"),
    ],
)
def test_a_saved_fit_gives_the_intervals_of_a_fresh_one(random_term, engine):
    spec, rows = saved_fit(random_term, engine)
    fresh = architecture_means(spec, rows, {})
    with replaced_in_r("fit_any", "function(...) stop('a search was started')"):
        restored = architecture_means(spec, rows, read_optima(spec.optima))
    assert len(fresh) == 2
    pd.testing.assert_frame_equal(restored, fresh, rtol=1e-9)


def test_other_rows_are_fitted_afresh():
    spec, rows = saved_fit("(1 | item)")
    fewer = rows[rows["item"] != "0"]
    with_optima = architecture_means(spec, fewer, read_optima(spec.optima))
    pd.testing.assert_frame_equal(with_optima, architecture_means(spec, fewer, {}))

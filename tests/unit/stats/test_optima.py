"""A saved fit is restored without a search, and gives the numbers of the fit itself."""

from pathlib import Path

import pytest

from simreader.core import SimreaderError
from simreader.core.tables import read_table, write_table
from simreader.stats.estimands import Estimand
from simreader.stats.fits import fit_table
from simreader.stats.saved_fits import SavedFits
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


def architecture_means(fits):
    (means,) = fits.estimate([Estimand(by=("architecture",))])
    return means[["architecture", "estimate", "se", "df", "ci_low", "ci_high"]]


@pytest.mark.parametrize(
    ("random_term", "engine"),
    [
        ("(architecture | item)", "lme4"),
        ("(architecture || item)", "lme4"),
        ("(1 | item)", "crossproducts"),
    ],
)
def test_a_saved_fit_gives_the_intervals_of_its_own_table(random_term, engine):
    spec, rows = saved_fit(random_term, engine)
    with replaced_in_r("fit_any", "function(...) stop('a search was started')"):
        means = architecture_means(SavedFits.read(spec, rows))
    assert len(means) == 2
    # Under treatment coding, the first level's mean is the intercept.
    intercept = read_table(spec.table()).iloc[0]
    for column in ("estimate", "se", "df", "ci_low", "ci_high"):
        assert means[column][0] == pytest.approx(intercept[column], rel=1e-6)


def test_an_optimum_is_not_used_for_other_rows():
    spec, rows = saved_fit("(1 | item)")
    fewer = rows[rows["item"] != "0"]
    with pytest.raises(SimreaderError, match="has no fit of these rows"):
        architecture_means(SavedFits.read(spec, fewer))

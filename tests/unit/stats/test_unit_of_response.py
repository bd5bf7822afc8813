"""A mixed model's tests do not depend on the unit of its response."""

import numpy as np
import pandas as pd
import pytest

from simreader.stats.lme4 import fit_model


@pytest.mark.parametrize("unit", [1e-9, 1e-5, 1e7])
def test_a_tiny_or_huge_response_gets_the_tests_of_an_ordinary_one(unit):
    random = np.random.default_rng(1)
    rows = pd.MultiIndex.from_product([range(20), range(4)], names=["item", "sample"]).to_frame()
    by_item = random.normal(0.5, 1, 20)[rows["item"]]
    by_sample = random.normal(0, 1, 4)[rows["sample"]]
    rows = rows.reset_index(drop=True).assign(y=by_item + by_sample + random.normal(0, 1, 80))
    formula = "y ~ 1 + (1 | item) + (1 | sample)"

    ordinary = fit_model(formula, rows).terms.iloc[0]
    fitted = fit_model(formula, rows.assign(y=rows.y * unit))
    assert fitted.converged
    assert fitted.message == ""
    (term,) = fitted.terms.itertuples()
    assert [term.df, term.p, term.ci_low / unit] == pytest.approx(
        [ordinary.df, ordinary.p, ordinary.ci_low], rel=2e-3
    )

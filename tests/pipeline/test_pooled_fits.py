"""Fits that are pooled over seeds agree with numbers worked out by hand, and with their R script."""

import math

import numpy as np
import pytest

from simreader.core.tables import read_table
from support.fitting import fit_seeds
from support.plain_r import assert_script_repeats_fit


def test_the_interval_holds_the_items_variance_and_the_seeds():
    items = np.array([-1.5, -0.5, 0.5, 1.5]) + 0.25
    spec, table = fit_seeds(
        {("a", 1): items + 1, ("a", 2): items + 2, ("a", 3): items + 6, ("b", 1): items}
    )
    within = 5 / 3 / 4
    between = 7 / 3
    critical = (within * 3.182446 + between * 4.302653) / (within + between)
    row = table.loc["a"]
    assert (row.estimate, row.se, row.seeds) == pytest.approx((3.25, (within + between) ** 0.5, 3))
    assert row.ci_high - row.estimate == pytest.approx(critical * row.se)
    assert "model" not in table
    assert math.isnan(row.log_likelihood)
    assert (table.df["b"], table.seeds["b"]) == (3, 1)
    assert list(read_table(spec.table("by-model")).estimate) == [1.25, 2.25, 6.25, 0.25]
    assert_script_repeats_fit(spec.script)

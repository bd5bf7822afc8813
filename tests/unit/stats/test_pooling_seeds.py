"""A group's estimate over its seeds, against numbers that are worked out by hand or by plain R."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from simreader.core.tables import read_table, write_table
from simreader.stats.fits import fit_table
from simreader.stats.lme4 import t_quantile
from simreader.stats.pooling import degrees_of_freedom
from simreader.stats.specs import FitSpec
from support.plain_r import assert_repeats

POOLED = FitSpec(
    study="s",
    name="x.fit",
    notes=(),
    data="results/s/tables/x.effects.tsv",
    formula="y ~ 1",
    by=("label", "model"),
    where=(),
    reference=(),
    reml=True,
    place="",
    pools_seeds=True,
)


def fitted(values, spec=POOLED):
    """`values` holds each model's responses, under its label and seed."""
    rows = [
        {"label": label, "model": f"{label}{seed}", "y": y, "chance": 0.5}
        for (label, seed), responses in values.items()
        for y in responses
    ]
    write_table(Path(spec.data), pd.DataFrame(rows))
    fit_table(spec)
    return read_table(spec.table()).set_index("label")


def test_the_interval_holds_the_items_variance_and_the_seeds():
    items = np.array([-1.5, -0.5, 0.5, 1.5]) + 0.25
    table = fitted({("a", 1): items + 1, ("a", 2): items + 2, ("a", 3): items + 6, ("b", 1): items})
    within, between = 5 / 3 / 4, 7 / 3
    critical = (within * 3.182446 + between * 4.302653) / (within + between)
    row = table.loc["a"]
    assert (row.estimate, row.se, row.seeds) == pytest.approx((3.25, (within + between) ** 0.5, 3))
    assert row.ci_high - row.estimate == pytest.approx(critical * row.se)
    assert "model" not in table and math.isnan(row.log_likelihood)
    assert (table.df["b"], table.seeds["b"]) == (3, 1)
    assert list(read_table(POOLED.table("by-model")).estimate) == [1.25, 2.25, 6.25, 0.25]
    assert_repeats(POOLED.script)


def test_a_seed_that_cannot_be_fitted_leaves_its_group_without_a_sound_estimate():
    row = fitted({("a", 1): [1, 2, 4], ("a", 2): [2, 3, 7], ("a", 3): [math.nan] * 3}).loc["a"]
    assert not row.converged and "only 2 of 3 seeds" in row.message


def test_shares_that_are_all_1_keep_their_exact_interval():
    row = fitted({("a", n): [1] * 10 for n in (1, 2, 3)}, replace(POOLED, chance="chance")).loc["a"]
    assert (row.estimate, row.ci_low, row.ci_high) == pytest.approx((1, 0.025 ** (1 / 10), 1))
    assert row.p < 0.05


@pytest.mark.parametrize("share_of_seeds", [0.5, 0.85, 0.99])
def test_three_seeds_keep_the_error_rate_where_satterthwaite_would_not(share_of_seeds):
    random, runs = np.random.default_rng(0), 20_000
    seeds = share_of_seeds * random.chisquare(2, runs) / 2
    items = (1 - share_of_seeds) * random.chisquare(23, runs) / 23
    grid = np.linspace(0, 1, 21)
    critical = [t_quantile(0.975, degrees_of_freedom([(1 - s, 23), (s, 2)])) for s in grid]
    limits = np.interp(seeds / (seeds + items), grid, critical) * np.sqrt(seeds + items)
    assert 0.02 < np.mean(abs(random.normal(size=runs)) > limits) < 0.055

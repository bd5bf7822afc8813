"""A group's estimate over its seeds stays honest when seeds are few, fail or all agree."""

import math

import numpy as np
import pytest

from simreader.stats.pooling import degrees_of_freedom
from simreader.stats.r_session import t_quantile
from support.fitting import fit_seeds


def test_a_seed_that_cannot_be_fitted_leaves_its_group_without_a_sound_estimate():
    _, table = fit_seeds({("a", 1): [1, 2, 4], ("a", 2): [2, 3, 7], ("a", 3): [math.nan] * 3})
    row = table.loc["a"]
    assert not row.converged
    assert "only 2 of 3 seeds" in row.message


def test_shares_that_are_all_1_keep_their_exact_interval():
    _, table = fit_seeds({("a", seed): [1] * 10 for seed in (1, 2, 3)}, chance="chance")
    row = table.loc["a"]
    assert (row.estimate, row.ci_low, row.ci_high) == pytest.approx((1, 0.025 ** (1 / 10), 1))
    assert row.p < 0.05


@pytest.mark.parametrize("share_of_seeds", [0.5, 0.85, 0.99])
def test_three_seeds_keep_the_error_rate_where_satterthwaite_would_not(share_of_seeds):
    random = np.random.default_rng(0)
    runs = 20_000
    through_seeds = share_of_seeds * random.chisquare(2, runs) / 2
    through_items = (1 - share_of_seeds) * random.chisquare(23, runs) / 23
    variance = through_seeds + through_items
    shares = np.linspace(0, 1, 21)
    critical_t = [
        t_quantile(0.975, degrees_of_freedom([(1 - share, 23), (share, 2)])) for share in shares
    ]
    limits = np.interp(through_seeds / variance, shares, critical_t) * np.sqrt(variance)
    assert 0.02 < np.mean(abs(random.normal(size=runs)) > limits) < 0.055

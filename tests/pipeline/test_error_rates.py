"""The default formula of a contrast seldom finds an effect in studies that have none."""

import numpy as np

from simreader.experiments.contrast.formula import default_formula
from simreader.stats.lme4 import fit_model
from support.fitting import PAPERS_FORMULA
from support.simulated_effects import null_data


def false_alarm_rates(formula, runs):
    """Return the share of null studies in which each term is significant."""
    fits = [fit_model(formula, null_data(seed)) for seed in range(runs)]
    return np.mean([fit.terms.p < 0.05 for fit in fits], axis=0)


def test_the_default_formula_keeps_its_error_rate_and_the_papers_does_not():
    # At a true rate of 5%, more than 13 of 100 has a chance under 0.001.
    assert false_alarm_rates(default_formula(null_data(0)), 100).max() <= 0.13
    assert false_alarm_rates(PAPERS_FORMULA, 25)[-1] > 0.2

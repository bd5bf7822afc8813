"""Which fits can be the basis for power, and how simulated studies are counted."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest

from simreader.core import SimreaderError
from simreader.runner.power import conclusion
from simreader.stats.lme4 import Fitted
from simreader.stats.power import simulation
from simreader.stats.power.simulation import Power, simulate_power
from support.power_studies import INTERCEPTS, basis_of, invent_study


def small_study(seeds=3, items=12, architectures=("srn", "lstm")):
    return invent_study(seeds, items, np.random.default_rng(0), architectures)


def test_the_group_the_reference_and_missing_values_are_the_studys():
    rows = pd.concat(
        small_study().assign(corpus=corpus, size=size) for corpus, size in product("ab", (8, 16))
    )
    rows["effect"] += np.where(rows.corpus == "b", 5, 0)
    rows["effect"] += np.where(rows["size"] == 8, 1 + rows.index % 2, 0)
    rows.iloc[-3:, rows.columns.get_loc("effect")] = np.nan
    population, warnings = basis_of(
        rows,
        "effect ~ architecture + factor(size) + (1 | item) + (1 | model)",
        term="architecturesrn",
        group={"corpus": "B"},
        by=("corpus",),
        reference=(("architecture", "LSTM"), ("size", "16")),
    )
    assert population.fixed["(Intercept)"] == pytest.approx(5, abs=0.7)
    assert population.fixed["factor(size)8"] == pytest.approx(1.5, abs=0.1)
    assert "3 rows lack a value" in " ".join(warnings)
    for group in {}, {"corpus": "c"}:
        with pytest.raises(SimreaderError, match='groups:\n  --group "corpus=a"\n  --group'):
            basis_of(rows, INTERCEPTS, group=group, by=("corpus",))


def test_a_level_called_none_is_not_taken_for_the_reference():
    rows = small_study(architectures=("srn", "none"))
    formula = "effect ~ architecture + (1 | item) + (1 | model)"
    population, _ = basis_of(rows, formula, term="architecturenone")
    assert list(population.fixed.index) == ["(Intercept)", "architecturenone"]


@pytest.mark.parametrize(
    ("rows", "formula", "reason"),
    [
        (small_study(seeds=1, architectures=("a", "b", "c")), INTERCEPTS, "one seed each"),
        (small_study(), "effect ~ 1 + (1 | item) + (1 | seed)", "no random term for models"),
        (small_study(), "effect ~ 1 + (1 | model)", "no random term for items"),
        (small_study(), "effect ~ seed + (1 | item) + (1 | model)", "`seed` is a predictor"),
        (
            small_study(),
            "effect ~ 0 + architecture + (1 | item) + (1 | model)",
            "no term '.Intercept.'",
        ),
        (small_study().assign(effect=1.0), INTERCEPTS, "The fit failed"),
        (small_study().drop(columns="item"), "effect ~ 1", "no column `item`"),
        (small_study().eval("effect = 1 * (effect > 0)"), INTERCEPTS, "0 or 1"),
    ],
)
def test_a_fit_that_cannot_tell_is_refused(rows, formula, reason):
    with pytest.raises(SimreaderError, match=reason):
        basis_of(rows, formula)


def test_a_weak_basis_is_warned_of():
    rows = small_study()
    _, warnings = basis_of(rows, INTERCEPTS)
    assert "models rests on 4 degrees" in warnings[0]

    rows["effect"] -= rows.groupby("model").effect.transform("mean")
    _, (at_zero, singular) = basis_of(rows, INTERCEPTS)
    assert "between models at 0" in at_zero
    assert "singular" in singular

    population, (alone,) = basis_of(
        small_study(seeds=1, items=20, architectures=("srn",)), "effect ~ 1"
    )
    assert "one model" in alone
    power = simulate_power(
        population, term="(Intercept)", effect=-5, seeds=1, items=10, simulations=3, random_seed=1
    )
    assert power.detected == 3


def test_failed_refits_and_wrong_signs_are_misses(monkeypatch):
    population, _ = basis_of(small_study(), INTERCEPTS)
    terms = pd.DataFrame({"term": ["(Intercept)"], "estimate": 1.0, "p": 0.001})
    good = Fitted("", terms, converged=True, singular=True)
    wrong = replace(good, terms=terms.assign(estimate=-1.0), singular=False)
    fits = iter([Fitted("error"), replace(good, converged=False), wrong, good])
    monkeypatch.setattr(simulation, "fit_model", lambda *_, **__: next(fits))
    power = simulate_power(
        population, term="(Intercept)", effect=1, seeds=2, items=5, simulations=4, random_seed=1
    )
    assert power == Power(seeds=2, items=5, simulations=4, detected=1, failed=2, singular=1)


def test_the_interval_and_the_smallest_design():
    powers = [
        Power(seeds=seeds, items=items, simulations=100, detected=detected, failed=0, singular=0)
        for seeds, items, detected in ((2, 20, 79), (2, 80, 95), (4, 20, 81))
    ]
    # These limits are from prop.test(81, 100, correct = FALSE).
    assert powers[2].interval == pytest.approx((0.7222, 0.8749), abs=1e-4)
    assert "4 seed(s) and 20 items. Its interval reaches below" in conclusion(powers, 1)
    assert conclusion(powers[:2], 1).endswith("2 seed(s) and 80 items.")
    assert conclusion(powers[:1], 1).startswith("None")

"""Factors' levels are found in a lab's names, and a design gets the slopes that it supports."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from simreader.core.errors import SimreaderError
from simreader.experiments.contrast.factors.cells import levels_of_rows
from simreader.experiments.contrast.factors.item_effects import item_effects
from simreader.experiments.contrast.factors.means import condition_means
from simreader.experiments.contrast.factors.schema import factor_specs
from simreader.stats.formula import Formula
from simreader.stats.random_effects import simpler_formula, with_random_effects


def levels_of(conditions, **factors):
    specs = factor_specs({name: dict.fromkeys(levels) for name, levels in factors.items()})
    return levels_of_rows(pd.DataFrame({"condition": conditions}), specs, "it.csv")


@pytest.mark.parametrize("pattern", ["{}_{}", "{}{}", "{1}-{0}", "exp1.{}.{}", "{} x {}"])
@pytest.mark.parametrize("first", [["amb", "unamb"], ["cognate", "non-cognate"], ["1", "11"]])
def test_levels_are_found_in_any_usual_name(pattern, first):
    cells = list(product(first, ["Long", "Short"]))
    conditions = [pattern.format(*cell).casefold() for cell in cells]
    levels = levels_of([*conditions, "filler"], a=first, b=["Long", "Short"])
    assert list(levels.dropna().itertuples(index=False, name=None)) == cells


def test_factors_with_the_same_levels_go_by_their_order():
    cells = list(product(["match", "mismatch"], repeat=2))
    levels = levels_of(
        ["_".join(cell) for cell in cells], a=["match", "mismatch"], b=["match", "mismatch"]
    )
    assert list(levels.itertuples(index=False, name=None)) == cells


def test_practice_is_never_taken_for_a_condition():
    with pytest.raises(SimreaderError, match="'amb' and 'practice_amb' are both amb"):
        levels_of(["amb", "unamb", "practice_amb"], a=["amb", "unamb"])


def test_a_factor_that_varies_between_items_gets_welchs_standard_error():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(product(range(12), ["amb", "unamb"]), columns=["item", "ambiguity"])
    rows["kind"] = np.where(rows["item"] < 5, "nps", "npz")
    rows = rows.assign(label="m", model="m", region="1", surprisal=random.normal(5, 2, len(rows)))
    factors = factor_specs(
        {"ambiguity": dict.fromkeys(["amb", "unamb"]), "kind": dict.fromkeys(["nps", "npz"])}
    )
    effects = item_effects(rows, "surprisal", factors).set_index("effect_of").effect
    within = rows.pivot(index=["kind", "item"], columns="ambiguity", values="surprisal") @ [1, -1]
    interaction = effects["ambiguity (amb - unamb) x kind (nps - npz)"]
    assert interaction.mean() == pytest.approx(within["nps"].mean() - within["npz"].mean())
    assert interaction.sem() == pytest.approx(np.hypot(within["nps"].sem(), within["npz"].sem()))
    np.testing.assert_allclose(
        sorted(effects["ambiguity (amb - unamb) at kind nps"]), sorted(within["nps"])
    )


def test_conditions_with_the_same_scores_have_no_effect_at_all():
    rows = pd.DataFrame(product(range(20), "ab", "xy"), columns=["item", "first", "second"])
    scores = np.random.default_rng(0).normal(7, 2, (20, 2))[rows["item"], (rows.second == "x") * 1]
    rows = rows.assign(label="m", model="m", region="1", surprisal=scores)
    factors = factor_specs({"first": dict.fromkeys("ab"), "second": dict.fromkeys("xy")})
    effects = item_effects(rows, "surprisal", factors).set_index("effect_of").effect
    assert set(effects["first (a - b)"]) == {0} and effects["second (x - y)"].all()


def latin_square(items=8):
    rows = pd.DataFrame(product(range(16), range(items)), columns=["reader", "item"])
    cell = (rows.reader + rows["item"]) % 4
    return rows.assign(
        y=1.0, a=cell // 2, b=cell % 2, g=rows.reader // 8, kind=rows["item"] // 4, one=1
    )


@pytest.mark.parametrize(
    ("fixed", "items", "expected"),
    [
        ("a * b * g", 8, "a * b * g + diag(a * b | reader) + diag(a * b * g | item)"),
        ("a * kind", 8, "a * kind + diag(a * kind | reader) + diag(a | item)"),
        ("a * b * one", 4, "a * b + diag(a + b | reader) + diag(a * b | item)"),
        ("g", 1, "g"),
    ],
)
def test_only_what_varies_within_a_unit_gets_its_slope(fixed, items, expected):
    formula = with_random_effects(f"y ~ {fixed}", latin_square(items), ["reader", "item"])
    assert formula == f"y ~ {expected}"


def test_slopes_go_from_the_highest_order_down_and_by_items_first():
    formula = Formula("y ~ a * b * g + diag(a * b | reader) + diag(a * b * g | item)")
    steps = []
    while formula := simpler_formula(formula):
        steps.append(formula.text.removeprefix("y ~ a * b * g + "))
    assert steps == [
        "diag(a * b | reader) + diag(a + b + g + a:b + a:g + b:g | item)",
        "diag(a * b | reader) + diag(a + b + g | item)",
        "diag(a + b | reader) + diag(a + b + g | item)",
        "diag(a + b | reader) + (1 | item)",
        "(1 | reader) + (1 | item)",
    ]


def margins_of(times):
    rows = times.rename_axis(index="reader", columns="condition").stack().rename("rt").reset_index()
    means = condition_means(rows.assign(region=1), "rt", unit="reader", by=["region"], factors=())
    return (means.ci_high - means["mean"]).to_numpy()


def test_readers_with_fewer_cells_do_not_narrow_the_intervals():
    random = np.random.default_rng(0)
    times = pd.DataFrame(random.normal(0, 10, (2000, 4)) + random.normal(400, 80, (2000, 1)))
    times.iloc[1:1000, :2] = times.iloc[1000:, 2:] = np.nan
    np.testing.assert_allclose(margins_of(times), 1.96 * 10 / np.sqrt(1000), rtol=0.06)


def test_one_reader_in_two_cells_leaves_a_design_between_readers_its_intervals():
    times = pd.DataFrame(np.random.default_rng(0).normal(400, 80, (19, 2)))
    times.iloc[:9, 0] = times.iloc[10:, 1] = np.nan
    np.testing.assert_allclose(margins_of(times), 2.262157 * times.sem(), rtol=1e-6)

import re
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

from simreader.core import SimreaderError
from simreader.core.tables import read_table, write_table
from simreader.runner.power import conclusion, power
from simreader.stats.fits import fit_table
from simreader.stats.lme4 import Fitted, fit_model, start_r
from simreader.stats.power import simulation
from simreader.stats.power.basis import read_basis
from simreader.stats.power.simulation import RESPONSE, Power, draw_study, simulate_power
from simreader.stats.specs import FitSpec
from support.helpers import run_study, tiny_study, write_study

PLAIN = "effect ~ 1 + (1 | item) + (1 | model)"
SLOPES = "effect ~ architecture + (architecture | item) + (1 | model)"
MODEL, ITEM, SLOPE, CORRELATION, RESIDUAL = 0.3, 0.5, 0.4, -0.6, 0.4


def invented(seeds, items, random, architectures=("srn",), mean=0.0, difference=0.0, exact=False):
    """A study from the known truth, by no code of the product's.

    With `exact`, its items and models vary just as much as the population's, so that an estimate
    of power from it has no error but that of the simulation.
    """

    def normal(count, width):
        values = random.normal(size=(count, width))
        if exact:
            values = np.linalg.qr(values - values.mean(axis=0))[0] * np.sqrt(count - 1)
        return values.T

    (first, second), of_model = normal(items, 2), MODEL * normal(seeds, len(architectures))
    slope = difference + SLOPE * (CORRELATION * first + np.sqrt(1 - CORRELATION**2) * second)
    a, s, i = np.array(list(product(range(len(architectures)), range(seeds), range(items)))).T
    effect = random.normal(mean + of_model[a, s] + ITEM * first[i] + a * slope[i], RESIDUAL)
    names = np.array(architectures)[a]
    rows = pd.DataFrame({"label": names, "architecture": names, "seed": s, "item": i}).astype(str)
    return rows.assign(model=rows.label + rows.seed, effect=effect)


def basis(rows, formula, term="(Intercept)", group=(), **fields):
    write_table(Path("effects.tsv"), rows)
    spec = FitSpec(study="study", name="it.fit", notes=(), data="effects.tsv", formula=formula)
    spec = replace(spec, **fields)
    fit_table(spec)
    return read_basis(spec, dict(group), term)


def small(seeds=3, items=12, architectures=("srn", "lstm")):
    return invented(seeds, items, np.random.default_rng(0), architectures)


def test_a_planted_effect_is_found_as_often_as_by_analysis_of_variance_and_none_seldom():
    random, (seeds, items, effect) = np.random.default_rng(0), (5, 12, 0.5)
    population, warnings = basis(invented(30, 40, random, exact=True), PLAIN)
    assert not warnings
    # In a balanced design, Satterthwaite's test has a closed form in the mean squares.
    shapes = {MODEL: (seeds, 1), ITEM: (1, items), RESIDUAL: (seeds, items)}
    y = effect + sum(random.normal(0, sd, (4000, *shape)) for sd, shape in shapes.items())
    by_model, by_item = y.mean(2, keepdims=True), y.mean(1, keepdims=True)
    df = np.array([[seeds - 1], [items - 1], [(seeds - 1) * (items - 1)]])
    parts = by_model + 0 * y, by_item + 0 * y, y - by_model - by_item
    squares = np.array([each.var(axis=(1, 2)) for each in parts]) / df
    variance = squares[0] + squares[1] - squares[2]
    start_r()
    from rpy2.rinterface import FloatSexpVector, evalr

    limit = evalr("qt")(0.975, FloatSexpVector(variance**2 / (squares**2 / df).sum(axis=0)))
    seen = np.mean(y.mean(axis=(1, 2)) / np.sqrt(variance.clip(1e-9)) > list(limit))
    assert 0.4 < seen < 0.7
    planted, null = (
        simulate_power(population, "(Intercept)", each, seeds, items, 100, 1)
        for each in (effect, 0)
    )
    assert abs(planted.share - seen) < 0.1
    assert 0.01 <= null.share <= 0.1


@pytest.mark.slow
@pytest.mark.parametrize(("effect", "seeds", "items"), [(0.6, 4, 20), (0.6, 8, 30), (0, 4, 20)])
def test_power_is_the_rate_in_repeated_studies(effect, seeds, items):
    random, both, term = np.random.default_rng(1), ("srn", "lstm"), "architecturelstm"
    population, _ = basis(invented(30, 60, random, both, exact=True), SLOPES, term)
    estimate = simulate_power(population, term, effect, seeds, items, 500, 1)
    found = []
    for _ in range(500):
        rows = invented(seeds, items, random, both, difference=effect)
        fitted = fit_model(SLOPES, rows.astype({"architecture": pd.CategoricalDtype(both)}))
        found.append(fitted.converged and fitted.terms.p[1] < 0.05)
    print(f"estimated {estimate}, seen {np.mean(found):.1%}")
    assert abs(estimate.share - np.mean(found)) < 0.1
    assert effect or 0.025 < estimate.share < 0.08


def test_new_items_and_models_vary_as_the_fit_says():
    """The study has more models than items and the new one fewer, which reorders lme4's terms."""
    random, term = np.random.default_rng(0), "architecturelstm"
    rows = invented(20, 30, random, ("srn", "lstm"), mean=2, difference=1, exact=True)
    population, _ = basis(rows, SLOPES, term)
    study = draw_study(population, population.fixed, 300, 700, random)
    assert study.groupby("seed").model.nunique().eq(2).all()
    cells = study.groupby(["item", "architecture"])[RESPONSE].mean().unstack()
    slope = cells.lstm - cells.srn
    models = study[study.architecture == "srn"].groupby("model", observed=True)[RESPONSE].mean()
    seen = cells.srn.mean(), slope.mean(), cells.srn.std(), slope.std(), models.std()
    assert seen == pytest.approx((2, 1, ITEM, SLOPE, MODEL), abs=0.06)
    assert slope.corr(cells.srn) == pytest.approx(CORRELATION, abs=0.1)


def test_the_group_the_reference_and_missing_values_are_the_studys():
    rows = pd.concat([small().assign(corpus=c, size=s) for c, s in product("ab", (8, 16))])
    rows["effect"] += np.where(rows.corpus == "b", 5, 0) + (rows["size"] == 8) * (
        1 + rows.index % 2
    )
    rows.iloc[-3:, rows.columns.get_loc("effect")] = np.nan
    formula = "effect ~ architecture + factor(size) + (1 | item) + (1 | model)"
    fields = {"by": ("corpus",), "reference": (("architecture", "LSTM"), ("size", "16"))}
    population, warnings = basis(rows, formula, "architecturesrn", {"corpus": "B"}, **fields)
    assert population.fixed["(Intercept)"] == pytest.approx(5, abs=0.7)
    assert population.fixed["factor(size)8"] == pytest.approx(1.5, abs=0.1)
    assert "3 rows lack a value" in " ".join(warnings)
    for group in {}, {"corpus": "c"}:
        with pytest.raises(SimreaderError, match='groups:\n  --group "corpus=a"\n  --group'):
            basis(rows, PLAIN, group=group, by=("corpus",))


@pytest.mark.parametrize(
    ("rows", "formula", "reason"),
    [
        (small(seeds=1, architectures=("a", "b", "c")), PLAIN, "one seed each"),
        (small(), "effect ~ 1 + (1 | item) + (1 | seed)", "no random term for models"),
        (small(), "effect ~ 1 + (1 | model)", "no random term for items"),
        (small(), "effect ~ seed + (1 | item) + (1 | model)", "`seed` is a predictor"),
        (small(), "effect ~ 0 + architecture + (1 | item) + (1 | model)", "no term '.Intercept.'"),
        (small().assign(effect=1.0), PLAIN, "The fit failed"),
        (small().drop(columns="item"), "effect ~ 1", "no column `item`"),
        (small().eval("effect = 1 * (effect > 0)"), PLAIN, "0 or 1"),
    ],
)
def test_a_fit_that_cannot_tell_is_refused(rows, formula, reason):
    with pytest.raises(SimreaderError, match=reason):
        basis(rows, formula)


def test_a_weak_basis_is_warned_of():
    rows = small()
    assert "models rests on 4 degrees" in basis(rows, PLAIN)[1][0]
    rows["effect"] -= rows.groupby("model").effect.transform("mean")
    at_zero, singular = basis(rows, PLAIN)[1]
    assert "between models at 0" in at_zero
    assert "singular" in singular
    population, (alone,) = basis(small(1, 20, ("srn",)), "effect ~ 1")
    assert "one model" in alone
    assert simulate_power(population, "(Intercept)", -5, 1, 10, 3, 1).found == 3


def test_failed_refits_and_wrong_signs_are_misses(monkeypatch):
    population, _ = basis(small(), PLAIN)
    terms = pd.DataFrame({"term": ["(Intercept)"], "estimate": 1.0, "p": 0.001})
    good = Fitted("", terms, converged=True, singular=True)
    wrong = replace(good, terms=terms.assign(estimate=-1.0), singular=False)
    fits = iter([Fitted("error"), replace(good, converged=False), wrong, good])
    monkeypatch.setattr(simulation, "fit_model", lambda *_, **__: next(fits))
    assert simulate_power(population, "(Intercept)", 1, 2, 5, 4, 1) == Power(2, 5, 4, 1, 2, 1)


def test_the_interval_and_the_smallest_design():
    rows = [Power(*design, 100, n, 0, 0) for *design, n in ((2, 20, 79), (2, 80, 95), (4, 20, 81))]
    # From prop.test(81, 100, correct = FALSE)
    assert rows[2].interval == pytest.approx((0.7222, 0.8749), abs=1e-4)
    assert "4 seed(s) and 20 items. Its interval reaches below" in conclusion(rows, 1)
    assert conclusion(rows[:2], 1).endswith("2 seed(s) and 80 items.")
    assert conclusion(rows[:1], 1).startswith("None")


def command(line):
    app = typer.Typer()
    app.command()(power)
    return CliRunner().invoke(app, line.split(), catch_exceptions=False).output


def test_the_command_on_a_finished_study_and_on_bad_input():
    study = tiny_study()
    study["models"]["grid"] |= {"architecture": "srn", "seed": [1, 2]}
    write_study(study)
    asked = "cognates --term (Intercept) --effect 50 --simulations 2"
    with pytest.raises(SimreaderError, match="missing or out of date"):
        command(asked)
    run_study(study, "download", "text", "corpus", "train", "score", "effects", "fit")
    output = command(f"{asked} --seeds 4,3 --items 10")
    assert re.findall(r"^ +(\d+) +10 +100% +34% to 100%", output, re.MULTILINE) == ["3", "4"]
    assert "has 3 seed(s) and 10 items" in output
    assert "Warning: The variation between models" in output or "between models at 0" in output
    for more, reason in {
        "--seeds 1": "at least 2 seeds",
        "--items 5,x": "whole numbers",
        "--items 99999999": "rows",
        "--effect nan": "a number",
        "--group both": "like corpus=balanced",
        "--group corpos=both": "Did you mean 'corpus'",
        "--term intercept": r"Did you mean '\(Intercept\)'",
    }.items():
        with pytest.raises(SimreaderError, match=reason):
            command(f"{asked} {more}")
    with pytest.raises(SimreaderError, match=r"Did you mean 'cognates\.fit'"):
        command(asked.replace("cognates", "cognate"))
    path = Path("results/tiny/tables/cognates.effects.tsv")
    write_table(path, read_table(path).eval("effect = 2 * effect"))
    with pytest.raises(SimreaderError, match="out of date"):
        command(asked)


def test_peoples_times_are_refused():
    times = {
        "type": "reading_times",
        "models": "grid",
        "text": "demo-stories",
        "times": "demo-times",
    }
    write_study(tiny_study(experiments={"stories": times}))
    with pytest.raises(SimreaderError, match="readers and words"):
        command("stories --term surprisal --effect 1")

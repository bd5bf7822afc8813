"""Simulated power agrees with that of repeated studies, and `simreader power` reports it."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from simreader.cli.app import app
from simreader.core import SimreaderError
from simreader.core.tables import read_table, write_table
from simreader.stats.lme4 import fit_model
from simreader.stats.power.simulation import RESPONSE, draw_study, simulate_power
from simreader.stats.r_session import t_quantile
from support.helpers import run_study, tiny_study, write_study
from support.power_studies import (
    CORRELATION,
    INTERCEPTS,
    ITEM_SD,
    MODEL_SD,
    RESIDUAL_SD,
    SLOPE_SD,
    SLOPES,
    basis_of,
    invent_study,
)

ARCHITECTURES = ("srn", "lstm")
DIFFERENCE = "architecturelstm"


def power_by_analysis_of_variance(effect, seeds, items, random):
    """In a balanced design, Satterthwaite's test has a closed form in the mean squares."""
    shapes = {MODEL_SD: (seeds, 1), ITEM_SD: (1, items), RESIDUAL_SD: (seeds, items)}
    y = effect + sum(random.normal(0, sd, (4000, *shape)) for sd, shape in shapes.items())
    by_model = np.broadcast_to(y.mean(axis=2, keepdims=True), y.shape)
    by_item = np.broadcast_to(y.mean(axis=1, keepdims=True), y.shape)
    parts = [by_model, by_item, y - by_model - by_item]
    df = np.array([[seeds - 1], [items - 1], [(seeds - 1) * (items - 1)]])
    squares = np.array([part.var(axis=(1, 2)) for part in parts]) / df
    variance = squares[0] + squares[1] - squares[2]
    satterthwaite = variance**2 / (squares**2 / df).sum(axis=0)
    critical_t = [t_quantile(0.975, degrees) for degrees in satterthwaite]
    return np.mean(y.mean(axis=(1, 2)) / np.sqrt(variance.clip(1e-9)) > critical_t)


def test_a_planted_effect_is_found_as_often_as_by_analysis_of_variance_and_none_seldom():
    random = np.random.default_rng(0)
    population, warnings = basis_of(invent_study(30, 40, random, exact=True), INTERCEPTS)
    assert not warnings
    expected = power_by_analysis_of_variance(effect=0.5, seeds=5, items=12, random=random)
    assert 0.4 < expected < 0.7
    design = {"term": "(Intercept)", "seeds": 5, "items": 12, "simulations": 100, "random_seed": 1}
    planted = simulate_power(population, effect=0.5, **design)
    null = simulate_power(population, effect=0, **design)
    assert abs(planted.share - expected) < 0.1
    assert 0.01 <= null.share <= 0.1


@pytest.mark.slow
@pytest.mark.parametrize(("effect", "seeds", "items"), [(0.6, 4, 20), (0.6, 8, 30), (0, 4, 20)])
def test_power_is_the_rate_in_repeated_studies(effect, seeds, items):
    random = np.random.default_rng(1)
    pilot = invent_study(30, 60, random, ARCHITECTURES, exact=True)
    population, _ = basis_of(pilot, SLOPES, DIFFERENCE)
    estimate = simulate_power(
        population,
        term=DIFFERENCE,
        effect=effect,
        seeds=seeds,
        items=items,
        simulations=500,
        random_seed=1,
    )
    detections = []
    for _ in range(500):
        rows = invent_study(seeds, items, random, ARCHITECTURES, difference=effect)
        fitted = fit_model(
            SLOPES, rows.astype({"architecture": pd.CategoricalDtype(ARCHITECTURES)})
        )
        detections.append(fitted.converged and fitted.terms.p[1] < 0.05)
    print(f"estimated {estimate}, seen {np.mean(detections):.1%}")
    assert abs(estimate.share - np.mean(detections)) < 0.1
    if effect == 0:
        assert 0.025 < estimate.share < 0.08


def test_new_items_and_models_vary_as_the_fit_says():
    """The study has more models than items and the new one fewer, which reorders lme4's terms."""
    random = np.random.default_rng(0)
    rows = invent_study(20, 30, random, ARCHITECTURES, mean=2, difference=1, exact=True)
    population, _ = basis_of(rows, SLOPES, DIFFERENCE)
    study = draw_study(population, population.fixed, seeds=300, items=700, random=random)
    assert study.groupby("seed").model.nunique().eq(2).all()
    cells = study.groupby(["item", "architecture"])[RESPONSE].mean().unstack()
    slope = cells.lstm - cells.srn
    models = study[study.architecture == "srn"].groupby("model", observed=True)[RESPONSE].mean()
    assert (cells.srn.mean(), slope.mean()) == pytest.approx((2, 1), abs=0.06)
    deviations = (cells.srn.std(), slope.std(), models.std())
    assert deviations == pytest.approx((ITEM_SD, SLOPE_SD, MODEL_SD), abs=0.06)
    assert slope.corr(cells.srn) == pytest.approx(CORRELATION, abs=0.1)


def run_power(arguments):
    return CliRunner().invoke(app, ["power", *arguments.split()], catch_exceptions=False).output


def test_the_command_on_a_finished_study_and_on_bad_input():
    study = tiny_study()
    study["models"]["grid"] |= {"architecture": "srn", "seed": [1, 2]}
    write_study(study)
    arguments = "cognates --term (Intercept) --effect 50 --simulations 2"
    with pytest.raises(SimreaderError, match="missing or out of date"):
        run_power(arguments)
    run_study(study, "download", "text", "corpus", "train", "score", "effects", "fit")
    output = run_power(f"{arguments} --seeds 4,3 --items 10")
    assert re.findall(r"^ +(\d+) +10 +100% +34% to 100%", output, re.MULTILINE) == ["3", "4"]
    assert "has 3 seed(s) and 10 items" in output
    assert "Warning: The variation between models" in output or "between models at 0" in output
    reasons = {
        "--seeds 1": "at least 2 seeds",
        "--items 5,x": "whole numbers",
        "--items 99999999": "rows",
        "--effect nan": "a number",
        "--group both": "like corpus=balanced",
        "--group corpos=both": "Did you mean 'corpus'",
        "--term intercept": r"Did you mean '\(Intercept\)'",
    }
    for bad_option, reason in reasons.items():
        with pytest.raises(SimreaderError, match=reason):
            run_power(f"{arguments} {bad_option}")
    with pytest.raises(SimreaderError, match=r"Did you mean 'cognates\.fit'"):
        run_power(arguments.replace("cognates", "cognate"))
    path = Path("results/tiny/tables/cognates.effects.tsv")
    write_table(path, read_table(path).eval("effect = 2 * effect"))
    with pytest.raises(SimreaderError, match="out of date"):
        run_power(arguments)


def test_peoples_times_are_refused():
    times = {
        "type": "reading_times",
        "models": "grid",
        "text": "demo-stories",
        "times": "demo-times",
    }
    write_study(tiny_study(experiments={"stories": times}))
    with pytest.raises(SimreaderError, match="readers and words"):
        run_power("stories --term surprisal --effect 1")

"""Draw studies with new items and new models, and count how often their fit finds an effect."""

from math import sqrt
from statistics import NormalDist

import numpy as np
import pandas as pd
from tqdm import tqdm

from simreader.core import Frozen
from simreader.stats.lme4 import FitOptions, fit_model
from simreader.stats.power.population import Population

ALPHA = 0.05
RESPONSE = "simulated.response"  # No column of a user's has a dot in its name.


class Power(Frozen):
    """These counts say what became of the simulated studies of one design."""

    seeds: int
    items: int
    simulations: int
    detected: int
    failed: int  # These count as misses, since a study could conclude nothing from them.
    singular: int

    @property
    def share(self) -> float:
        """Return the share of simulations that found the effect, which estimates the power."""
        return self.detected / self.simulations

    @property
    def interval(self) -> tuple[float, float]:
        """Return Wilson's 95% interval, which unlike Wald's has a width at 0 and at 1."""
        z = NormalDist().inv_cdf(0.975)
        centre = self.detected + z**2 / 2
        margin = z * sqrt(self.detected * (1 - self.share) + z**2 / 4)
        total = self.simulations + z**2
        return max((centre - margin) / total, 0), min((centre + margin) / total, 1)


def draw_study(
    population: Population, fixed: pd.Series, seeds: int, items: int, random: np.random.Generator
) -> pd.DataFrame:
    """Return the rows of a new study with these fixed effects, and its response as `RESPONSE`.

    Each new item and model takes the predictors of an old one, and draws its own random effects.
    """
    design = _draw_design(population, seeds, items, random)
    old_rows = design["old_row"].to_numpy()
    study = population.rows.iloc[old_rows].reset_index(drop=True)
    study[["seed", "model", "item"]] = design[["seed", "new_model", "new_item"]].astype("category")

    expected = (population.design @ fixed.to_numpy() + population.offset)[old_rows]
    for term in population.random:
        levels = study.groupby(term.by, observed=True).ngroup().to_numpy()
        effects = random.multivariate_normal(
            mean=np.zeros(len(term.terms)), cov=term.covariance, size=levels.max() + 1
        )
        expected += (term.design[old_rows] * effects[levels]).sum(axis=1)
    return study.assign(**{RESPONSE: random.normal(expected, population.sigma)})


def _draw_design(
    population: Population, seeds: int, items: int, random: np.random.Generator
) -> pd.DataFrame:
    """Return a row for each of a new study's, with the number of the `old_row` that it copies."""
    old = population.rows[["label", "model", "item"]].astype(str)
    old["old_row"] = np.arange(len(old))
    new_models = pd.concat(
        _draw_copies(models, count=seeds, numbered_as="seed", random=random)
        for _, models in old.groupby("label")["model"]
    )
    new_models["new_model"] = np.arange(len(new_models))
    new_items = _draw_copies(old["item"], count=items, numbered_as="new_item", random=random)
    return old.merge(new_models, on="model").merge(new_items, on="item")


def _draw_copies(
    old: pd.Series, count: int, numbered_as: str, random: np.random.Generator
) -> pd.DataFrame:
    """Return the numbers of `count` new models or items, each beside the `old` one it copies."""
    # They are taken in turn, and not with replacement, so that a balanced design stays about so.
    originals = np.resize(random.permutation(np.array(old.unique())), count)
    return pd.DataFrame({old.name: originals, numbered_as: np.arange(count)})


def simulate_power(
    population: Population,
    *,
    term: str,
    effect: float,
    seeds: int,
    items: int,
    simulations: int,
    random_seed: int,
    engine: str = "auto",
    counts_seeds: bool = False,
) -> Power:
    """Simulate and fit studies in which `term` has the size `effect`, and count the outcomes.

    An effect is detected if its p is below `ALPHA` and, unless it is 0, its sign is right.
    """
    # Each design has a stream of its own, so that its result does not depend on the other designs.
    random = np.random.default_rng([random_seed, seeds, items])
    fixed = population.fixed.where(population.fixed.index != term, effect)
    formula = population.formula.with_response(RESPONSE).text
    options = FitOptions(counts_seeds=counts_seeds)
    detected = 0
    failed = 0
    singular = 0
    for _ in tqdm(range(simulations), f"{seeds} seeds, {items} items", leave=False, disable=None):
        study = draw_study(population, fixed, seeds, items, random)
        fitted = fit_model(formula, study, reml=population.reml, engine=engine, options=options)
        coefficient = fitted.terms.set_index("term").reindex([term]).iloc[0]
        if not fitted.converged or pd.isna(coefficient["p"]):
            failed += 1
            continue
        if coefficient["p"] < ALPHA and coefficient["estimate"] * effect >= 0:
            detected += 1
        if fitted.singular:
            singular += 1
    return Power(
        seeds=seeds,
        items=items,
        simulations=simulations,
        detected=detected,
        failed=failed,
        singular=singular,
    )
